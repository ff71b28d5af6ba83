"""MOTChallenge rows: `frame,id,left,top,width,height[,confidence,...]`, counted from 1."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.table import Row, read_table

type Boxes = str | os.PathLike[str] | ArrayLike
"""A file of MOTChallenge rows, or an array of the same rows."""

UNLINKED = -1
"""The id of a detection that belongs to no track yet."""

_COLUMNS = {
    "frame": ("frameid", "framenumber", "frameno"),
    "id": ("trackid", "trackerid", "personid", "objectid", "track"),
    "left": ("bbleft", "bboxleft", "xmin", "x1", "x"),
    "top": ("bbtop", "bboxtop", "ymin", "y1", "y"),
    "width": ("bbwidth", "bboxwidth", "w"),
    "height": ("bbheight", "bboxheight", "h"),
    "confidence": ("conf", "score", "consider", "considered", "notignored", "flag"),
    "class": ("classid", "cls"),
}
_PEDESTRIAN, _CLASSES = 1, range(1, 14)
# Those whom TrackEval lets a tracker report: riders, people who stay put, look-alikes, reflections.
_DISTRACTORS, _MOT20_DISTRACTOR = (2, 7, 8, 12), 6
LARGEST = 1e6
"""In pixels, of a box."""


class BoxRow(NamedTuple):
    frame: int
    id: int
    box: tuple[float, float, float, float]
    """Left, top, width and height, with pixels counted from 0."""
    confidence: float
    place: str
    """The file and line, for messages."""


class Annotations(NamedTuple):
    people: list[BoxRow]
    distractors: list[BoxRow]
    """To report one is neither right nor wrong."""
    others: list[BoxRow]
    """Cars, poles, and rows that are to be ignored."""


def read_boxes(boxes: Boxes) -> list[BoxRow]:
    """The people's rows, checked, in order of frame and id."""
    return read_annotations(boxes).people


def read_annotations(boxes: Boxes) -> Annotations:
    """In ground truth, column 7 is 0 for a row to ignore and 1 for the rest, and 8 is a class."""
    name = str(boxes) if isinstance(boxes, str | os.PathLike) else "boxes"
    table = list(
        box_rows(Path(boxes)) if isinstance(boxes, str | os.PathLike) else _array_rows(boxes)
    )
    # A result's confidences have three decimals, and a detection's id is -1.
    flagged = all(row.text("confidence") in ("0", "1", "0.0", "1.0") for row in table)
    flagged = flagged and all(row.integer("id") != UNLINKED for row in table)
    classed = all(_class_of(row) for row in table)
    flagged |= classed and all(row.number("confidence", 1) in (0, 1) for row in table)
    if not flagged or not any(row.number("confidence", 1) for row in table):
        return Annotations(boxes_of(table), [], [])

    distracting = _DISTRACTORS + (_MOT20_DISTRACTOR,) * ("MOT20" in name)
    people, distractors, others = [], list[BoxRow](), list[BoxRow]()
    for row in table:
        kind = _class_of(row) if classed else _PEDESTRIAN
        if kind == _PEDESTRIAN and row.number("confidence", 1):
            people.append(row)
        else:
            (distractors if kind in distracting else others).append(_box_row(row))
    if not people:
        raise InputError(f"{name} has no row of class 1, which is MOT's for a pedestrian")
    return Annotations(boxes_of(people), distractors, others)


def box_rows(path: Path) -> Iterator[Row]:
    return read_table(path, _COLUMNS, required=6)


def boxes_of(table: Iterable[Row]) -> list[BoxRow]:
    rows, seen = [], set()
    for row in map(_box_row, table):
        if row.id != UNLINKED and (row.frame, row.id) in seen:
            raise InputError(f"{row.place}: id {row.id} stands twice in frame {row.frame}")
        seen.add((row.frame, row.id))
        rows.append(row)
    return sorted(rows)


def _box_row(row: Row) -> BoxRow:
    frame, person = row.frame(), row.integer("id")
    left, top, width, height = map(row.number, ("left", "top", "width", "height"))
    for column, size in (("width", width), ("height", height)):
        if not 0 < size < LARGEST:
            raise row.error(column, f"above 0 and under {LARGEST:,.0f} pixels")
    box = left - 1, top - 1, width, height
    return BoxRow(frame, person, box, row.number("confidence", 1.0), row.place)


def _class_of(row: Row) -> int | None:
    whole, _, rest = row.text("class").partition(".")
    known = whole.isdecimal() and len(whole) < 3 and not rest.strip("0") and int(whole) in _CLASSES
    return int(whole) if known else None


def _array_rows(boxes: ArrayLike) -> Iterator[Row]:
    table = np.asarray(boxes)
    if table.dtype.kind not in "iuf":
        raise TypeError(f"boxes must be a path or an array of numbers, not of {table.dtype}")
    if table.ndim != 2 or table.shape[1] < 6:
        raise InputError(
            f"boxes must have shape (rows, 6 or more), with columns {', '.join(_COLUMNS)}; "
            f"not {table.shape}"
        )
    for index, values in enumerate(table.tolist()):
        yield Row(f"boxes[{index}]", dict(zip(_COLUMNS, map(str, values), strict=False)))
