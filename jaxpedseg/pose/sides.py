"""Which leg is the left one.

The network sees which limb covers which, and the near foot is a little lower in the image. One
frame tells little, so the evidence is summed over time.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Point, Scalar
from jaxpedseg.parameters import Positive, Weight
from jaxpedseg.pose.dynamics import Stride

_GIVEN = 1.0  # log odds from given joints that settle the matter
_SUREST, _TEMPERED = 0.48, 0.2  # set on rendered walkers and labelled clips


class Sides(NamedTuple):
    network: Weight = 5.0  # per second: the weight of the heatmaps' log likelihood ratio
    near_foot: Weight = 1.5  # per second: and that of how much lower the near foot is
    fastest: Positive = 5.0  # log odds a second: slow enough that one step cannot decide
    fresh: Weight = 0.5  # log odds added after an exchange, so that it is not undone at once
    margin: Weight = 2.5  # log odds against the names before they are exchanged
    limit: Positive = 4.0  # log odds; so that a slip of half a stride can still be mended
    least_speed: Weight = 0.08  # body heights a second, below which travel tells no heading


class Naming(NamedTuple):
    odds: Float[Array, ""]
    """The log odds that left and right have their true names."""
    exchanged: Bool[Array, ""]
    """Toggles whenever they trade names."""


def evidence(params: Sides, heard: Array, near_foot: Scalar, dt: Scalar) -> Array:
    """What a frame adds to the log odds. Frames that are close in time err together."""
    return (
        dt
        * params.fastest
        * jnp.tanh((params.network * heard + params.near_foot * near_foot) / params.fastest)
    )


def confidence(odds: Array) -> Array:
    """How often a naming with these log odds proves right: less than they say, as frames err alike.

    It takes JAX's arrays or NumPy's.
    """
    return 0.5 + _SUREST * odds.__array_namespace__().tanh(_TEMPERED * abs(odds))


def heading_of_travel(params: Sides, stride: Stride, velocity: Point) -> Float[Array, ""]:
    """For a new naming to start from, since a tracked heading bends to suit the old one."""
    across = velocity[0] + params.least_speed * jnp.cos(stride.heading)
    near = velocity[1] + params.least_speed * jnp.sin(stride.heading)
    return jnp.arctan2(near, across)


def reconsidered(params: Sides, naming: Naming, gain: Scalar, given: Scalar = 0.0) -> Naming:
    """Add a frame's `evidence`.

    `given` is the log odds from joints that were named outside, which overrule the image.
    """
    odds = jnp.minimum(naming.odds + gain, params.limit)
    odds = jnp.where(
        jnp.abs(given) > _GIVEN, jnp.sign(given) * (params.limit + params.margin), odds
    )
    wrong = odds < -params.margin
    return Naming(jnp.where(wrong, params.fresh - odds, odds), naming.exchanged ^ wrong)
