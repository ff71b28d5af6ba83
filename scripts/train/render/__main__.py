"""Render people into DATA/rendered and list them in DATA/prepared/rendered.json.

A sprite depends only on the seed, its number and the inputs, and a run goes on where the list
ends. Cloth is also cut from the photos in DATA/ccp, where they exist.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .body import make_bodies
from .camera import photograph
from .clothes import Pattern, dress
from .fabric import Fabrics
from .motion import Motions

BODIES = 60
SAVE_EVERY = 500


def _record(file: str, sprite: np.ndarray, joints: np.ndarray) -> dict[str, Any]:
    height, width = sprite.shape[:2]
    rows = [[round(x, 2), round(y, 2), 1] for x, y in joints.tolist()]
    return {
        "file": file,
        "width": width,
        "height": height,
        "cutout": True,
        "exhaustive": True,
        "ignore": [],
        "people": [{"box": [0, 0, width, height], "joints": rows, "mask": None}],
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.train.render", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the training sets")
    parser.add_argument("mocap", type=Path, help="a folder with CMU's files, as 07_01.amc or .bvh")
    parser.add_argument("--count", type=int, default=12_000, help="sprites in all")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    listing = args.data / "prepared" / "rendered.json"
    records = json.loads(listing.read_text()) if listing.exists() else []
    if len(records) >= args.count:
        return
    try:
        motions = Motions(args.mocap)
    except ValueError as error:
        parser.error(str(error))
    cv2.setNumThreads(1)
    rng = np.random.default_rng(args.seed)
    patterns = [Pattern(body) for body in make_bodies(BODIES, rng)]
    fabrics = Fabrics(args.data / "ccp", rng)
    for folder in (listing.parent, args.data / "rendered"):
        folder.mkdir(parents=True, exist_ok=True)

    for index in range(len(records), args.count):
        rng = np.random.default_rng([args.seed, index + 1])
        figure = dress(patterns[rng.integers(BODIES)], motions.draw(rng), fabrics, rng)
        sprite, joints = photograph(figure, rng)
        file = f"rendered/{index:06d}.png"
        if not cv2.imwrite(str(args.data / file), cv2.cvtColor(sprite, cv2.COLOR_RGBA2BGRA)):
            raise OSError(f"cannot write {args.data / file}")
        records.append(_record(file, sprite, joints))
        if len(records) % SAVE_EVERY == 0 or len(records) == args.count:
            partial = listing.with_suffix(".partial")
            partial.write_text(json.dumps(records))
            partial.replace(listing)
            print(f"{len(records)} of {args.count}", flush=True)


if __name__ == "__main__":
    main()
