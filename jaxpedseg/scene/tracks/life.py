"""A track's life: it learns its person's looks, is confirmed, gets lost, is recovered or dies."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.scene.tracks import signature
from jaxpedseg.scene.tracks.boxes import to_bodies
from jaxpedseg.scene.tracks.roster import Roster, rows, select


class Params(NamedTuple):
    support: Scalar = 0.25  # the least `Fit.support` of someone who is seen
    colour_memory: Scalar = 8.0  # s

    confirm: Scalar = 2.0  # log-odds
    reject: Scalar = -1.0  # log-odds
    probation: Scalar = 1.5  # s: the longest wait for enough belief
    flicker: Scalar = 0.25  # s missed, after which someone not yet confirmed is dropped

    lost: Scalar = 1.0  # s missed, after which a person is no longer followed
    covered: Scalar = 0.6  # the visible share below which someone else hides a person
    hidden: Scalar = 0.2  # the rate at which time behind someone else counts as missed
    forget: Scalar = 5.0  # s: how long someone unseen keeps their id
    leaving: Scalar = 0.15  # share of the body in the frame, below which they have left
    unsure: Scalar = 0.7  # presence of someone not yet confirmed

    likeness: Scalar = 0.6  # the least likeness of colours for a recovery on the spot
    distance: Scalar = 0.08  # further likeness needed per squared standard deviation
    nearby: Scalar = 0.2  # heights: standard deviation of the place and height of a recovery
    wander: Scalar = 0.5  # heights/s: how fast that of the place grows


def presence(params: Params, roster: Roster) -> Float[Array, " slots"]:
    """The chance that each person is where the tracker has them; 0 once they are lost."""
    sure = jnp.where(roster.confirmed, 1.0, params.unsure)
    return roster.alive * sure * jnp.maximum(1 - roster.missed / params.lost, 0.0)


def confidence(params: Params, roster: Roster) -> Float[Array, " slots"]:
    """That a person is in the box: below a half once they are lost."""
    odds = jnp.where(roster.confirmed, jnp.maximum(roster.belief, params.confirm), roster.belief)
    person = jnp.where(roster.named | roster.onward, 1.0, jax.nn.sigmoid(odds))
    return roster.alive * person * 0.5 ** (roster.missed / params.lost)


def learn(
    params: Params, roster: Roster, colours: signature.Signature, weight: Array, dt: Scalar
) -> Roster:
    """Take in each person's colours, as far as they have `weight`."""
    seconds = (weight * dt)[:, None, None]
    return roster._replace(
        colours=roster.colours * jnp.exp(-seconds / params.colour_memory) + seconds * colours
    )


def age(params: Params, roster: Roster, seen: Array, visible: Array, dt: Scalar) -> Roster:
    """Let time pass, and remove whoever has left, was never a person or is forgotten."""
    exposed = jnp.where(visible < params.covered, params.hidden, 1.0)
    roster = roster._replace(
        age=roster.age + dt,
        unseen=jnp.where(seen, 0.0, roster.unseen + dt),
        missed=jnp.where(seen, 0.0, roster.missed + dt * exposed),
        last_seen=jnp.where(seen[:, None], roster.boxes, roster.last_seen),
        gap=jnp.where(seen, 0, roster.gap + 1),
    )
    overdue = (roster.missed > params.flicker) | (
        (roster.age > params.probation) & (roster.belief <= params.confirm)
    )
    left = (roster.inside < params.leaving) & ~seen
    gone = (
        left
        | ((roster.belief < params.reject) & ~roster.confirmed)
        | (roster.unseen > params.forget)
    )
    return roster.without((gone | (overdue & ~roster.confirmed)) & ~roster.named)


def confirm(params: Params, roster: Roster) -> Roster:
    """Confirm who has earned it: as someone lost, if one fits, or else as somebody new."""
    ready = roster.alive & ~roster.confirmed & (roster.belief > params.confirm)
    pairs = _recoveries(params, roster, ready)
    found, recovered = rows(roster, pairs.argmax(1)), pairs.any(1)
    found = found._replace(
        ids=roster.ids,
        onward=roster.onward,
        vouched=roster.vouched | found.vouched,
        age=roster.age,
        belief=jnp.maximum(roster.belief, found.belief),
        colours=roster.colours + found.colours,
    )
    roster = select(recovered, found, roster)
    return roster._replace(confirmed=roster.confirmed | ready | recovered).without(pairs.any(0))


def _recoveries(params: Params, roster: Roster, ready: Array) -> Bool[Array, "lost new"]:
    """Pairs of a lost and a new track that look alike, lie close and prefer each other."""
    before, now = to_bodies(roster.last_seen), roster.motion.body
    # They may have stopped where they were last seen, or walked on.
    course = (before[:, :2] + now[:, :2]) / 2
    spread = before[:, 2] * (params.nearby + params.wander * roster.unseen)
    distance = ((now[:, :2] - course[:, None]) ** 2).sum(-1) / spread[:, None] ** 2
    distance += (jnp.log(now[:, 2] / before[:, 2:]) / params.nearby) ** 2
    merit = signature.likeness(roster.colours, roster.colours) - params.distance * distance
    absent = roster.confirmed & ~roster.named & (roster.gap > 0)
    possible = absent[:, None] & ready & (roster.unseen[:, None] > roster.age - params.flicker)
    merit = jnp.where(possible & (merit > params.likeness), merit, 0.0)
    return (merit > 0) & (merit == merit.max(0)) & (merit == merit.max(1, keepdims=True))
