"""Shape templates: masks and joints at one size and place, and points along their outlines."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, UInt8
from numpy.typing import ArrayLike

from jaxpedseg.image import ORIENTATIONS
from jaxpedseg.joints import BODY, JOINTS

CANVAS = (76, 64)
"""Rows and columns of the picture in which templates are stored and matched."""
CENTRE = np.array([CANVAS[1] - 1, CANVAS[0] - 1], np.float32) / 2
HEIGHT = 60
"""Of every template's box, in the canvas's pixels. The box's middle is at `CENTRE`."""
POINTS = 64
DIRECTIONS = 2 * ORIENTATIONS


class Templates(NamedTuple):
    """One row per template. Points are (x, y) on the canvas."""

    masks: UInt8[np.ndarray, "templates rows columns"]
    joints: Float[np.ndarray, "templates 14 2"]
    """Without heels and toes."""
    outline: Float[np.ndarray, "templates points 2"]
    inward: Int[np.ndarray, "templates points"]
    """The normal into the body at each point, in `DIRECTIONS`ths of a turn from x towards y."""
    phase: Float[np.ndarray, " templates"]
    """Strides since the left heel struck. Half a stride on, the outline is nearly the same."""
    heading: Float[np.ndarray, " templates"]
    step_length: Float[np.ndarray, " templates"]
    """In body heights; 0 for someone who stands."""


def make_templates(
    masks: ArrayLike,
    joints: ArrayLike,
    *,
    phase: ArrayLike = 0.0,
    heading: ArrayLike = 0.0,
    step_length: ArrayLike = 0.0,
) -> Templates:
    """Align and scale masks of any size, with their joints, and trace them."""
    masks = [_as_shares(mask, index) for index, mask in enumerate(masks)]  # type: ignore[arg-type]
    joints, count = np.asarray(joints, np.float32), len(masks)
    if joints.shape[1:2] == (len(JOINTS),):
        joints = joints[:, : len(BODY)]
    if not count or joints.shape != (count, len(BODY), 2) or not np.isfinite(joints).all():
        raise ValueError(
            f"expected one or more masks, and finite joints of shape ({count}, {len(BODY)}, 2); "
            f"the joints have shape {joints.shape}"
        )
    masks, joints = zip(*map(_normalise, masks, joints, strict=True), strict=True)
    outline, inward = zip(*map(_trace, masks, range(count), strict=True), strict=True)
    gait = (
        np.broadcast_to(np.asarray(v, np.float32), count) for v in (phase, heading, step_length)
    )
    stored = np.rint(np.array(masks) * 255).astype(np.uint8)
    stored[..., [0, -1]] = 0  # sampling continues the border outwards
    return Templates(stored, np.array(joints), np.array(outline), np.array(inward), *gait)


def _as_shares(mask: ArrayLike, index: int) -> np.ndarray:
    mask = np.asarray(mask)
    shares = np.asarray(mask if mask.dtype.kind == "f" else mask != 0, np.float32)
    if shares.ndim != 2 or not shares.size or not (shares.min() >= 0 and 0.5 < shares.max() <= 1):
        raise ValueError(
            f"mask {index} must be a 2-D array that holds a person: integers that are 0 outside "
            "them, or floats from 0 to 1"
        )
    return shares


def _normalise(mask: np.ndarray, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    columns, rows = (np.flatnonzero(mask.max(axis) > 0.5) for axis in (0, 1))
    middle = np.array([columns[0] + columns[-1], rows[0] + rows[-1]], np.float32) / 2
    step = int(rows[-1] - rows[0] + 1) / HEIGHT

    def resampler(axis: int) -> np.ndarray:
        """How much of each canvas pixel is covered by each of the mask's, along x or y."""
        places = (
            middle[axis] + (np.arange(CANVAS[1 - axis], dtype=np.float32) - CENTRE[axis]) * step
        )
        gaps = np.abs(places[:, None] - np.arange(mask.shape[1 - axis], dtype=np.float32))
        return np.clip((step + 1) / 2 - gaps, 0, min(step, 1)) / step

    return (resampler(1) @ mask @ resampler(0).T).clip(0, 1), (joints - middle) / step + CENTRE


def _trace(mask: np.ndarray, index: int) -> tuple[np.ndarray, np.ndarray]:
    """`POINTS` points spread along the mask's outline, and the direction into it at each."""
    padded = np.pad(mask, 1)
    sides = [padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]
    rows, columns = np.nonzero((mask > 0.5) & (np.minimum.reduce(sides) <= 0.5))
    if not len(rows):
        raise ValueError(f"mask {index} is too thin or too scattered to be a person")
    chosen = np.linspace(0, len(rows) - 1, POINTS).round().astype(int)
    rows, columns = rows[chosen], columns[chosen]
    around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))[rows, columns]
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    angle = np.arctan2((around * sobel.T).sum((1, 2)), (around * sobel).sum((1, 2)))
    # A full pixel's edge is half a pixel from its centre, and a half-full pixel's runs through it.
    depth = mask[rows, columns] - 0.5
    points = np.stack([columns - depth * np.cos(angle), rows - depth * np.sin(angle)], -1)
    inward = np.rint(angle * DIRECTIONS / (2 * np.pi)).astype(np.int32) % DIRECTIONS
    return points.astype(np.float32), inward
