"""The joints' names, apart from `pose`, so that reading a result needs no JAX."""

import numpy as np

SIDES = ("left", "right")
_PARTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
BODY = ("head_top", "neck", *(f"{side}_{part}" for part in _PARTS for side in SIDES))
FEET = tuple(f"{side}_{part}" for side in SIDES for part in ("heel", "toe"))
JOINTS = (*BODY, *FEET)
BONES = (
    ("head_top", "neck"),
    ("left_hip", "right_hip"),
    *(("neck", f"{side}_shoulder") for side in SIDES),
    *(
        (f"{side}_{upper}", f"{side}_{lower}")
        for upper, lower in (
            ("shoulder", "elbow"),
            ("elbow", "wrist"),
            ("shoulder", "hip"),
            ("hip", "knee"),
            ("knee", "ankle"),
            ("ankle", "heel"),
            ("heel", "toe"),
            ("ankle", "toe"),
        )
        for side in SIDES
    ),
)
EDGES = [(JOINTS.index(start) + 1, JOINTS.index(end) + 1) for start, end in BONES]
"""`BONES` as indices from 1, as supervision's `EdgeAnnotator` takes them."""


def pair(part: str) -> np.ndarray:
    """The indices of a part's left and right joint."""
    return np.array([JOINTS.index(f"{side}_{part}") for side in SIDES])


def _twin(name: str) -> str:
    side, _, part = name.partition("_")
    return f"{SIDES[1 - SIDES.index(side)]}_{part}" if side in SIDES else name


OTHER_SIDE = np.array([JOINTS.index(_twin(name)) for name in JOINTS])
"""Indexes `JOINTS` with left and right exchanged."""
_HIPS = pair("hip")


def naming_moves(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far the joints move about the pelvis between two skeletons, on average: with the names
    as they are, and with left and right exchanged. They may be stacks of skeletons."""
    before, after = (p - p[..., _HIPS, :].mean(-2, keepdims=True) for p in (before, after))
    kept, traded = (
        np.nansum(np.linalg.norm(named - before, axis=-1), -1) / len(JOINTS)
        for named in (after, after[..., OTHER_SIDE, :])
    )
    return kept, traded
