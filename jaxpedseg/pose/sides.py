"""Which leg is the left one.

The near foot is lower in the image, and from most angles the two steps look unequal. So a pose and
its twin, half a stride on, fit a little differently. Summed over time, that tells them apart.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Point, Scalar
from jaxpedseg.parameters import Positive, Weight
from jaxpedseg.pose.dynamics import Stride


class Sides(NamedTuple):
    rate: Weight = 60.0  # per second: the weight of the difference between the two fits
    fastest: Weight = 10.0  # log odds a second: slow enough that one step cannot decide
    fresh: Weight = 3.0  # log odds added after an exchange, so that it is not undone at once
    margin: Weight = 1.0  # log odds against the names before they are exchanged
    limit: Positive = 8.0  # log odds; so that a slip of half a stride can still be mended
    least_speed: Weight = 0.08  # body heights a second, below which travel tells no heading


class Naming(NamedTuple):
    odds: Float[Array, ""]
    """The log odds that left and right have their true names."""
    exchanged: Bool[Array, ""]
    """Toggles whenever they trade names."""


def twin(params: Sides, stride: Stride, velocity: Point) -> Stride:
    """The other naming. A tracked heading bends to suit its naming, so this takes the travel's."""
    across = velocity[0] + params.least_speed * jnp.cos(stride.heading)
    near = velocity[1] + params.least_speed * jnp.sin(stride.heading)
    return stride._replace(phase=stride.phase + 0.5, heading=jnp.arctan2(near, across))


def reconsidered(
    params: Sides, naming: Naming, advantage: Scalar, dt: Scalar, given: Scalar = 0.0
) -> Naming:
    """Add a frame in which the pose fitted better than its twin by `advantage` nats.

    `given` is the log odds from joints that were named outside, which overrule the image.
    """
    gain = dt * params.fastest * jnp.tanh(params.rate * advantage / params.fastest)
    odds = jnp.minimum(naming.odds + gain, params.limit)
    odds = jnp.where(jnp.abs(given) > params.margin, jnp.sign(given) * params.limit, odds)
    wrong = odds < -params.margin
    return Naming(jnp.where(wrong, params.fresh - odds, odds), naming.exchanged ^ wrong)
