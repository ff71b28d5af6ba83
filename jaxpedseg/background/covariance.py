"""The directions in colour space in which each patch of scenery varies.

Ripples run from the water's colour to the sky's, and leaves from green to what is behind them.
Along that line a patch forgives much, and across it little.
"""

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane
from jaxpedseg.background.colours import Colours

Covariance = Float[Array, "6 rows columns"]
"""The variances of Y, Cb and Cr, and then the covariances of Y and Cb, Y and Cr, and Cb and Cr."""

SHRINKAGE = 0.95
"""Of the covariances, so that the matrix can be inverted in float32 however few samples made it."""


def diagonal(variance: Colours) -> Covariance:
    """Of channels that vary each by itself."""
    return jnp.concatenate([variance, jnp.zeros_like(variance)])


def outer(residual: Colours) -> Covariance:
    """Of one sample."""
    y, b, r = residual
    return jnp.stack([y * y, b * b, r * r, y * b, y * r, b * r])


def mahalanobis(residual: Colours, covariance: Covariance, floor: Array) -> Plane:
    """The squared distance, with the variances `floor` added; by cofactors, which vectorise."""
    y, b, r = residual
    yy, bb, rr = (covariance[c] + floor[c] for c in range(3))
    yb, yr, br = (SHRINKAGE * covariance[c] for c in range(3, 6))
    first, second, third = bb * rr - br**2, yr * br - yb * rr, yb * br - yr * bb
    form = (
        y * (y * first + 2 * (b * second + r * third))
        + b * (b * (yy * rr - yr**2) + 2 * r * (yb * yr - yy * br))
        + r**2 * (yy * bb - yb**2)
    )
    return jnp.maximum(form, 0) / (yy * first + yb * second + yr * third)
