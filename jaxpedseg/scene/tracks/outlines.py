"""Masks correct the boxes that they came from. The average figure knows no stride or stoop."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.scene.tracks import kalman
from jaxpedseg.scene.tracks.boxes import Boxes, to_bodies
from jaxpedseg.scene.tracks.roster import Roster, select


class Params(NamedTuple):
    fixed: Scalar = 10.0  # heights: error of the box about a mask, under a fixed camera
    moving: Scalar = 0.02  # and under a moving one, where the figure has less to go by
    across: Scalar = 1.0  # factor on those for x: limbs swing, and the trunk does not
    hidden: Scalar = 4.0  # the power of the visible share by which they are divided
    width_rate: Scalar = 0.7  # share of a mask's width that a track adopts under a moving camera
    widest: Scalar = 1.5  # heights
    least_visible: Scalar = 0.5


def observe(
    params: Params, roster: Roster, extents: Boxes, visible: Float[Array, " slots"], trust: Scalar
) -> Roster:
    """Take the box about each person's mask as a measurement, unless theirs was given."""
    bodies = to_bodies(extents)
    # The figure fails on someone who has never moved, as it does under a moving camera.
    trust *= ~roster.onward | (roster.gap == 0)
    whole = jnp.clip(visible * roster.inside, 0.01, 1.0)
    error = params.moving * (params.fixed / params.moving) ** trust / whole**params.hidden
    errors = jnp.outer(jnp.minimum(error, 100) * bodies[:, 2], jnp.array([params.across, 1, 1.4]))
    aspect = jnp.minimum(extents[:, 2] / bodies[:, 2], params.widest)
    corrected = roster._replace(
        motion=jax.vmap(kalman.observe)(roster.motion, bodies, errors),
        aspect=roster.aspect + params.width_rate * (1 - trust) * (aspect - roster.aspect),
    )
    usable = (
        roster.confirmed & ~roster.named & (visible > params.least_visible) & (extents[:, 3] > 0)
    )
    roster = select(usable, corrected, roster)
    # A mask can linger on scenery, so it keeps alive only those known to be people.
    zero = jnp.zeros_like(roster.unseen)
    sighted = roster._replace(unseen=zero, missed=zero, gap=0 * roster.gap, last_seen=roster.boxes)
    return select(usable & roster.onward, sighted, roster)
