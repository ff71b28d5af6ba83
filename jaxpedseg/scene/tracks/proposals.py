"""Where new people may be: the detector's boxes, and upright patches of unexplained foreground."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Boxes, Plane, Point, Scalar, barrier, box_overlap, share_within
from jaxpedseg.parameters import Positive, Signed, Weight
from jaxpedseg.scene.tracks import template
from jaxpedseg.scene.tracks.boxes import to_boxes
from jaxpedseg.scene.tracks.crop import FrameView
from jaxpedseg.scene.tracks.signature import read
from jaxpedseg.scene.tracks.table import Newcomers, TrackTable

COUNT = 2
"""The most that the foreground proposes in one frame."""
_GRID_ROWS = 150  # the foreground is pooled to this many rows or fewer
_SCALE_STEP, _TALLEST = 1.25, 1.2  # from one height to the next; in heights of the frame
_STRIDE = (1 / 9, 1 / 5)  # heights, in x and y
_CORE, _SURROUND = (0.24, 0.9), (0.64, 1.25)  # widths and heights, in heights


class Params(NamedTuple):
    """A patch scores its share of foreground, less the weighted share around it."""

    threshold: Signed = 0.35  # least score of a patch
    surround: Weight = 1.4  # weight of the foreground around it
    size: Weight = 0.15  # score per e-fold of height, so that a body beats its limbs
    margin: Weight = 0.23  # heights: foreground this near a person's axis is theirs
    overlap: Weight = 0.15  # largest share that two patches of one frame have in common
    detection: Weight = 0.25  # least score of a detector's box that starts a track
    first_detection: Weight = 0.15  # the same in a shot's first search, which is a photo's only one
    known: Weight = 0.45  # overlap with a track from which a detection is that person
    news: Weight = 0.45  # score of a new box, after which the next search comes soon
    patience: Weight = 2.0  # further intervals that it waits otherwise, under a fixed camera
    interval: Positive = 0.7  # s between the detector's searches
    moving_interval: Positive = 0.2  # s: the same when the foreground cannot propose anyone


def from_detector(
    params: Params,
    table: TrackTable,
    followed: Bool[Array, " slots"],
    boxes: Boxes,
    scores: Array,
    first: Array,
) -> tuple[Float[Array, " slots"], Newcomers]:
    """The detector's score for each track, and its boxes that are nobody's yet."""
    known = followed[:, None] & (box_overlap(table.boxes[:, None], boxes) > params.known)
    new = (scores > jnp.where(first, params.first_detection, params.detection)) & ~known.any(0)
    return (known * scores).max(1), Newcomers.unannounced(boxes, jnp.where(new, -1, 0), scores)


def from_foreground(
    params: Params,
    view: FrameView,
    least_share: float,
    least_height: Scalar,
    table: TrackTable,
    followed: Bool[Array, " slots"],
) -> Newcomers:
    """The best few patches that reach both a share of the frame's height and a height in pixels."""
    pool = -(-len(view.foreground) // _GRID_ROWS)
    pooled = lax.reduce_window(view.foreground, 0.0, lax.add, (pool, pool), (pool, pool), "VALID")
    grid = view.grid.coarser(pool)
    x, y = (axis.ravel() for axis in grid.axes(pooled.shape))
    half_width = jnp.maximum(params.margin, table.aspect[:, None] / 2)
    claimed = template.cover(table.motion.body, followed, x, y, half_width)
    free = pooled / pool**2 * jnp.maximum(1 - claimed, 0.0)
    integral = jnp.pad(free, ((1, 0), (1, 0))).cumsum(0).cumsum(1)

    cells = _candidates(pooled.shape, least_share)
    stretch = grid.step[1] / grid.step
    (core, core_area), (whole, area) = (
        _sums(integral, cells, stretch * np.array(size)) for size in (_CORE, _SURROUND)
    )
    # What lies outside the frame counts a little against a patch, so that a sliver is no person.
    least = np.prod(_CORE) / 2 * stretch[0] * cells[2] ** 2
    scores = core / jnp.maximum(core_area, least)
    scores -= params.surround * (whole - core) / jnp.maximum(area - core_area, least)
    bodies = cells * grid.step[np.array([0, 1, 1]), None]
    wanted = (scores * view.trust > params.threshold) & (bodies[2] >= least_height)
    ranked = jnp.where(wanted, scores + params.size * np.log(cells[2]), -jnp.inf)
    boxes = to_boxes(bodies.T, template.ASPECT)

    def take_best(remaining: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        best = remaining.argmax()
        shared = jnp.maximum(share_within(boxes, boxes[best]), share_within(boxes[best], boxes))
        wanted = remaining[best] > -jnp.inf
        return jnp.where(shared > params.overlap, -jnp.inf, remaining), (boxes[best], wanted)

    chosen, wanted = lax.scan(take_best, ranked, length=COUNT)[1]
    return Newcomers.unannounced(chosen, jnp.where(wanted, -1, 0), jnp.zeros(COUNT))


def _candidates(shape: tuple[int, ...], least_share: float) -> Float[np.ndarray, "3 bodies"]:
    """Bodies of every height at every place of a grid, spaced in proportion to their height."""
    rows, columns = shape
    scales = max(int(np.log(_TALLEST / least_share) / np.log(_SCALE_STEP)), 0) + 1
    grids = []
    for height in least_share * rows * _SCALE_STEP ** np.arange(scales):
        x = np.arange(0, columns, max(height * _STRIDE[0], 1))
        y = np.arange(0, rows, height * _STRIDE[1])
        grids.append(np.stack(np.meshgrid(x, y, [height])).reshape(3, -1))
    return np.hstack(grids).astype(np.float32)


def _sums(integral: Plane, bodies: np.ndarray, size: Point) -> tuple[Array, Array]:
    """From an integral image, the sum in a rectangle about each body, and that one's area."""
    half, limits = bodies[2] * size[:, None] / 2, np.array(integral.shape[::-1])[:, None] - 1
    (left, top), (right, bottom) = barrier(
        [jnp.clip(bodies[:2] + reach + 0.5, 0, limits).astype(jnp.int32) for reach in (-half, half)]
    )

    def at(row: Array, column: Array) -> Array:
        return read(integral, row * integral.shape[1] + column)

    total = at(bottom, right) - at(bottom, left) - at(top, right) + at(top, left)
    return barrier(total), ((right - left) * (bottom - top)).astype(jnp.float32)
