"""Proposals in which the network saw nobody. Under a fixed camera, they would keep coming back."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Scalar, box_overlap
from jaxpedseg.parameters import Weight
from jaxpedseg.scene.tracks.measurement import Measurements
from jaxpedseg.scene.tracks.scoring import UNMOVED
from jaxpedseg.scene.tracks.table import Newcomers, TrackTable, rows

COUNT = 48


class Params(NamedTuple):
    same: Weight = 0.55  # overlap from which a proposal is one that was refused
    scenery: Weight = 10.0  # s for which the detector's box on the scenery stays refused
    foreground: Weight = 0.2  # s: the same for anything else, which may be someone coming into view


class Refusals(NamedTuple):
    boxes: Float[Array, "rows 4"]
    scenery: Bool[Array, " rows"]
    seconds: Float[Array, " rows"]
    """For how much longer each holds."""


def init() -> Refusals:
    return Refusals(jnp.ones((COUNT, 4)), jnp.zeros(COUNT, bool), jnp.zeros(COUNT))


def aged(refusals: Refusals, dt: Scalar, same_view: Bool[Array, ""]) -> Refusals:
    seconds = jnp.maximum(refusals.seconds - dt, 0)
    return refusals._replace(seconds=seconds * (same_view | ~refusals.scenery))


def sifted(params: Params, refusals: Refusals, offers: Newcomers, scenery: bool) -> Newcomers:
    """Without those that were refused. Only the detector's can be `scenery`."""
    holds = (refusals.seconds > 0) & (refusals.scenery == scenery)
    again = holds & (box_overlap(offers.boxes[:, None], refusals.boxes) > params.same)
    return offers._replace(ids=offers.ids * ~again.any(1))


def added(
    params: Params,
    refusals: Refusals,
    table: TrackTable,
    boxes: Float[Array, "slots 4"],
    born: Bool[Array, " slots"],
    measured: Measurements,
) -> Refusals:
    """With those that were dropped at first sight. The ones that hold longest are kept."""
    scenery = (table.detected > 0) & (measured.foreground < UNMOVED)
    dropped = born & ~table.alive & (measured.score < 0)
    new = boxes, scenery, dropped * jnp.where(scenery, params.scenery, params.foreground)
    both = Refusals(*map(jnp.concatenate, zip(refusals, new, strict=True)))
    return rows(both, lax.top_k(both.seconds, COUNT)[1])
