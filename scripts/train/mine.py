"""Find where the detector sees people who are not there, for the next stage to learn from.

python -m scripts.train.mine DATA WEIGHTS
"""

import argparse
import json
from pathlib import Path

import cv2
import jax
import numpy as np

from jaxpedseg import network
from scripts.train import canvas
from scripts.train.pictures import load_sets
from scripts.train.pools import FALSE_DETECTIONS

SIDE, CANVAS, COUNT = 264, (288, 352), 12
LEAST_SCORE, MOST_OVERLAP = 0.15, 0.25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path)
    args = parser.parse_args()
    weights = network.load_weights(args.weights)
    find = jax.jit(lambda frame: network.find_people(weights, frame, COUNT, CANVAS))
    false = {}
    for pictures in load_sets(args.data).values():
        for picture in pictures:
            if picture.cutout or not picture.exhaustive:
                continue
            scale = SIDE / max(picture.pixels.shape)
            small = cv2.resize(picture.pixels, None, None, scale, scale, cv2.INTER_AREA)
            frame = np.full((SIDE, SIDE, 3), canvas.GREY, np.uint8)
            frame[: small.shape[0], : small.shape[1]] = small[..., :3]
            boxes, scores = jax.device_get(find(frame))
            boxes = np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]] / scale
            people = np.reshape([person.box for person in picture.people], (-1, 4))
            false[picture.file] = [
                [*box.round(1).tolist(), float(score)]
                for box, score in zip(boxes, scores, strict=True)
                if score > LEAST_SCORE and canvas.overlap(people, box).max(initial=0) < MOST_OVERLAP
            ]
    (args.data / FALSE_DETECTIONS).write_text(json.dumps(false))
    print(f"{sum(map(len, false.values()))} false detections in {len(false)} pictures")


if __name__ == "__main__":
    main()
