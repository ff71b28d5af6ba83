"""Boxes from outside: hand each to its track, and offer the rest as new people."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Scalar, share_within
from jaxpedseg.parameters import Positive, Share, Weight
from jaxpedseg.scene.tracks import kalman
from jaxpedseg.scene.tracks.boxes import Detections, to_bodies
from jaxpedseg.scene.tracks.table import Newcomers, TrackTable, select


class Params(NamedTuple):
    place: Positive = 0.05  # heights: error of a detection's centre
    height: Positive = 0.1  # heights: error of its height
    exact: Positive = 0.01  # heights: error of a box with a given id
    guess: Positive = 0.3  # heights: error of a box interpolated in a gap
    moving_guess: Positive = 0.05  # heights: the same under a moving camera
    tolerance: Positive = 0.12  # heights: how far a fit may stray before it moves such a box
    whole: Weight = 0.9  # least share of the body in the frame for it to do so
    gate: Weight = 18.0  # squared standard deviations: farther boxes are someone else's
    favour: Weight = 8.0  # squared standard deviations: bonus for confirmed tracks and sure boxes
    rank_memory: Share = 0.5  # share of its rank so far that a track keeps at each detection
    duplicate: Weight = 0.5  # share of a box inside a tracked one from which it is nobody new
    width_rate: Share = 0.2  # share of a detection's width that a track adopts
    same: Weight = 0.6  # share of each other that two boxes on one person cover
    drifted: Weight = 0.35  # share below which a track has left the person whose id it has


def link(
    params: Params,
    table: TrackTable,
    found: Detections,
    followed: Bool[Array, " slots"],
    trust: Scalar,
) -> tuple[TrackTable, Newcomers]:
    """Update tracks from detections, each of which notes its `row`, and offer the rest."""
    bodies = to_bodies(found.boxes)
    loose = jnp.array([params.place, params.place, params.height])
    table, same_id = _by_id(params, table, found)
    followed &= table.alive

    def cost(motion: kalman.Gaussian) -> tuple[Array, Array]:
        height = motion.body[2]
        precision, volume = kalman.inverse(motion.spread / height**2 + jnp.diag(loose**2))
        error = (bodies - motion.body) / height
        return ((error @ precision) * error).sum(1), jnp.log(volume)

    distance, vagueness = jax.vmap(cost)(table.motion)
    allowed = (followed & ~table.named)[:, None] & (found.ids < 0) & (distance < params.gate)
    # Sure people choose first, and prefer sure detections.
    costs = (
        distance
        + (vagueness - params.favour * table.confirmed)[:, None]
        - params.favour * found.scores
    )
    pairs = same_id | match(jnp.where(allowed, costs, jnp.inf))
    detected, row = pairs.any(1), pairs.argmax(1)

    guess = trust * params.guess + (1 - trust) * params.moving_guess
    given = jnp.where(found.measured, params.exact, guess)[:, None]
    error = jnp.where(found.ids[:, None] > 0, given, loose) * bodies[:, 2:]
    rate = jnp.where(table.named, 1.0, params.width_rate)
    updated = table._replace(
        motion=jax.vmap(kalman.observe)(table.motion, bodies[row], error[row]),
        aspect=table.aspect + rate * ((found.boxes[:, 2] / bodies[:, 2])[row] - table.aspect),
        detected=found.scores[row] + params.rank_memory * (table.detected - found.scores[row]),
        vouched=detected,
    )
    passed_over = table.detected * jnp.where(found.complete, params.rank_memory, 1)
    table = select(detected, updated, table._replace(detected=passed_over))

    tracked = share_within(found.boxes, table.boxes[:, None]) > params.duplicate
    inner = share_within(found.boxes, found.boxes[:, None]) > params.duplicate
    better = (found.ids != 0)[:, None] & (found.scores[:, None] > found.scores)
    repeated = (tracked & followed[:, None]).any(0) | (inner & better).any(0)
    new = ~pairs.any(0) & ((found.ids > 0) | ~repeated)
    onward = found.onward & (found.ids > 0)
    newcomers = Newcomers(found.boxes, found.ids * new, found.scores, jnp.arange(len(new)), onward)
    return table._replace(row=jnp.where(detected, row, -1)), newcomers


def _by_id(
    params: Params, table: TrackTable, found: Detections
) -> tuple[TrackTable, Bool[Array, "slots rows"]]:
    """End whoever's rows have ended, and whoever is not who a row says. Pair the rest by id."""
    ours, theirs = table.boxes[:, None], found.boxes
    shares = jnp.stack([share_within(ours, theirs), share_within(theirs, ours)])
    same_id = (table.ids[:, None] == found.ids) & (found.ids > 0)
    ended = table.named & ~same_id.any(1) & ~table.onward
    # Whoever is out of sight starts afresh, since another track may have their person by now.
    astray = (shares.max(0) < params.drifted) | (table.gap > 0)[:, None]
    drifted = ~table.named & (same_id & astray).any(1)
    same_id &= ~drifted[:, None]
    arriving = (found.ids > 0) & ~same_id.any(0)
    named = same_id.any(1)
    displaced = ~named & (arriving & (shares.min(0) > params.same)).any(1)
    onward = jnp.where(named, (same_id & found.onward).any(1), table.onward)
    table = table._replace(named=named, onward=onward)
    return table.without(ended | drifted | displaced), same_id


def as_given(
    params: Params, table: TrackTable, found: Detections
) -> tuple[Float[Array, "slots 4"], Bool[Array, " slots"]]:
    """Everyone's box, and which of them are exactly as they were given.

    Over a short gap, interpolation beats the pixels. So an interpolated box keeps its size, and is
    drawn to the fitted body only once that lies beyond a tolerance.
    """
    row = (table.ids[:, None] == found.ids).argmax(1)
    boxes, exact = found.boxes[row], table.named & found.measured[row]
    offset = (table.motion.body - to_bodies(boxes))[:, :2]
    tolerance = params.tolerance * to_bodies(boxes)[:, 2:]
    share = 1 - (tolerance / jnp.maximum(jnp.abs(offset), tolerance)) ** 2
    free = ~exact & (table.inside > params.whole)
    boxes = boxes.at[:, :2].add(free[:, None] * share * offset)
    return jnp.where(table.named[:, None], boxes, table.boxes), exact


def match(costs: Float[Array, "rows columns"]) -> Bool[Array, "rows columns"]:
    """Pair rows with columns, cheapest first. An infinite cost forbids a pair."""
    rows, columns = jnp.indices(costs.shape)

    def take(state: tuple[Array, Array]) -> tuple[Array, Array]:
        costs, pairs = state
        row, column = jnp.divmod(costs.argmin(), costs.shape[1])
        taken = jnp.where((rows == row) | (columns == column), jnp.inf, costs)
        return taken, pairs | ((rows == row) & (columns == column))

    none = jnp.zeros(costs.shape, bool)
    return lax.while_loop(lambda state: state[0].min() < jnp.inf, take, (costs, none))[1]
