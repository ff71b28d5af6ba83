"""How much each frame adds to the log-odds that a track is a person, and a person of its own."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.scene.tracks import figure
from jaxpedseg.scene.tracks.boxes import reach, share_within, to_boxes
from jaxpedseg.scene.tracks.fitting import Fit
from jaxpedseg.scene.tracks.ground import Line
from jaxpedseg.scene.tracks.roster import Roster
from jaxpedseg.scene.tracks.traits import Traits


class Params(NamedTuple):
    """In log-odds a second, unless another unit is given."""

    traits: Traits = Traits(
        head=24.0,
        trunk=40.0,
        legs=24.0,
        flanks=-32.0,
        shoulders=-24.0,
        above=-16.0,
        below=-8.0,
        upright=80.0,
        outline=48.0,
    )
    enough: Traits = Traits(0.6, 0.75, 0.45, 1.0, 1.0, 1.0, 1.0, 0.6, 0.7)
    """The share beyond which each trait makes no difference."""
    offset: Scalar = -112.0
    odd: Scalar = 6.0  # per unit of `Line.oddness`
    familiar: Scalar = 10.0  # for having just the height of the people seen before
    fastest: Scalar = 24.0  # the most that is gained or lost
    loyalty: Scalar = 0.2  # share of that which someone confirmed can lose
    headless: Scalar = 0.4  # heights above the top of the frame, from which nothing is gained
    nested: Scalar = 6.0  # lost by someone confirmed who stays inside others' boxes
    scrap: Scalar = 10.0  # and by someone who is not confirmed
    seniority: Scalar = 0.03  # e-folds of height that a second of age is worth among nested boxes
    credible: Scalar = 0.7  # log-odds from which a track accounts for its foreground


def credible(params: Params, roster: Roster) -> Bool[Array, " slots"]:
    """Who may account for foreground. Others could tile a car, each vouching for the next."""
    return roster.confirmed | (roster.belief > params.credible)


def rate(
    params: Params, roster: Roster, fits: Fit, seen: Array, line: Line, heed: Array
) -> Float[Array, " slots"]:
    """The log-odds a second that each fitted track gains; its looks count by `heed`."""
    bodies = roster.motion.body
    traits = zip(params.traits, params.enough, fits.traits, strict=True)
    human = params.offset + sum(weight * jnp.minimum(most, share) for weight, most, share in traits)
    human += params.familiar * line.familiarity(bodies) - params.odd * line.oddness(bodies)
    # Legs alone look like any post or car, so the gain fades as the top of the frame cuts in.
    shown = jnp.clip((bodies[:, 1] / bodies[:, 2] - 0.5) / params.headless + 1, 0.0, 1.0)
    human *= jnp.where(human > 0, shown**2, 1.0)
    worst = -params.fastest * jnp.where(roster.confirmed, params.loyalty, 1.0)
    human = jnp.clip(human, worst, params.fastest) * fits.plain * heed
    nested = _nested(params, roster, seen)
    return (1 - nested) * human - nested * jnp.where(roster.confirmed, params.nested, params.scrap)


def _nested(params: Params, roster: Roster, seen: Array) -> Float[Array, " slots"]:
    """1 for a body inside those of its seniors, where a double or a limb would be."""
    bodies = roster.motion.body
    rank = jnp.log(bodies[:, 2]) + params.seniority * jnp.minimum(roster.age, 20.0)
    rank += 100.0 * roster.confirmed
    within = share_within(to_boxes(bodies, figure.ASPECT), to_boxes(bodies, 0.45)[:, None])
    limb = share_within(to_boxes(bodies, figure.ASPECT), reach(bodies)[:, None])
    within = jnp.where(bodies[:, 2:] > figure.LIMB * bodies[:, 2], limb, within)
    covered = (within * (seen[:, None] & (rank[:, None] > rank))).sum(0)
    return jnp.clip((covered - 0.5) / 0.3, 0.0, 1.0)
