"""Where new people may be: the detector's boxes, and upright patches of unexplained foreground."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Boxes, Plane, Scalar, box_overlap, share_within
from jaxpedseg.scene.tracks import figure
from jaxpedseg.scene.tracks.boxes import to_boxes
from jaxpedseg.scene.tracks.glimpse import View
from jaxpedseg.scene.tracks.roster import Newcomers, Roster
from jaxpedseg.scene.tracks.signature import read

COUNT = 2
"""The most that the foreground proposes in one frame."""
_GRID_ROWS = 150  # the foreground is pooled to about this many rows or fewer
_SCALE_STEP = 1.25
_STRIDE = (1 / 7, 1 / 5)  # heights, in x and y
_CORE, _SURROUND = (0.24, 0.9), (0.64, 1.25)  # widths and heights, in heights


class Params(NamedTuple):
    """A patch scores its share of foreground, less the weighted share around it."""

    threshold: Scalar = 0.35
    surround: Scalar = 1.4
    size: Scalar = 0.15  # preference per e-fold of height: a whole body beats one of its limbs
    margin: Scalar = 0.23  # heights: foreground this near a person's axis is theirs
    overlap: Scalar = 0.15  # the most that two patches of one frame may share
    detection: Scalar = 0.27  # the detector's least score for a box that is worth a look
    known: Scalar = 0.45  # the overlap with a track from which a detection is that person
    interval: Scalar = 0.7  # s between the detector's searches
    moving_interval: Scalar = 0.2  # s: the same when the foreground cannot propose anyone


def from_detector(
    params: Params, roster: Roster, followed: Bool[Array, " slots"], boxes: Boxes, scores: Array
) -> tuple[Float[Array, " slots"], Newcomers]:
    """The detector's score for each track, and its boxes that are nobody's yet."""
    known = followed[:, None] & (box_overlap(roster.boxes[:, None], boxes) > params.known)
    new = (scores > params.detection) & ~known.any(0)
    return (known * scores).max(1), Newcomers.unannounced(boxes, jnp.where(new, -1, 0), scores)


def from_foreground(
    params: Params, view: View, smallest: float, roster: Roster, followed: Bool[Array, " slots"]
) -> Newcomers:
    """The best few patches that are about `smallest` pixels tall or more."""
    pool = max(round(min(view.foreground.shape) / _GRID_ROWS + 0.25), 1)
    pooled = lax.reduce_window(view.foreground, 0.0, lax.add, (pool, pool), (pool, pool), "VALID")
    cell = pool * view.cell
    y, x = ((np.arange(size, dtype=np.float32) + 0.5) * cell - 0.5 for size in pooled.shape)
    half_width = jnp.maximum(params.margin, roster.aspect[:, None] / 2)
    claimed = figure.cover(roster.motion.body, followed, x, y, half_width)
    free = pooled / pool**2 * jnp.maximum(1 - claimed, 0.0)
    table = jnp.pad(free, ((1, 0), (1, 0))).cumsum(0).cumsum(1)

    bodies = _candidates(view.frame.shape[:2], smallest)
    (core, core_area), (whole, area) = (_sums(table, bodies / cell, s) for s in (_CORE, _SURROUND))
    # What lies outside the frame counts a little against a patch, so that a sliver is no person.
    least = np.prod(_CORE) / 2 * (bodies[:, 2] / cell) ** 2
    scores = core / np.maximum(core_area, least)
    scores -= params.surround * (whole - core) / np.maximum(area - core_area, least)
    boxes = to_boxes(jnp.asarray(bodies), figure.ASPECT)

    def take_best(remaining: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        best = remaining.argmax()
        shared = jnp.maximum(share_within(boxes, boxes[best]), share_within(boxes[best], boxes))
        wanted = remaining[best] > -jnp.inf
        return jnp.where(shared > params.overlap, -jnp.inf, remaining), (boxes[best], wanted)

    ranked = scores + params.size * np.log(bodies[:, 2])
    ranked = jnp.where(scores * view.trust > params.threshold, ranked, -jnp.inf)
    chosen, wanted = lax.scan(take_best, ranked, length=COUNT)[1]
    return Newcomers.unannounced(chosen, jnp.where(wanted, -1, 0), jnp.zeros(COUNT))


def _candidates(frame_shape: tuple[int, ...], smallest: float) -> np.ndarray:
    """Bodies of every height at every place, spaced in proportion to their height."""
    rows, columns = frame_shape
    scales = max(int(np.log(1.2 * rows / smallest) / np.log(_SCALE_STEP)), 0) + 1
    grids = []
    for height in smallest * _SCALE_STEP ** np.arange(scales):
        x = np.arange(0, columns, height * _STRIDE[0])
        y = np.arange(0, rows, height * _STRIDE[1])
        grids.append(np.stack(np.meshgrid(x, y, [height]), -1).reshape(-1, 3))
    return np.concatenate(grids).astype(np.float32)


def _sums(table: Plane, bodies: np.ndarray, size: tuple[float, float]) -> tuple[Array, np.ndarray]:
    """From an integral image, the sum in a rectangle about each body, and that one's area."""
    half, limits = bodies[:, 2:] * size / 2, np.array(table.shape[::-1]) - 1
    (left, top), (right, bottom) = (
        np.clip(bodies[:, :2] + reach + 0.5, 0, limits).astype(np.int32).T
        for reach in (-half, half)
    )

    def at(row: np.ndarray, column: np.ndarray) -> Array:
        return read(table, jnp.asarray(row * table.shape[1] + column))

    total = at(bottom, right) - at(bottom, left) - at(top, right) + at(top, left)
    return total, ((right - left) * (bottom - top)).astype(np.float32)
