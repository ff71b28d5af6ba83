"""Conversions from sRGB, and colours' bins."""

from collections.abc import Iterable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import barrier
from jaxpedseg.image.checks import expect_float, expect_shape
from jaxpedseg.image.planes import from_planes, to_planes

LUMA = np.array([0.299, 0.587, 0.114])
_XYZ_FROM_RGB = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_LAB_FROM_XYZ = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])


def to_grey(rgb: Float[Array, "*shape 3"]) -> Float[Array, "*shape"]:
    """Luma (ITU-R BT.601), in the units of the input."""
    expect_shape("rgb", rgb, ("...", 3))
    return mix(LUMA, to_planes(rgb))


def rgb_to_lab(rgb: Float[Array, "*shape 3"]) -> Float[Array, "*shape 3"]:
    """CIE L*a*b* (D65 white, L from 0 to 100) of sRGB colours in [0, 1]."""
    expect_shape("rgb", rgb, ("...", 3))
    expect_float("rgb", rgb)
    # Without the barriers XLA:CPU evaluates both curves again for each output channel.
    linear = barrier(_linearise(to_planes(rgb)))
    xyz = mix(_XYZ_FROM_RGB / _XYZ_FROM_RGB.sum(1, keepdims=True), linear)
    return from_planes(mix(_LAB_FROM_XYZ, barrier(_compress(xyz))))


def quantise(planes: Iterable[Array], edges: Iterable[Sequence[float]]) -> Int[Array, "*shape"]:
    """Each pixel's cell in a grid that has these rising edges along each plane's axis."""
    index: Any = 0
    for plane, cuts in zip(planes, edges, strict=True):
        index = index * (len(cuts) + 1) + sum((plane > cut).astype(np.int32) for cut in cuts)
    return barrier(index)


def mix(matrix: np.ndarray, planes: Float[Array, "3 *shape"]) -> Array:
    """The matrix times each pixel, as sums that fuse with the work on either side."""
    weights = matrix.T.reshape(*matrix.T.shape, *[1] * (planes.ndim - 1)).astype(np.float32)
    return weights[0] * planes[0] + weights[1] * planes[1] + weights[2] * planes[2]


def _linearise(value: Array) -> Array:
    knee = 0.04045
    base = (value + 0.055) / 1.055
    curve = base**2 * _power(base, 0.4, least=(knee + 0.055) / 1.055)
    return jnp.where(value > knee, curve, value / 12.92)


def _compress(value: Array) -> Array:
    """CIE's curve, less its value at black."""
    knee = (6 / 29) ** 3
    return jnp.where(value > knee, _power(value, 1 / 3, least=knee) - 4 / 29, value * (841 / 108))


def _power(base: Array, exponent: float, *, least: float) -> Array:
    """For a base from `least` to 1: a polynomial in its fourth root, within 1e-5.

    XLA:CPU takes three times as long over exp and log, and does not vectorise pow at all.
    """
    series = np.polynomial.Chebyshev.interpolate(lambda x: x ** (4 * exponent), 5, (least**0.25, 1))
    total, *terms = series.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist()
    root = jnp.sqrt(jnp.sqrt(jnp.where(base > least, base, least)))
    for term in terms:
        total = total * root + term
    return total
