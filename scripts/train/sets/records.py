"""The one format that every set is read into. Coordinates have pixel edges at integers."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as rle

from jaxpedseg.joints import JOINTS

Record = dict[str, Any]


def size(file: Path) -> tuple[int, int]:
    """Width and height."""
    image = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
    if image is None:
        raise ValueError(f"cannot read {file}")
    return image.shape[1], image.shape[0]


def corners(x: float, y: float, width: float, height: float) -> list[float]:
    return [round(float(value), 2) for value in (x, y, x + width, y + height)]


def encode(mask: np.ndarray) -> Record:
    return rle.encode(np.asfortranarray(mask, dtype=np.uint8))


def skeleton(names: Sequence[str], rows: np.ndarray) -> list[list[float]] | None:
    """A set's own rows of (x, y, labelled) in the order of JOINTS; None if none is labelled."""
    known = {
        name: [round(float(x), 2), round(float(y), 2), 1]
        for name, (x, y, labelled) in zip(names, rows, strict=True)
        if labelled > 0 and name in JOINTS
    }
    return [known.get(name, [0, 0, 0]) for name in JOINTS] if known else None


def person(
    box: list[float] | None = None,
    joints: list[list[float]] | None = None,
    mask: Record | None = None,
) -> Record:
    """One person; a missing box is taken from the mask."""
    if mask is not None:
        box = box or corners(*rle.toBbox(mask))
        mask = {"size": [int(side) for side in mask["size"]], "counts": mask["counts"].decode()}
    return {"box": box, "joints": joints, "mask": mask}


def picture(
    file: Path,
    shape: tuple[int, int],
    people: list[Record],
    *,
    exhaustive: bool,
    ignore: Sequence[list[float]] = (),
) -> Record:
    """One picture; `exhaustive` says that everyone in it has a box or lies in an `ignore` box."""
    return {
        "file": file,
        "width": shape[0],
        "height": shape[1],
        "exhaustive": exhaustive,
        "ignore": list(ignore),
        "people": people,
    }


def write(file: Path, content: Any) -> None:
    """Replace a JSON file in one step, as training may be reading it."""
    file.parent.mkdir(exist_ok=True)
    partial = file.with_suffix(".partial")
    partial.write_text(json.dumps(content, separators=(",", ":")))
    partial.replace(file)
