"""Lab histograms of a person and of their surroundings, one for each cell of the window."""

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import Image, Plane, Scalar, barrier
from jaxpedseg.image import quantise, to_planes
from jaxpedseg.image.bilinear import blend_corners, pixel_pairs
from jaxpedseg.image.raster import IN_BOUNDS

# Edges in Lab units. They crowd near black and near grey, where most clothes are.
_LIGHTNESS = [200 * level / (48 - level) for level in range(1, 16)]
_HUE = [14 * level / (5 - abs(level)) for level in range(-4, 5)]
BINS = (len(_LIGHTNESS) + 1) * (len(_HUE) + 1) ** 2
PALETTE = 320  # few windows show more of the bins than this

Bins = Int[Array, "height width"]
Histograms = Float[Array, "rows columns bins 2"]  # the person, and the rest


def colour_bins(lab: Image) -> Bins:
    return quantise(to_planes(lab), (_LIGHTNESS, _HUE, _HUE))


def in_palette(bins: Bins) -> Bins:
    """Number only the bins that occur. Beyond `PALETTE` of them, some neighbours share a number."""
    occurs = jnp.zeros(BINS, int).at[bins].set(1, **IN_BOUNDS)
    ranks = lax.cumsum(occurs)
    numbers = lax.div((ranks - 1) * PALETTE, jnp.maximum(ranks[-1], PALETTE))
    return numbers.at[bins].get(**IN_BOUNDS)


def count(
    bins: Bins, person: Plane, rest: Plane, cells: tuple[int, int], colours: int = BINS
) -> Histograms:
    """Weighted counts per window pixel, in a grid of `cells` (rows, columns)."""
    (rows, columns), (height, width) = cells, bins.shape
    cell = (
        np.arange(height)[:, None] * rows // height * columns + np.arange(width) * columns // width
    )
    weights = jnp.stack([person.ravel(), rest.ravel()], -1) * (rows * columns / bins.size)
    counts = jnp.zeros((rows * columns * colours, 2))
    counts = counts.at[(cell * colours + bins).ravel()].add(weights, **IN_BOUNDS)
    return counts.reshape(rows, columns, colours, 2)


def densities(histograms: Histograms, bins: Bins, reach: Scalar) -> tuple[Plane, Plane]:
    """How common each pixel's colour is about it, on the person and on the rest.

    Each cell lends the share `reach` of its counts to its neighbours.
    """
    rows, columns, colours, _ = histograms.shape
    table = histograms.reshape(rows, columns, -1)
    table = _lent(_lent(table, 0, reach), 1, reach).reshape(-1, 2)
    (top, down), (left, across) = map(_nearest_cells, bins.shape, (rows, columns), strict=True)
    index = (top[:, None] * columns + left) * colours + bins
    shifts = (columns * colours * (rows > 1), colours * (columns > 1))
    person, rest = barrier(blend_corners(table, index, shifts, down[:, None], across))
    return person, rest


def _lent(table: Array, axis: int, reach: Scalar) -> Array:
    def shifted(by: int) -> Array:
        return lax.pad(table, 0.0, [(by, -by, 0) if i == axis else (0, 0, 0) for i in range(3)])

    if table.shape[axis] == 1:
        return table
    return barrier(table + reach * (shifted(1) + shifted(-1)))


def _nearest_cells(pixels: int, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """The first of the two cells about each pixel, and the share of the second."""
    return pixel_pairs((np.arange(pixels) + 0.5) * cells / pixels - 0.5, cells)
