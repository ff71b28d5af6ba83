"""Joints files: `frame,id,joint,x,y[,confidence,visible]` under a header."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from jaxtyping import Float

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.table import Row, read_table
from jaxpedseg.joints import JOINTS

Skeletons = dict[tuple[int, int], Float[np.ndarray, "joints 4"]]
"""By frame and id: x, y, confidence and visibility of each joint; NaN for one left out."""

_COLUMNS = dict.fromkeys(("frame", "id", "joint", "x", "y", "confidence", "visible"), ())


def read_joints(path: Path) -> Skeletons:
    return skeletons_of(joint_rows(path))


def joint_rows(path: Path) -> Iterator[Row]:
    return read_table(path, _COLUMNS, required=5, needs_header=True)


def skeletons_of(rows: Iterable[Row]) -> Skeletons:
    """A row with an empty x counts as left out."""
    skeletons: Skeletons = defaultdict(no_skeleton)
    for row in rows:
        name = row.text("joint").lower().replace(" ", "_")
        if name not in JOINTS:
            raise row.error("joint", "head_top, neck, or a name such as left_knee")
        if row.text("x"):
            joint = skeletons[row.frame(), row.integer("id")][JOINTS.index(name)]
            if not np.isnan(joint[0]):
                raise InputError(f"{row.place}: {name} stands twice for this frame and id")
            place = row.number("x"), row.number("y")
            joint[:] = *place, row.number("confidence", 1), row.flag("visible")
    return dict(skeletons)


def no_skeleton() -> Float[np.ndarray, "joints 4"]:
    return np.full((len(JOINTS), 4), np.nan, np.float32)
