"""Oriented edges in the manner of Pb (Martin, Fowlkes and Malik 2004), with no training.

A disc around each pixel is cut in half at several angles. An edge runs along the cut where the
halves differ in their histograms of brightness, colour or texture.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Image, Plane, Scalar, barrier
from jaxpedseg.image.checks import expect_shape
from jaxpedseg.image.colour import rgb_to_lab
from jaxpedseg.parameters import Weight

ORIENTATIONS = 8
"""Plane `k` of an edge map holds the edges whose normal is at k π / 8 from x towards y."""

_BINS = 6
_CHROMA_RANGE = 40.0  # Lab units; clothes and streets seldom go beyond it
_TINY = 1e-4


class EdgeParams(NamedTuple):
    """How much each kind of difference counts."""

    brightness: Weight = 2.0
    colour: Weight = 3.0
    texture: Weight = 0.3
    flatness: Weight = 4.0  # Lab units a pixel, below which a surface has no texture


def oriented_edges(
    image: Image, params: EdgeParams, *, radius: int = 3
) -> Float[Array, "orientations height width"]:
    """The strength, from 0 to 1, of an edge at each orientation and pixel of a float RGB image.

    It stands in for Li's Pb. The two halves of a disc about the pixel have histograms g and h of
    brightness, colour and texture, which differ by

        χ² = ½ Σ (g - h)² / (g + h)

    >>> image = jnp.zeros((12, 24, 3)).at[:, 12:].set(1)
    >>> strength = jax.jit(oriented_edges)(image, EdgeParams()).max(0)[6]
    >>> int(strength.argmax()) in (11, 12)
    True
    """
    expect_shape("image", image, ("height", "width", 3))
    lightness, a, b = jnp.moveaxis(rgb_to_lab(image), -1, 0)
    shares = jnp.stack([lightness / 100, *((c / _CHROMA_RANGE + 1) / 2 for c in (a, b))])
    histograms = jnp.concatenate([_bins(shares), _textons(lightness, params.flatness)[None]])
    # The χ² distance, ½ Σ (g - h)² / (g + h), needs only the halves' sum and their difference.
    filtered = _half_discs(histograms.reshape(-1, *lightness.shape), radius)
    total, difference = filtered[:, :1], filtered[:, 1:]
    terms = (difference**2 / (2 * total + _TINY)).reshape(4, _BINS, *difference.shape[1:])
    bright, red, blue, texture = (sum(cue[1:], cue[0]) for cue in terms)

    def root(chi_squared: Array) -> Array:
        return jnp.sqrt(chi_squared + _TINY) - _TINY**0.5

    evidence = params.brightness * root(bright) + params.colour * root(red + blue)
    return 1 - jnp.exp(-evidence - params.texture * root(texture))


def oriented_steps(plane: Plane, *, radius: int = 3) -> Float[Array, "orientations height width"]:
    """How much a plane's mean rises from one half disc to the other, along each normal."""
    expect_shape("plane", plane, ("height", "width"))
    return _half_discs(plane[None], radius)[0, 1:]


def _bins(shares: Float[Array, "cues height width"]) -> Float[Array, "cues bins height width"]:
    """Each value from 0 to 1, shared between its two nearest bins so that gradients flow."""
    position = jnp.clip(shares, 0, 1)[:, None] * (_BINS - 1)
    return jnp.maximum(1 - jnp.abs(position - np.arange(_BINS)[:, None, None]), 0)


def _textons(lightness: Plane, flatness: Scalar) -> Float[Array, "bins height width"]:
    """Soft membership of six kinds of texture: stripes in four directions, spots, and none."""
    kernels = np.zeros((_BINS, 3, 3), np.float32)
    for kernel, (y, x) in zip(kernels, ((0, 1), (1, 1), (1, 0), (1, -1)), strict=False):
        kernel[1 + y, 1 + x], kernel[1 - y, 1 - x] = np.array([0.5, -0.5]) / np.hypot(x, y)
    kernels[4] = [[0, -0.25, 0], [-0.25, 1, -0.25], [0, -0.25, 0]]
    energy = _correlate(lightness[None], kernels)[0] ** 2
    energy += (np.arange(_BINS) == 5)[:, None, None] * (flatness**2 + _TINY)
    return energy / energy.sum(0)


def _half_discs(planes: Array, radius: int) -> Float[Array, "planes filters height width"]:
    """The sum of the two halves' means, then their difference at each orientation."""
    if radius < 1:
        raise ValueError(f"radius must be 1 or more, not {radius}")
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    disc = np.clip(radius + 0.75 - np.hypot(x, y), 0, 1)
    angles = np.arange(ORIENTATIONS)[:, None, None] * np.pi / ORIENTATIONS
    # A pixel that the cut crosses is shared between the halves.
    side = np.clip(2 * (x * np.cos(angles) + y * np.sin(angles)), -1, 1)
    return _correlate(planes, 2 * np.concatenate([disc[None], disc * side]) / disc.sum())


def _correlate(planes: Array, kernels: np.ndarray) -> Array:
    """Every plane with every kernel. These shifted sums are four times faster than `lax.conv`."""
    reach = kernels.shape[-1] // 2
    height, width = planes.shape[1:]
    rows, columns = (np.arange(-reach, n + reach).clip(0, n - 1) for n in (height, width))
    padded = barrier(planes[:, rows[:, None], columns][:, None])
    weights = kernels[..., None, None].astype(np.float32)
    terms = [
        weights[:, y, x] * padded[..., y : y + height, x : x + width]
        for y, x in np.argwhere(kernels.any(0))
    ]
    return sum(terms[1:], terms[0])
