"""One frame's outside evidence: checked, merged by id, and packed into arrays of a fixed shape."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from jaxtyping import Bool, Float

from jaxpedseg.io.boxes import LARGEST, UNLINKED
from jaxpedseg.io.errors import InputError
from jaxpedseg.joints import BODY, FEET, JOINTS
from jaxpedseg.pipeline.prompts.clues import Clue
from jaxpedseg.pose import Keypoints, skeleton
from jaxpedseg.scene.hints import UNSURE, Hints
from jaxpedseg.scene.tracks import Detections

_CERTAIN, _SCORE_PER_NAT = 2.0, 0.4
_HIP = skeleton.HEAD + skeleton.SPINE
_SHOULDER = skeleton.HEAD + skeleton.SHOULDER_DROP
_LEVELS = {
    "head_top": 0.0,
    "neck": skeleton.HEAD,
    "shoulder": _SHOULDER,
    "hip": _HIP,
    "knee": _HIP + skeleton.THIGH,
    "ankle": 1 - skeleton.ANKLE_HEIGHT,
}
_DOWN = np.array(
    [_LEVELS.get(n.removeprefix("left_").removeprefix("right_"), np.nan) for n in JOINTS]
)
"""How far below the crown each joint is, in heights. Arms may be anywhere."""


class Row(NamedTuple):
    """The fields of `Detections` and of `Hints` for one person. The id is the scan's."""

    box: Any
    id: int
    score: float
    measured: bool = True
    onward: bool = False
    mask: Bool[np.ndarray, "height width"] | None = None
    joints: Float[np.ndarray, "joints 2"] | None = None


def checked(clues: Iterable[Clue] | None, source: str) -> list[Clue]:
    """What a callable returned."""
    clues = [] if clues is None else list(clues)
    for clue in clues:
        if not isinstance(clue, Clue):
            raise TypeError(f"the {source} must give a list of Clue, not of {type(clue).__name__}")
    return clues


def as_row(clue: Clue, id: int, shape: tuple[int, ...]) -> Row:
    """Check a clue about a frame of this shape."""
    box = _array("box", clue.box, (4,), float)
    if box is not None and not ((np.abs(box) < LARGEST).all() and (box[2:] > 0).all()):
        raise InputError(
            f"a clue's box must be finite and under {LARGEST:,.0f}, with a size above 0, "
            f"not {box.tolist()}"
        )
    joints = clue.joints
    if joints is not None and np.shape(joints) == (len(BODY), 2):
        joints = np.vstack([joints, np.full((len(FEET), 2), np.nan)])
    joints = _array("joints", joints, (len(JOINTS), 2), float)
    if joints is not None and (np.abs(joints) >= LARGEST).any():
        raise InputError(f"a clue's joints must be under {LARGEST:,.0f}, or NaN where not known")
    if not 0 <= clue.confidence <= 1:
        raise InputError(f"a clue's confidence must be 0 to 1, not {clue.confidence}")
    mask = _array("mask", clue.mask, shape[:2], None)
    if mask is not None and mask.dtype.kind not in "biu":
        raise TypeError(f"a clue's mask must be boolean, not {mask.dtype}")
    if box is None and mask is None and clue.joints is None:
        raise InputError("a clue needs a box, a mask or joints")
    odds = np.log((clue.confidence + 1e-6) / (1 - clue.confidence + 1e-6))
    return Row(
        box=box,
        id=id,
        score=float(np.clip(_SCORE_PER_NAT * odds, 0.05, _CERTAIN)),
        onward=True,
        mask=None if mask is None else mask.astype(bool, copy=False),
        joints=joints,
    )


def merged(rows: Iterable[Row]) -> list[Row]:
    """One row for each id, in which the first to tell a thing counts, and each with a box."""
    people: dict[int, Row] = {}
    for index, row in enumerate(rows):
        first = people.setdefault(key := -1 - index if row.id == UNLINKED else row.id, row)
        told = {name: getattr(row, name) for name in ("box", "mask", "joints")}
        if row.measured and not first.measured and (box := _box_of(row)) is not None:
            first = first._replace(box=box, measured=True)
        people[key] = first._replace(**{n: v for n, v in told.items() if getattr(first, n) is None})
    boxed = (row._replace(box=_box_of(row)) for row in people.values())
    return [row for row in boxed if row.box is not None]


def as_detections(
    rows: Sequence[Row], count: int, complete: bool = False, exclusive: bool = False
) -> Detections:
    boxes, ids = np.ones((count, 4), np.float32), np.zeros(count, np.int32)
    scores, (measured, onward) = np.ones(count, np.float32), np.zeros((2, count), bool)
    for index, row in enumerate(rows):
        boxes[index], ids[index], scores[index], measured[index], onward[index] = row[:5]
    missing = np.maximum(1 - boxes[:, 2:], 0)  # Nobody is smaller than a pixel.
    boxes += np.hstack([-missing / 2, missing])
    fields: Any = boxes, ids, scores, measured, onward, np.bool_(complete), np.bool_(exclusive)
    return Detections(*fields)


def as_hints(
    rows: Sequence[Row],
    count: int,
    shape: tuple[int, ...],
    ignored: Bool[np.ndarray, "height width"] | None,
) -> Hints:
    """Where masks overlap, whoever stands lower in the image is nearer."""
    claims: np.ndarray = np.zeros(shape[:2], np.int16)
    masked = np.zeros(count, bool)
    points: np.ndarray = np.full((count, len(JOINTS), 2), np.nan, np.float32)
    if ignored is not None:
        claims[ignored] = UNSURE
    for index, row in sorted(enumerate(rows), key=lambda pair: pair[1].box[1] + pair[1].box[3]):
        if row.mask is not None:
            claims[row.mask], masked[index] = index + 1, True
        if row.joints is not None:
            points[index] = row.joints
    known = np.isfinite(points).all(-1)
    keypoints: Any = np.where(known[..., None], points, 0), known
    fields: Any = claims, masked, Keypoints(*keypoints)
    return Hints(*fields)


def _box_of(row: Row) -> Any:
    if row.box is not None:
        return row.box
    if row.mask is not None and row.mask.any():
        return cv2.boundingRect(row.mask.astype(np.uint8))
    return None if row.joints is None else _box_about(row.joints)


def _box_about(joints: Float[np.ndarray, "joints 2"]) -> Any:
    """That of an upright body through the joints; None if they are too few to tell its size."""
    known = np.isfinite(joints).all(1)
    upright = known & np.isfinite(_DOWN)
    if not upright.any() or np.ptp(_DOWN[upright]) < 0.2:
        return None
    height, top = np.polyfit(_DOWN[upright], joints[upright, 1], 1)
    (left, highest), (right, lowest) = joints[known].min(0), joints[known].max(0)
    soles = np.nanmax(joints[: len(BODY), 1]) + skeleton.ANKLE_HEIGHT * height
    top, bottom = min(top, highest), max(top + height, soles, lowest)
    height = max(bottom - top, 1)
    width = max(right - left + 0.1 * height, 0.3 * height)
    return (left + right - width + 1) / 2, top + 0.5, width, height


def _array(name: str, value: Any, shape: tuple[int, ...], dtype: type | None) -> Any:
    if value is None:
        return None
    array: np.ndarray = np.asarray(value, dtype)
    if array.shape != shape:
        raise InputError(f"a clue's {name} must have shape {shape}, not {array.shape}")
    return array
