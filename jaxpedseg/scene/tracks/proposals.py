"""New people: figures that explain the foreground which nobody explains yet."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float

from jaxpedseg.arrays import Plane, Scalar
from jaxpedseg.scene.tracks import figure
from jaxpedseg.scene.tracks.boxes import Bodies, reach, share_within, to_boxes
from jaxpedseg.scene.tracks.glimpse import View, centres
from jaxpedseg.scene.tracks.ground import Line
from jaxpedseg.scene.tracks.roster import Newcomers
from jaxpedseg.scene.tracks.signature import read

COUNT = 3
"""The most people proposed in one frame."""
_GRID_ROWS = 150  # the foreground is pooled to about this many rows or fewer
_SCALE_STEP = 1.3
_STRIDE = (1 / 6, 1 / 3.5)  # heights, in x and y
# In heights: half the width, then top and bottom from the body's centre.
_RECTANGLES = np.array(
    [
        [0.11, -0.35, 0.05],  # trunk
        [0.12, 0.05, 0.48],  # legs
        [0.06, -0.49, -0.35],  # head
        [0.32, -0.65, 0.62],  # all that and its surroundings
        [0.20, -0.35, 0.50],  # wherever a limb may be
    ],
    np.float32,
)
_STRIP, _STRIPS = 0.06, 20  # heights, and how many are looked at beyond the head and the feet
_NUDGES = np.stack(
    np.meshgrid(*(np.linspace(-r, r, 5, dtype=np.float32) for r in (0.09, 0.15, 0.18))), -1
).reshape(-1, 3)


class Params(NamedTuple):
    """A figure's score is its share of foreground, less the weighted share around it."""

    threshold: Scalar = 0.35
    surround: Scalar = 1.4
    odd: Scalar = 0.25  # cost per unit of `Line.oddness`
    oddest: Scalar = 0.45  # the most that this can cost, since the line may be wrong
    limb: Scalar = 0.4  # cost of lying within the reach of someone far taller
    size: Scalar = 0.15  # preference per e-fold of height: a whole body beats one of its limbs
    margin: Scalar = 0.23  # heights: foreground this near a person's axis is theirs
    present: Scalar = 0.3  # the presence from which a track stands in the way of a proposal
    overlap: Scalar = 0.15  # the most that two proposals of one frame may share
    limb_share: Scalar = 0.06  # of a strip across the figure, that a shin or a neck fills


class Known(NamedTuple):
    """The tracks so far."""

    bodies: Float[Array, "slots 3"]
    present: Bool[Array, " slots"]
    credible: Bool[Array, " slots"]


