"""The network looks at everyone who is followed: is that a person, and where do they end?"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.nn import sigmoid
from jaxtyping import Array, Bool, Float

from jaxpedseg import network
from jaxpedseg.arrays import Scalar
from jaxpedseg.image import Raster, window_inside
from jaxpedseg.network import Prediction
from jaxpedseg.parameters import Positive, Share, Signed, Weight
from jaxpedseg.scene.tracks import kalman, signature, template
from jaxpedseg.scene.tracks.boxes import to_bodies
from jaxpedseg.scene.tracks.crop import FrameView
from jaxpedseg.scene.tracks.fitting import Fit
from jaxpedseg.scene.tracks.table import TrackTable, rows

_USUAL_SPREAD = 0.03  # heights
_EDGES = np.array([[1, 0, 0], [0, 1, -0.5], [0, 1, 0.5]], np.float32)
"""From a body to its axis, its top and its bottom."""


class Params(NamedTuple):
    error: Positive = 1.4  # factor on the network's spread of a box's top or bottom
    sway: Weight = 0.02  # heights: further error of its middle, which the limbs move
    gate: Positive = 4.0  # standard deviations at which an edge has half its weight
    border: Weight = 0.03  # heights: a box this near the frame's edge may be cut by it
    lead: Share = 0.6  # the network's weight, against a template that fits the foreground
    sure: Signed = 2.5  # log odds of a person at which the network has half its weight
    known: Weight = 3.0  # log odds added for someone who was labelled as a person
    covered: Weight = 0.4  # share of a mask within another's from which both show one person
    same: Weight = 0.65  # overlap from which two of the network's boxes show one person
    part: Weight = 1.5  # log odds by which a new track must beat one whose mask holds it
    second_look: Signed = 0.0  # log odds of a person from which a detection gets one
    shown: Weight = 0.5  # visible share below which a change of colours is suspect
    likeness: Weight = 0.45  # of colours, below which the network has found someone else
    absence: Weight = 0.4  # s unseen, after which whoever is found must prove to be the same
    proof: Weight = 0.55  # likeness of colours that does so
    apart: Weight = 0.25  # share of a template that must be theirs alone, if the mask is not
    width_memory: Positive = 0.25  # s: of a box's width
    held_foreground: Share = 0.7  # share of a mask that is foreground, in someone who is held
    held_alone: Share = 0.9  # share of the template that is in the frame and overlaps nobody
    held_support: Weight = 0.5  # nats per pixel: and its least `Fit.support`
    held_height: Weight = 110.0  # pixels: the network adds more to the masks of taller people


class Measurements(NamedTuple):
    """A row for each slot; zeros for those who were not looked at."""

    looked: Bool[Array, " slots"]
    score: Float[Array, " slots"]
    """The network's log-odds of a whole person."""
    vagueness: Float[Array, " slots"]
    """How unsure it is of their top and bottom, in e-folds over what is usual."""
    colours: signature.Signature
    """Of the mask."""
    likeness: Float[Array, " slots"]
    """Of those to the track's own."""
    cores: Float[Array, "slots bands 2"]
    """The middle of the mask in each band of the body, in source pixels."""
    foreground: Float[Array, " slots"]
    """The share of the mask that a trusted background model takes for foreground."""


def blank(weights: network.Weights, slots: int) -> Prediction:
    """A table for `look` to fill. Each frame copies it, so its heatmaps have half precision."""
    frame = jax.ShapeDtypeStruct((2, 2, 3), jnp.uint8)
    row = jax.eval_shape(network.predict, weights, frame, jnp.ones(4))
    table = jax.tree.map(lambda leaf: jnp.ones((slots, *leaf.shape), jnp.float32), row)
    return table._replace(heatmaps=table.heatmaps.astype(jnp.float16))


def due(
    params: Params, table: TrackTable, followed: Bool[Array, " slots"], fits: Fit, trust: Scalar
) -> Bool[Array, " slots"]:
    """Whom to look at. Those whom the foreground holds in plain view take turns."""
    held = followed & table.confirmed & (table.gap == 0)
    held &= trust * table.foreground > params.held_foreground
    held &= fits.alone * jnp.minimum(fits.inside, 1) > params.held_alone
    held &= (fits.support > params.held_support) & (table.motion.body[:, 2] < params.held_height)
    turn = jnp.arange(len(held)) == jnp.where(held, table.unmeasured, -1).argmax()
    return followed & (~held | turn)


