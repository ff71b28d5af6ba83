"""Where the camera has been pointing, and so how far the model can be trusted."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Point, Scalar
from jaxpedseg.background.camera import Registration
from jaxpedseg.background.settings import Params


class CameraMotion(NamedTuple):
    """The camera's recent history."""

    aim: Point
    """The view's offset with the shake averaged out, in working pixels."""
    drift: Point
    """How fast the aim moves, in pixels a second."""
    lost: Float[Array, ""]
    """Seconds for which the frames have not shown the scenery that the camera was aimed at."""
    calm: Float[Array, ""]
    """Seconds since the camera last left the scenery behind."""


def at_rest(params: Params) -> CameraMotion:
    """A camera that has never moved."""
    still = jnp.zeros(2, jnp.float32)
    return CameraMotion(
        still, jnp.zeros_like(still), jnp.float32(0), jnp.float32(2 * params.calm_seconds)
    )


def follow(
    params: Params, motion: CameraMotion, frame: Registration, reach: int, dt: Scalar
) -> tuple[CameraMotion, Bool[Array, ""]]:
    """Add a frame, and say whether the camera has left its aim: by over `reach`, or altogether.

    One jolt, or someone right before the lens, must not cost a settled camera its model. A camera
    that is on the move needs a new one at once, to measure its shift against.
    """
    share, lead = -jnp.expm1(-dt / params.aim_seconds), frame.view.offset - motion.aim
    lost = (frame.lost | (jnp.abs(lead).max() > reach)) & ~frame.blank_picture
    pace = jnp.where(frame.blank_frame, params.lost_seconds / params.exposure_blank_seconds, 1)
    seconds = jnp.where(lost, motion.lost + pace * dt, 0)
    left = seconds > jnp.where(motion.calm < params.calm_seconds, 0, params.lost_seconds)
    return CameraMotion(
        aim=motion.aim + jnp.where(left, 1, share) * lead,
        drift=motion.drift + share * (lead / params.aim_seconds - motion.drift),
        lost=jnp.where(left, 0, seconds),
        calm=jnp.where(left, 0, motion.calm + dt),
    ), left


def trust(params: Params, motion: CameraMotion, width: int) -> Float[Array, ""]:
    """1 if the camera has kept to the scenery for a while, and is not panning."""
    settled = 2 * motion.calm / params.calm_seconds - 2
    steady = 2 - jnp.abs(motion.drift).max() / (params.pan_speed * width)
    present = 2 - 2 * motion.lost / params.lost_seconds
    return jnp.clip(jnp.minimum(jnp.minimum(settled, steady), present), 0, 1)
