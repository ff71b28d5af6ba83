"""A track's life: it learns its person's looks, is confirmed, gets lost, is recovered or dies."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Scalar, share_within
from jaxpedseg.parameters import Positive, Signed, Weight
from jaxpedseg.scene.tracks import signature
from jaxpedseg.scene.tracks.boxes import to_bodies
from jaxpedseg.scene.tracks.table import TrackTable, rows, select


class Params(NamedTuple):
    support: Weight = 0.25  # nats per pixel: least `Fit.support` of someone who is seen
    colour_memory: Positive = 8.0  # s: of the colour signature

    confirm: Signed = 1.5  # log odds: the score that confirms a track
    reject: Signed = -1.0  # log odds: the score that ends an unconfirmed one
    probation: Weight = 1.5  # s: the longest wait for confirmation
    flicker: Weight = 0.25  # s missed, after which someone not yet confirmed is dropped

    lost: Positive = 1.0  # s missed, after which a person is no longer followed
    covered: Weight = 0.6  # visible share below which a person counts as hidden
    hidden: Weight = 0.2  # share of hidden time that counts as missed
    forget: Weight = 5.0  # s: how long someone unseen keeps their id
    leaving: Weight = 0.15  # share of the body in the frame, below which they have left
    unsure: Weight = 0.7  # chance that someone not yet confirmed is there

    likeness: Weight = 0.6  # least likeness of colours for a recovery on the spot
    distance: Weight = 0.08  # further likeness needed per squared standard deviation
    nearby: Positive = 0.2  # heights: standard deviation of the place and height of a recovery
    wander: Weight = 0.5  # heights/s: how fast that of the place grows
    astride: Weight = 0.4  # share of a lost person's box in a new one, for that to count as near
    near: Weight = 1.5  # squared standard deviations: the most that it then counts


def presence(params: Params, table: TrackTable) -> Float[Array, " slots"]:
    """The chance that each person is where the tracker has them; 0 once they are lost."""
    sure = jnp.where(table.confirmed, 1.0, params.unsure)
    return table.alive * sure * jnp.maximum(1 - table.missed / params.lost, 0.0)


def confidence(params: Params, table: TrackTable) -> Float[Array, " slots"]:
    """That a person is in the box: below a half once they are lost."""
    odds = jnp.where(table.confirmed, jnp.maximum(table.score, params.confirm), table.score)
    person = jnp.where(table.named | table.onward, 1.0, jax.nn.sigmoid(odds))
    return table.alive * person * 0.5 ** (table.missed / params.lost)


def learn(
    params: Params, table: TrackTable, colours: signature.Signature, weight: Array, dt: Scalar
) -> TrackTable:
    """Take in each person's colours, as far as they have `weight`."""
    seconds = (weight * dt)[:, None, None]
    return table._replace(
        colours=table.colours * jnp.exp(-seconds / params.colour_memory) + seconds * colours
    )


def age(params: Params, table: TrackTable, seen: Array, visible: Array, dt: Scalar) -> TrackTable:
    """Let time pass, and remove whoever has left, was never a person or is forgotten."""
    exposed = jnp.where(visible < params.covered, params.hidden, 1.0)
    table = table._replace(
        age=table.age + dt,
        unseen=jnp.where(seen, 0.0, table.unseen + dt),
        missed=jnp.where(seen, 0.0, table.missed + dt * exposed),
        last_seen=jnp.where(seen[:, None], table.boxes, table.last_seen),
        gap=jnp.where(seen, 0, table.gap + 1),
    )
    overdue = (table.missed > params.flicker) | (
        (table.age > params.probation) & (table.score <= params.confirm)
    )
    left = (table.inside < params.leaving) & ~seen
    gone = (
        left | ((table.score < params.reject) & ~table.confirmed) | (table.unseen > params.forget)
    )
    return table.without((gone | (overdue & ~table.confirmed)) & ~table.named)


def confirm(params: Params, table: TrackTable, doubted: Bool[Array, " slots"]) -> TrackTable:
    """Confirm who has earned it: as someone lost, if one fits, or else as somebody new.

    In the boxes of the `doubted`, the network has just seen no whole person.
    """
    ready = table.alive & ~table.confirmed & (table.score > params.confirm)
    confirmed = partial(_confirmed, params, ready, doubted)
    return lax.cond(ready.any(), confirmed, lambda same: same, table)


def _confirmed(params: Params, ready: Array, doubted: Array, table: TrackTable) -> TrackTable:
    pairs = _recoveries(params, table, ready, doubted)
    found, recovered = rows(table, pairs.argmax(1)), pairs.any(1)
    found = found._replace(
        ids=table.ids,
        alias=found.ids,
        onward=table.onward,
        vouched=table.vouched | found.vouched,
        age=table.age,
        score=jnp.maximum(table.score, found.score),
        colours=table.colours + found.colours,
    )
    table = select(recovered, found, table)
    return table._replace(confirmed=table.confirmed | ready | recovered).without(pairs.any(0))


def _recoveries(
    params: Params, table: TrackTable, ready: Array, doubted: Array
) -> Bool[Array, "lost new"]:
    """Pairs of a lost and a new track that look alike, lie close and prefer each other."""
    before, now = to_bodies(table.last_seen), table.motion.body
    # They may have stopped where they were last seen, or walked on.
    course = (before[:, :2] + now[:, :2]) / 2
    spread = before[:, 2] * (params.nearby + params.wander * table.unseen)
    distance = ((now[:, :2] - course[:, None]) ** 2).sum(-1) / spread[:, None] ** 2
    distance += (jnp.log(now[:, 2] / before[:, 2:]) / params.nearby) ** 2
    # A box that has slipped off someone who leaps or bends is a poor guide to their size.
    astride = share_within(table.boxes[:, None], table.boxes) > params.astride
    distance = jnp.where(astride, jnp.minimum(distance, params.near), distance)
    merit = signature.likeness(table.colours, table.colours) - params.distance * distance
    lost = (table.gap > 0)[:, None] | (doubted[:, None] & astride)
    possible = (table.confirmed & ~table.named)[:, None] & lost & ready
    possible &= table.unseen[:, None] > table.age - params.flicker
    merit = jnp.where(possible & (merit > params.likeness), merit, 0.0)
    return (merit > 0) & (merit == merit.max(0)) & (merit == merit.max(1, keepdims=True))