def look(
    params: Params,
    weights: network.Weights,
    view: FrameView,
    table: TrackTable,
    boxes: Float[Array, "slots 4"],
    due: Bool[Array, " slots"],
    last: Prediction,
) -> tuple[Prediction, Measurements]:
    """Replace the rows of those who are due. The others cost nothing.

    The detector's boxes are rough, so a likely one is looked at again where the network put it.
    """
    slots, order = len(boxes), jnp.argsort(~due)
    rough = (table.age == 0) & (table.detected > 0) & ~table.vouched

    def visit(carry: tuple[Array, Array, tuple[Prediction, Measurements]]) -> tuple:
        turn, again, tables = carry
        slot = order[turn]
        box = jnp.where(again, tables[0].box[slot], boxes[slot])
        found = network.predict(weights, view.frame, box)
        both = found, _measured(view, found, table.colours[slot])
        again = ~again & rough[slot] & (found.score > params.second_look)
        tables = jax.tree.map(
            lambda column, row: column.at[slot].set(row.astype(column.dtype)), tables, both
        )
        return turn + ~again, again, tables

    row = jax.eval_shape(lambda: _measured(view, *rows((last, table.colours), order[0])))
    nothing = jax.tree.map(lambda leaf: jnp.zeros((slots, *leaf.shape), leaf.dtype), row)
    start = jnp.zeros((), int), jnp.array(False), (last, nothing)
    return lax.while_loop(lambda carry: carry[0] < due.sum(), visit, start)[2]


def update(
    params: Params,
    table: TrackTable,
    prior: kalman.Gaussian,
    found: Prediction,
    weight: Float[Array, " slots"],
    frame: Raster,
    dt: Scalar,
) -> TrackTable:
    """Blend each body with what the network's box makes of its `prior`, by its `weight`."""
    start, stop = found.box[:, :2], found.box[:, :2] + found.box[:, 2:]
    border = params.border * found.box[:, 3:]
    cut_start, cut_stop = start < border, stop > frame.size - border
    height = table.motion.body[:, 2]
    # Beyond the frame's edge the body goes on, for as far as it was expected to.
    size = jnp.maximum(table.boxes[:, 2:], found.box[:, 2:])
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

    motion = jax.vmap(kalman.mix)(weight, jax.vmap(observed)(prior, values, errors), table.motion)
    memory = jnp.minimum(params.width_memory, table.age + 1e-3)
    aspect = (stop - start)[:, 0] / (stop - start)[:, 1]
    rate = weight * -jnp.expm1(-dt / memory)
    return table._replace(motion=motion, aspect=table.aspect + rate * (aspect - table.aspect))


def _measured(view: FrameView, found: Prediction, known: signature.Signature) -> Measurements:
    frame, window, shape = view.frame, found.mask_window, (found.mask.shape[0], found.mask.shape[1])
    x, y = (axis.ravel() for axis in window.axes(shape))
    # Squared, since the mask's soft rim is half scenery.
    mask = sigmoid(found.mask) ** 2 * window_inside(window, shape, frame.shape)
    band = template.band(to_bodies(found.box), y)
    colours = signature.count(view.colour_bins(x, y), band, mask)
    banded = band == jnp.arange(template.BANDS)[:, None]
    moments = banded @ jnp.stack([mask @ x, mask.sum(1) * y, mask.sum(1)], 1)
    area = mask.sum() + 1
    foreground = view.trust * (mask * view.foreground_in(window, shape)).sum() / area
    return Measurements(
        looked=jnp.array(True),
        score=found.score,
        vagueness=jnp.log(found.spread[:, 1].mean() / (_USUAL_SPREAD * found.box[3]) + 1e-3),
        colours=colours / area,
        likeness=signature.likeness(known[None], colours[None])[0, 0],
        cores=moments[:, :2] / (moments[:, 2:] + 1e-3),
        foreground=foreground,
    )
