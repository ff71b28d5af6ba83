"""Clothing Co-Parsing: photos/*.jpg and annotations/pixel-level/*.mat. Passers-by have no label."""

from collections.abc import Iterator
from pathlib import Path

from scipy.io import loadmat

from .records import Record, encode, person, picture


def read(root: Path) -> Iterator[Record]:
    for source in sorted(root.glob("annotations/pixel-level/*.mat")):
        mask = loadmat(source)["groundtruth"] > 0
        file = root / "photos" / f"{source.stem}.jpg"
        if mask.any():  # one label file is blank
            yield picture(file, mask.shape[::-1], [person(mask=encode(mask))], exhaustive=False)
