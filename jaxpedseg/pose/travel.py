"""A person's velocity over the ground, from how their feet move across the scenery."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxpedseg.arrays import Box, Point, Scalar
from jaxpedseg.parameters import Positive


class Odometry(NamedTuple):
    """The camera is a typical one. Errors in it bend the heading, and mostly keep its quadrant."""

    tilt: Positive = 0.27  # radians; see `Pose.tilt`
    focal_length: Positive = 1.2  # in lengths of the frame's longer side
    across_memory: Positive = 0.067  # s over which the velocity across the view is averaged
    depth_memory: Positive = 0.097  # s: the same towards the camera


class Travel(NamedTuple):
    """Two exponential averages in a row, which cancel the sway of each step better than one."""

    sums: Float[Array, "2 2"]
    shares: Float[Array, "2 2"]
    """How much of each average has been observed, so that a new one is not biased to zero."""

    @staticmethod
    def unknown() -> "Travel":
        return Travel(jnp.zeros((2, 2)), jnp.zeros((2, 2)))

    def moved(
        self,
        params: Odometry,
        before: Box,
        now: Box,
        frame_size: Point,
        ground_shift: Point,
        dt: Scalar,
    ) -> "Travel":
        """After the person's box has gone from `before` to `now` in `dt` seconds."""
        feet_before, feet = (box[:2] + box[2:] * jnp.array([0.5, 1.0]) for box in (before, now))
        across, down = (feet - feet_before - ground_shift) / (now[3] * jnp.maximum(dt, 1e-4))
        # Walking straight across the picture leads away from the camera, once past the middle.
        bearing = (feet[0] - frame_size[0] / 2) / (params.focal_length * frame_size.max())
        velocity = jnp.stack([across, down / params.tilt - across * bearing])
        rate = -jnp.expm1(-dt / jnp.stack([params.across_memory, params.depth_memory]))

        def averaged(stages: Array, sample: Scalar) -> Array:
            first = stages[0] + rate * (sample - stages[0])
            return jnp.stack([first, stages[1] + rate * (first - stages[1])])

        return Travel(averaged(self.sums, velocity), averaged(self.shares, 1.0))

    def velocity(self) -> Point:
        """Across the line of sight and towards the camera, in body heights a second."""
        return self.sums[1] / (self.shares[1] + 1e-4)

    def known(self) -> Float[Array, ""]:
        """From 0 for someone new to 1 once `velocity` rests on enough frames."""
        return jnp.sqrt(self.shares[0, 0] + 1e-8)
