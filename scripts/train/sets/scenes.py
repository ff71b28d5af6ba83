"""Sets of rooms and streets, which show what is not a person."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from .records import Record, corners, picture, size

PEDESTRIAN, CYCLIST = 9, 10


def read_houses(root: Path) -> Iterator[Record]:
    """Estate agents' photos of rooms and house fronts: "Houses Dataset"/*.jpg."""
    for file in sorted(root.glob("Houses Dataset/*.jpg")):
        yield picture(file, size(file), [], exhaustive=True)


def read_camvid(root: Path) -> Iterator[Record]:
    """CamVid at 480x360, as published with SegNet: {train,test}{,annot}/*.png.

    Its labels do not tell one person from the next, so people are only ignored. The validation
    split is left out: it is seven seconds of one street.
    """
    for split in ("train", "test"):
        for file in sorted(root.glob(f"{split}/*.png")):
            classes = cv2.imread(str(root / f"{split}annot" / file.name), cv2.IMREAD_GRAYSCALE)
            people = np.isin(classes, (PEDESTRIAN, CYCLIST)).astype(np.uint8)
            # Widening joins the parts of a person that a pole divides.
            _, _, regions, _ = cv2.connectedComponentsWithStats(cv2.dilate(people, np.ones((7, 7))))
            ignore = [corners(*region[:4]) for region in regions[1:]]
            yield picture(file, classes.shape[::-1], [], exhaustive=True, ignore=ignore)
