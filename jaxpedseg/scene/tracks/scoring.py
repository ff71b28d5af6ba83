"""A track's belief: the running mean of each frame's log-odds that it is a person of its own."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool

from jaxpedseg.arrays import Scalar
from jaxpedseg.scene.tracks.fitting import Fit
from jaxpedseg.scene.tracks.measurement import Measurements
from jaxpedseg.scene.tracks.roster import Roster


class Params(NamedTuple):
    """The first five start from a logistic regression on labelled clips."""

    offset: Scalar = -2.6
    network: Scalar = 0.75  # per unit of the network's log-odds of a whole person
    detector: Scalar = 1.0  # per unit of the detector's score
    foreground: Scalar = 2.0  # per unit of the mask's share of foreground
    vagueness: Scalar = 1.35  # taken per unit of `Measurements.vagueness`
    given: Scalar = 2.5  # per unit of the score of boxes from outside
    doubt: Scalar = 1.15  # taken from that, to give the least belief in someone with such a box
    double: Scalar = 6.0  # taken for showing another track's person
    hidden: Scalar = 4.0  # taken from someone new, per unit of their figure that others cover
    first: Scalar = 0.25  # the share of its log-odds that a track's first frame earns
    memory: Scalar = 0.25  # s
    loyalty: Scalar = 1.0  # s: the memory of someone confirmed


def updated(
    params: Params,
    roster: Roster,
    measured: Measurements,
    own: Bool[Array, " slots"],
    fits: Fit,
    born: Bool[Array, " slots"],
    dt: Scalar,
) -> Roster:
    """Weigh this frame. Of someone confirmed it counts only as far as they are in plain view."""
    odds = params.offset + params.network * measured.score - params.vagueness * measured.vagueness
    odds += jnp.where(roster.vouched, params.given, params.detector) * roster.detected
    odds += params.foreground * measured.foreground - params.double * ~own
    odds -= params.hidden * ~roster.confirmed * (1 - fits.visible)
    memory = jnp.where(roster.confirmed, params.loyalty, params.memory)
    rate = jnp.where(roster.confirmed, fits.plain * own, 1.0) * -jnp.expm1(-dt / memory)
    # In a time lapse, no second frame comes soon enough to wait for.
    first = jnp.where(dt > params.loyalty, 1.0, params.first)
    rate = jnp.where(born, first, rate * measured.looked)
    least = jnp.where(roster.row >= 0, params.given * roster.detected - params.doubt, -jnp.inf)
    return roster._replace(belief=jnp.maximum(roster.belief + rate * (odds - roster.belief), least))
