"""Run the whole product on single photos that training left out, with nothing given.

    python -m scripts.train.score_photos DATA

The score is the mean F-measure of upright people over 100 pixels tall whose masks are their data
set's own. Each is paired with the reported person who fits best, and scores 0 if there is none.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as run_lengths

import jaxpedseg
from jaxpedseg.evaluation import metrics
from scripts.train.pictures import held_out

SETS = ("coco", "ccp")
LEAST_HEIGHT, LEAST_ASPECT = 100, 1.5


def scores(data: Path, record: dict[str, Any]) -> Iterator[float]:
    truths = []
    for person in record["people"]:
        width, height = np.diff(np.reshape(person["box"], (2, 2)), axis=0)[0]
        if person["mask"] and height > max(LEAST_HEIGHT, LEAST_ASPECT * width):
            truths.append(run_lengths.decode(person["mask"]) > 0)
    if truths:
        photo = cv2.cvtColor(cv2.imread(str(data / record["file"])), cv2.COLOR_BGR2RGB)
        (frame,) = jaxpedseg.run(photo[None])
        for truth in truths:
            found = (metrics.overlap(truth, frame.mask == p.label).f_measure for p in frame.people)
            yield max(found, default=0.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data, everyone = parser.parse_args().data, []
    for name in SETS:
        records = json.loads((data / f"prepared/{name}.json").read_text())
        found = [f for record in records if held_out(record["file"]) for f in scores(data, record)]
        print(f"{name}: {len(found)} people, mean F {np.mean(found):.3f}, {found.count(0)} missed")
        everyone += found
    print(f"all: mean F {np.mean(everyone):.3f}")


if __name__ == "__main__":
    main()
