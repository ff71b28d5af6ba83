"""A track's score: the running mean of each frame's log-odds that it is a person of its own."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.parameters import Positive, Share, Signed, Weight
from jaxpedseg.scene.tracks.fitting import Fit
from jaxpedseg.scene.tracks.measurement import Measurements
from jaxpedseg.scene.tracks.table import TrackTable

UNMOVED = 0.1  # a mask with less foreground is part of the scenery


class Params(NamedTuple):
    """The first six start from logistic regressions on the training photos and on clips."""

    offset: Signed = -2.6  # log odds
    network: Weight = 0.75  # per unit of the network's log odds of a whole person
    detector: Weight = 6.0  # per unit of the detector's score
    usual: Weight = 0.3  # above this
    foreground: Weight = 2.5  # per unit of the mask's share of foreground
    vagueness: Weight = 1.35  # taken per unit of `Measurements.vagueness`
    given: Weight = 2.5  # per unit of the score of boxes from outside
    least_given: Weight = 1.65  # log odds below that: the least score with such a box
    double: Weight = 6.0  # log odds taken for showing another track's person
    hidden: Weight = 4.0  # log odds taken from someone new whom others cover wholly
    scenery: Weight = 1.5  # log odds taken from someone new who has long been background
    settling: Positive = 4.0  # s into a shot, by which that is taken in full
    first: Share = 0.25  # share of its log odds that a track's first frame earns
    memory: Positive = 0.25  # s: of the score
    loyalty: Positive = 1.0  # s: the same for someone confirmed


def log_odds(
    params: Params, table: TrackTable, measured: Measurements, settled: Scalar
) -> Float[Array, " slots"]:
    """That this frame shows a person. The background model has been trusted for `settled` s."""
    odds = params.offset + params.network * measured.score - params.vagueness * measured.vagueness
    # The detector misses many small people, so it counts for less where the foreground has them.
    detected = params.detector * (table.detected - params.usual) * (1 - measured.foreground)
    odds += jnp.where(table.vouched, params.given * table.detected, detected)
    # Whoever had stood there from the start would have been found by an earlier search.
    unmoved = ~table.confirmed * ~table.vouched * (measured.foreground < UNMOVED)
    odds -= params.scenery * unmoved * jnp.minimum(settled / params.settling, 1)
    return odds + params.foreground * measured.foreground


def updated(
    params: Params,
    table: TrackTable,
    odds: Float[Array, " slots"],
    measured: Measurements,
    own: Bool[Array, " slots"],
    fits: Fit,
    born: Bool[Array, " slots"],
    dt: Scalar,
) -> TrackTable:
    """Add this frame. Of someone confirmed it counts only as far as they are in plain view."""
    odds -= params.double * ~own + params.hidden * ~table.confirmed * (1 - fits.visible)
    memory = jnp.where(table.confirmed, params.loyalty, params.memory)
    rate = jnp.where(table.confirmed, fits.plain * own, 1.0) * -jnp.expm1(-dt / memory)
    # In a time lapse, no second frame comes soon enough to wait for.
    first = jnp.where(dt > params.loyalty, 1.0, params.first)
    rate = jnp.where(born, first, rate * measured.looked)
    least = jnp.where(table.row >= 0, params.given * table.detected - params.least_given, -jnp.inf)
    return table._replace(score=jnp.maximum(table.score + rate * (odds - table.score), least))
