"""COCO: {train,val}2017/*.jpg and annotations/person_keypoints_{train,val}2017.json."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pycocotools import mask as rle

from jaxpedseg.joints import BODY

from .records import Record, corners, person, picture, skeleton

KEYPOINTS = ("nose", "left_eye", "right_eye", "left_ear", "right_ear", *BODY[2:])


def read_person(label: Record, width: int, height: int) -> Record:
    # Keypoints are pixel indices, while boxes and outlines count from pixel edges.
    rows = np.reshape(label["keypoints"], (-1, 3)) + np.array([0.5, 0.5, 0])
    outlines = [outline for outline in label["segmentation"] if len(outline) >= 6]
    mask = rle.merge(rle.frPyObjects(outlines, height, width)) if outlines else None
    return person(corners(*label["bbox"]), skeleton(KEYPOINTS, rows), mask)


def read(root: Path) -> Iterator[Record]:
    for source in sorted(root.glob("annotations/person_keypoints_*2017.json")):
        content = json.loads(source.read_text())
        labels = defaultdict(list)
        for label in content["annotations"]:
            labels[label["image_id"]].append(label)
        for image in content["images"]:
            file = root / source.stem.removeprefix("person_keypoints_") / image["file_name"]
            if not file.exists():
                continue
            width, height, found = image["width"], image["height"], labels[image["id"]]
            people = [read_person(label, width, height) for label in found if not label["iscrowd"]]
            crowds = [corners(*label["bbox"]) for label in found if label["iscrowd"]]
            # A crowd that fills the frame says only that some people have no box.
            ignore = [box for box in crowds if box != [0, 0, width, height]]
            yield picture(file, (width, height), people, exhaustive=ignore == crowds, ignore=ignore)
