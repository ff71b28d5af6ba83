"""The network looks at everyone who is followed: is that a person, and where do they end?"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.nn import sigmoid
from jaxtyping import Array, Bool, Float

from jaxpedseg import network
from jaxpedseg.arrays import Frame, Scalar, box_overlap
from jaxpedseg.image import Window, window_inside
from jaxpedseg.network import Prediction
from jaxpedseg.scene.tracks import figure, kalman, signature
from jaxpedseg.scene.tracks.boxes import to_bodies
from jaxpedseg.scene.tracks.glimpse import View, nearest
from jaxpedseg.scene.tracks.roster import Roster, rows

_USUAL_SPREAD = 0.03  # heights
_EDGES = np.array([[1, 0, 0], [0, 1, -0.5], [0, 1, 0.5]], np.float32)
"""From a body to its axis, its top and its bottom."""


class Params(NamedTuple):
    error: Scalar = 1.4  # of a box's top or bottom, over the spread that the network gives
    sway: Scalar = 0.02  # heights: further error of its middle, which the limbs move
    gate: Scalar = 4.0  # standard deviations at which an edge counts half
    border: Scalar = 0.03  # heights: what ends this near the frame's edge may go on
    lead: Scalar = 0.6  # the network's share of the say, against a figure that found foreground
    sure: Scalar = 3.0  # the log odds of a whole person at which the network has half its say
    known: Scalar = 3.0  # log odds lent to that of someone who was labelled as a person
    covered: Scalar = 0.4  # the share of a mask within another's at which it is that person's
    same: Scalar = 0.65  # the overlap at which two of its boxes are one person's
    shown: Scalar = 0.5  # the visible share below which a change of colours is suspect
    likeness: Scalar = 0.45  # of colours, below which the network has found someone else
    apart: Scalar = 0.25  # the share of a figure that must be theirs alone, if the mask is not
    width_memory: Scalar = 0.25  # s


class Measurements(NamedTuple):
    """A row for each slot; zeros for those who were not looked at."""

    looked: Bool[Array, " slots"]
    score: Float[Array, " slots"]
    """The network's log-odds of a whole person."""
    vagueness: Float[Array, " slots"]
    """How unsure it is of their top and bottom, in e-folds over what is usual."""
    colours: signature.Signature
    """Of the mask."""
    cores: Float[Array, "slots bands 2"]
    """The middle of the mask in each band of the body, in source pixels."""
    foreground: Float[Array, " slots"]
    """The share of the mask that a trusted background model takes for foreground."""


def blank(weights: network.Weights, slots: int) -> Prediction:
    """A table for `look` to fill."""
    frame = jax.ShapeDtypeStruct((1, 1, 3), jnp.uint8)
    row = jax.eval_shape(network.predict, weights, frame, jnp.ones(4))
    return jax.tree.map(lambda leaf: jnp.ones((slots, *leaf.shape), jnp.float32), row)


def look(
    weights: network.Weights,
    view: View,
    boxes: Float[Array, "slots 4"],
    followed: Bool[Array, " slots"],
    table: Prediction,
) -> tuple[Prediction, Measurements]:
    """Replace the rows of those who are followed. The others cost nothing."""
    slots, order = len(boxes), jnp.argsort(~followed)

    def visit(turn: Array, tables: tuple[Prediction, Measurements]) -> tuple:
        slot = order[turn]
        found = network.predict(weights, view.frame, boxes[slot])
        both = found, _measured(view, found)
        return jax.tree.map(lambda column, row: column.at[slot].set(row), tables, both)

    row = jax.eval_shape(lambda: _measured(view, rows(table, order[0])))
    nothing = jax.tree.map(lambda leaf: jnp.zeros((slots, *leaf.shape), leaf.dtype), row)
    return lax.fori_loop(0, followed.sum(), visit, (table, nothing))


