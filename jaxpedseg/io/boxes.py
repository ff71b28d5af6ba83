"""MOTChallenge rows: `frame,id,left,top,width,height[,confidence,...]`, counted from 1."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.table import Row, read_table

Boxes: TypeAlias = str | os.PathLike[str] | ArrayLike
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
    "confidence": ("conf", "score"),
}
_LARGEST = 1e6


class BoxRow(NamedTuple):
    frame: int
    id: int
    box: tuple[float, float, float, float]
    """Left, top, width and height, with pixels counted from 0."""
    confidence: float
    place: str
    """The file and line, for messages."""


def read_boxes(boxes: Boxes) -> list[BoxRow]:
    """The rows, checked, in order of frame and id."""
    if isinstance(boxes, str | os.PathLike):
        return boxes_of(box_rows(Path(boxes)))
    return boxes_of(_array_rows(boxes))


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
        if not 0 < size < _LARGEST:
            raise row.error(column, f"above 0 and under {_LARGEST:,.0f} pixels")
    box = left - 1, top - 1, width, height
    return BoxRow(frame, person, box, row.number("confidence", 1.0), row.place)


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
