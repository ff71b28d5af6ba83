"""Bilinear interpolation, laid out so that XLA's gathers cost as little as they can."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, Num

from jaxpedseg.arrays import barrier
from jaxpedseg.image.planes import to_planes
from jaxpedseg.image.raster import IN_BOUNDS, Raster


@jax.jit
def bilinear(image: Array | Raster, x: Array, y: Array) -> Array:
    """The image at each x and y, with any channels first. Its edge continues outwards."""
    height, width, *channels = image.shape
    (left, across), (top, down) = pixel_pairs(x, width), pixel_pairs(y, height)
    if isinstance(image, Raster):
        table, shifts = image.pixels, (width * (height > 1), 1)
    else:
        table, shifts = image.reshape(-1, *channels), (width * (height > 1), int(width > 1))
    return blend_corners(table, top * width + left, shifts, down, across)


def pixel_pairs[Positions: (Array, np.ndarray)](
    position: Positions, size: int | Array
) -> tuple[Positions, Positions]:
    """The first of the two pixels about each position, and the share of the second."""
    position = position.clip(0, size - 1).astype(np.float32)
    first = position.astype(np.int32).clip(max=size - 1 - (size > 1))
    return first, position - first.astype(np.float32)


def blend_corners(
    table: Num[Array, "entries *channels"],
    index: Int[Array, "*points"],
    shifts: tuple[int | Array, int],
    down: ArrayLike,
    across: ArrayLike,
) -> Float[Array, "..."]:
    """Interpolate in a flattened grid, and return any channels first.

    `index` is each point's top left corner, and `shifts` lead from there down and to the right.
    One index that serves all corners, in shifted views of the table, halves the cost.
    """
    index, (below, right) = barrier(index), shifts

    def corner(index: Array, shift: int) -> Array:
        found = table[shift:].at[index].get(**IN_BOUNDS)
        return (to_planes(found) if table.ndim == 2 else found).astype(jnp.float32)

    def along(index: Array, shift: int) -> Array:
        start = corner(index, shift)
        return start + across * (corner(index, shift + right) - start) if right else start

    upper = along(index, 0)
    lower = along(index, below) if isinstance(below, int) else along(index + below, 0)
    return upper + down * (lower - upper)
