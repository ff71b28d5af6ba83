"""Lab histograms of a person and of their surroundings, one for each cell of the window."""

from functools import reduce

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import Image, Plane, Scalar

LEVELS, HUES = 16, 10  # bins of lightness, and of each of a and b
BINS = LEVELS * HUES * HUES

Bins = Int[Array, "height width"]
Histograms = Float[Array, "2 rows columns bins"]  # the person, then the rest


def colour_bins(lab: Image) -> Bins:
    """Each pixel's bin. They are finest near grey and near black, where most clothes are."""

    def hue(value: Plane) -> Bins:
        return (HUES / 2 * (1 + value / (jnp.abs(value) + 14))).astype(int)

    lightness = jnp.clip(lab[..., 0] / 100, 0, 0.999)
    level = (LEVELS * 1.5 * lightness / (1 + 0.5 * lightness)).astype(int)
    return lax.optimization_barrier((level * HUES + hue(lab[..., 1])) * HUES + hue(lab[..., 2]))


def count(bins: Bins, person: Plane, rest: Plane, cells: tuple[int, int]) -> Histograms:
    """Weighted counts per window pixel, in a grid of `cells` (rows, columns)."""
    (rows, columns), (height, width) = cells, bins.shape
    cell = (
        np.arange(height)[:, None] * rows // height * columns + np.arange(width) * columns // width
    )
    index, empty = (cell * BINS + bins).ravel(), jnp.zeros(rows * columns * BINS)
    counts = [
        empty.at[index].add(weights.ravel(), mode="promise_in_bounds") for weights in (person, rest)
    ]
    return jnp.stack(counts).reshape(2, rows, columns, BINS) * (rows * columns / bins.size)


def densities(histograms: Histograms, bins: Bins, reach: Scalar) -> tuple[Plane, Plane]:
    """How common each pixel's colour is about it, on the person and on the rest.

    Each cell lends the share `reach` of its counts to its neighbours.
    """
    _, rows, columns, _ = histograms.shape
    lending = jnp.kron(
        *(np.eye(n) + reach * (np.eye(n, k=1) + np.eye(n, k=-1)) for n in (rows, columns))
    )

    def read(counts: Array) -> Plane:
        shared = (lending @ counts.reshape(-1, BINS)).ravel()
        corners = (
            shared.at[(row[:, None] * columns + column) * BINS + bins].get(
                mode="promise_in_bounds", wrap_negative_indices=False
            )
            * (down[:, None] * across)
            for row, down in _nearest_cells(bins.shape[0], rows)
            for column, across in _nearest_cells(bins.shape[1], columns)
        )
        return reduce(jnp.add, corners)

    return lax.optimization_barrier((read(histograms[0]), read(histograms[1])))


def _nearest_cells(pixels: int, cells: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Linear interpolation along one axis, as (cell, weight) per pixel."""
    position = np.clip(
        (np.arange(pixels, dtype=np.float32) + 0.5) * cells / pixels - 0.5, 0, cells - 1
    )
    first, share = position.astype(int), position % 1
    return [(first, 1 - share), (np.minimum(first + 1, cells - 1), share)][: min(cells, 2)]