def propose(params: Params, view: View, smallest: float, line: Line, known: Known) -> Newcomers:
    """The best few new people who are about `smallest` pixels tall or more."""
    pool = max(round(min(view.foreground.shape) / _GRID_ROWS + 0.25), 1)
    pooled = lax.reduce_window(view.foreground, 0.0, lax.add, (pool, pool), (pool, pool), "VALID")
    cell = pool * view.cell(view.foreground)
    x, y = centres(pooled, cell)
    owners = known.present & known.credible
    claimed = figure.cover(
        known.bodies, owners, x, y, half_width=params.margin, top=-0.54, bottom=0.55
    )
    table = _integral(pooled / pool**2 * jnp.maximum(1 - claimed, 0.0))

    def score(bodies: Bodies) -> Array:
        cost = jnp.minimum(params.odd * line.oddness(bodies), params.oddest)
        return _contrast(params, table, cell, bodies) - cost

    def preference(bodies: Bodies, scores: Array) -> Array:
        return scores + params.size * jnp.log(bodies[..., 2])

    candidates = jnp.asarray(_candidates(view.frame.shape[:2], smallest))
    boxes = to_boxes(candidates, figure.ASPECT)

    def take_best(remaining: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        choice = remaining.argmax()
        near = candidates[choice] + _NUDGES * candidates[choice, 2]
        scores = score(near)
        best = preference(near, scores).argmax()
        box = to_boxes(near[best], 2 * params.margin)
        overlap = jnp.maximum(share_within(boxes, box), share_within(box, boxes))
        margin = scores[best] - params.threshold - _crowding(params, near[best], known)
        margin = jnp.where(remaining[choice] > -jnp.inf, margin, -1.0)
        return jnp.where(overlap > params.overlap, -jnp.inf, remaining), (near[best], margin)

    # The candidates are coarse, so half the threshold earns one a closer look.
    scores = score(candidates)
    ranked = jnp.where(scores > params.threshold / 2, preference(candidates, scores), -jnp.inf)
    bodies, margins = lax.scan(take_best, ranked, length=COUNT)[1]
    overhang = _overhang(params, table, cell, bodies)
    ids = jnp.where(margins > 0, -1, 0)
    return Newcomers.unannounced(to_boxes(bodies, figure.ASPECT), ids, margins, overhang)


def _crowding(params: Params, body: Float[Array, "3"], known: Known) -> Array:
    """The cost of being a limb of someone taller, or a track that is already on probation."""
    ratio = known.bodies[:, 2] / body[2]
    limb = share_within(to_boxes(body, 2 * params.margin), reach(known.bodies)) * (
        ratio > figure.LIMB
    )
    same = (share_within(to_boxes(body, 0.3), to_boxes(known.bodies, 0.3)) > 0.3) & (ratio > 0.7)
    return (known.present * (params.limb * limb + (same & ~known.credible))).max()


def _candidates(frame_shape: tuple[int, ...], smallest: float) -> np.ndarray:
    """Bodies of every height at every place, spaced in proportion to their height."""
    rows, columns = frame_shape
    scales = max(int(np.log(1.4 * rows / smallest) / np.log(_SCALE_STEP)), 0) + 1
    grids = []
    for height in smallest * _SCALE_STEP ** np.arange(scales):
        x = np.arange(0, columns, height * _STRIDE[0])
        y = np.arange(0, rows + height / 4, height * _STRIDE[1])
        grids.append(np.stack(np.meshgrid(x, y, [height]), -1).reshape(-1, 3))
    return np.concatenate(grids).astype(np.float32)


def _integral(plane: Plane) -> Plane:
    """The sum above and to the left of each corner between pixels."""
    return jnp.pad(plane, ((1, 0), (1, 0))).cumsum(0).cumsum(1)


def _overhang(params: Params, table: Plane, cell: int, bodies: Bodies) -> Float[Array, "people 2"]:
    """How far, in heights, the foreground goes on above and below each figure, if it soon ends.

    Someone slim fills a figure that is too short for them best, until their track has grown.
    """
    middles = np.outer([-1, 1], 0.5 + _STRIP * np.arange(0.5, _STRIPS)).astype(np.float32)[
        ..., None
    ]
    total, area = _foreground_in(
        table, cell, bodies, 0.3, middles - _STRIP / 2, middles + _STRIP / 2
    )
    filled = (total > params.limb_share * area) | (area == 0)
    return _STRIP * filled.argmin(1).T


def _foreground_in(
    table: Plane, cell: int, bodies: Bodies, half: ArrayLike, start: ArrayLike, stop: ArrayLike
) -> tuple[Array, Array]:
    """The foreground in a rectangle on each body, as in `_RECTANGLES`, and its area; in cells."""
    x, y, height = (bodies[:, 0] + 0.5) / cell, (bodies[:, 1] + 0.5) / cell, bodies[:, 2] / cell
    rows, columns = table.shape

    def corner(position: Array, size: int) -> Array:
        return jnp.clip(position + 0.5, 0, size - 1).astype(jnp.int32)

    def at(row: Array, column: Array) -> Array:
        return read(table, row * columns + column)

    left, right = corner(x - half * height, columns), corner(x + half * height, columns)
    top, bottom = corner(y + start * height, rows), corner(y + stop * height, rows)
    total = at(bottom, right) - at(bottom, left) - at(top, right) + at(top, left)
    return total, ((right - left) * (bottom - top)).astype(jnp.float32)


def _contrast(params: Params, table: Plane, cell: int, bodies: Bodies) -> Array:
    """How full of foreground each figure is, less how full its surroundings are."""
    totals, areas = _foreground_in(table, cell, bodies, *_RECTANGLES.T[..., None])
    trunk, legs, head, whole, limbs = totals
    # What lies outside the frame counts a little against a figure, so that a sliver is no person.
    unit = 0.2 * (bodies[:, 2] / cell) ** 2
    fill = (trunk + legs + head) / jnp.maximum(areas[:3].sum(0), 0.5 * unit)
    weakest = jnp.minimum(
        (trunk + head + 0.02 * unit) / (areas[0] + areas[2] + 0.02 * unit),
        1.5 * (legs + 0.02 * unit) / (areas[1] + 0.02 * unit),
    )
    around = (whole - limbs - head) / jnp.maximum(areas[3] - areas[4] - areas[2], unit / 2)
    return jnp.minimum(fill, (fill + weakest) / 2) - params.surround * around