def own(
    params: Params,
    roster: Roster,
    found: Prediction,
    measured: Measurements,
    visible: Float[Array, " slots"],
) -> Bool[Array, " slots"]:
    """Whether the network found each track's own person, and not a neighbour or a part of one."""

    def holds(window: Window, mask: Array) -> Array:
        column, row = jnp.moveaxis(window.from_source(measured.cores) + 0.5, -1, 0)
        inside = (column >= 0) & (column < mask.shape[1]) & (row >= 0) & (row < len(mask))
        cell = inside * (row.astype(jnp.int32) * mask.shape[1] + column.astype(jnp.int32))
        return (inside & (signature.read(mask, cell) > 0)).mean(-1)

    covers = jax.vmap(holds)(found.mask_window, found.mask) > params.covered
    covers |= box_overlap(found.box[:, None], found.box) > params.same
    covers &= (measured.looked & (found.score > params.sure))[:, None]
    alike = jax.vmap(signature.likeness)(roster.colours[:, None], measured.colours[:, None]).ravel()
    # Of two who found the same person, the one who expected them, there and in those colours, wins.
    claim = 4 * roster.named + 2 * roster.confirmed + box_overlap(roster.boxes, found.box)
    claim += alike + visible / 2 - 1e-4 * jnp.arange(len(claim))
    taken = covers & ((claim[:, None] > claim) | (~covers.T & ~roster.confirmed))
    strange = roster.confirmed & (alike < params.likeness) & (visible < params.shown)
    return measured.looked & ~taken.any(0) & ~strange


def update(
    params: Params,
    roster: Roster,
    prior: kalman.Gaussian,
    found: Prediction,
    say: Float[Array, " slots"],
    frame: Frame,
    dt: Scalar,
) -> Roster:
    """Blend each body with what the network's box makes of its `prior`, by the network's `say`."""
    start, stop = found.box[:, :2], found.box[:, :2] + found.box[:, 2:]
    border = params.border * found.box[:, 3:]
    cut_start, cut_stop = start < border, stop > np.array(frame.shape[1::-1]) - border
    height = roster.motion.body[:, 2]
    # Beyond the frame's edge the body goes on, for as far as it was expected to.
    size = jnp.maximum(roster.boxes[:, 2:], found.box[:, 2:])
    start = jnp.where(cut_start & ~cut_stop, jnp.minimum(stop - size, start), start)
    stop = jnp.where(cut_stop & ~cut_start, jnp.maximum(start + size, stop), stop)
    values = jnp.stack([(start + stop)[:, 0] / 2, start[:, 1], stop[:, 1]], 1) - 0.5
    errors = params.error * found.spread
    across = jnp.hypot(jnp.linalg.norm(errors[..., 0], axis=1) / 2, params.sway * height)
    errors = jnp.concatenate([across[:, None], errors[..., 1]], 1)

    def observed(motion: kalman.Gaussian, values: Array, errors: Array) -> kalman.Gaussian:
        variance = errors**2 + ((_EDGES @ motion.spread) * _EDGES).sum(1)
        surprise = (values - _EDGES @ motion.body) ** 2 / (params.gate**2 * variance)
        return kalman.observe(motion, values, errors * jnp.sqrt(1 + surprise), _EDGES)

    motion = jax.vmap(kalman.mix)(say, jax.vmap(observed)(prior, values, errors), roster.motion)
    memory = jnp.minimum(params.width_memory, roster.age + 1e-3)
    aspect = (stop - start)[:, 0] / (stop - start)[:, 1]
    rate = say * -jnp.expm1(-dt / memory)
    return roster._replace(motion=motion, aspect=roster.aspect + rate * (aspect - roster.aspect))


def _measured(view: View, found: Prediction) -> Measurements:
    frame, window, shape = view.frame, found.mask_window, (found.mask.shape[0], found.mask.shape[1])
    x, y = (axis.ravel() for axis in window.axes(shape))
    # Squared, since the mask's soft rim is half scenery.
    mask = sigmoid(found.mask) ** 2 * window_inside(window, shape, frame.shape)
    band = figure.band(to_bodies(found.box), y)
    colours = signature.count(signature.colour_bins(*nearest(frame, x, y)), band, mask)
    banded = band == jnp.arange(figure.BANDS)[:, None]
    moments = banded @ jnp.stack([mask @ x, mask.sum(1) * y, mask.sum(1)], 1)
    area = mask.sum() + 1
    foreground = view.trust * (mask * view.foreground_in(window, shape)).sum() / area
    return Measurements(
        looked=jnp.array(True),
        score=found.score,
        vagueness=jnp.log(found.spread[:, 1].mean() / (_USUAL_SPREAD * found.box[3]) + 1e-3),
        colours=colours / area,
        cores=moments[:, :2] / (moments[:, 2:] + 1e-3),
        foreground=foreground,
    )
