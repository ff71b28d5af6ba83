"""Conversions from sRGB."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.image.checks import expect_float, expect_shape

_LUMA = (0.299, 0.587, 0.114)
_XYZ_FROM_RGB = (
    (0.412453, 0.357580, 0.180423),
    (0.212671, 0.715160, 0.072169),
    (0.019334, 0.119193, 0.950227),
)


def to_grey(rgb: Float[Array, "*shape 3"]) -> Float[Array, "*shape"]:
    """Luma (ITU-R BT.601), in the units of the input."""
    expect_shape("rgb", rgb, ("...", 3))
    return _mix(_LUMA, [rgb[..., channel] for channel in range(3)])


def rgb_to_lab(rgb: Float[Array, "*shape 3"]) -> Float[Array, "*shape 3"]:
    """CIE L*a*b* (D65 white, L from 0 to 100) of sRGB colours in [0, 1]."""
    expect_shape("rgb", rgb, ("...", 3))
    expect_float("rgb", rgb)
    # Without the barriers XLA:CPU evaluates both curves again for each output channel.
    linear = lax.optimization_barrier(_linearise(rgb))
    channels = [linear[..., channel] for channel in range(3)]
    xyz = [_compress(_mix(row, channels) / sum(row)) for row in _XYZ_FROM_RGB]
    x, y, z = lax.optimization_barrier(xyz)
    return jnp.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def _mix(weights: Sequence[float], channels: Sequence[Array]) -> Array:
    return weights[0] * channels[0] + weights[1] * channels[1] + weights[2] * channels[2]


def _linearise(value: Array) -> Array:
    knee = 0.04045
    curve = _power((jnp.maximum(value, knee) + 0.055) / 1.055, 2.4)
    return jnp.where(value > knee, curve, value / 12.92)


def _compress(value: Array) -> Array:
    knee = (6 / 29) ** 3
    curve = _power(jnp.maximum(value, knee), 1 / 3)
    return jnp.where(value > knee, curve, value * (841 / 108) + 4 / 29)


def _power(base: Array, exponent: float) -> Array:
    # XLA:CPU vectorises exp and log, but calls the C library once per element for pow and cbrt.
    return jnp.exp(exponent * jnp.log(base))
