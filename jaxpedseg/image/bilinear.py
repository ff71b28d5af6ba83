"""Bilinear interpolation, laid out so that XLA's gathers cost as little as they can."""

from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int, Num

from jaxpedseg.image.planes import to_planes

Positions = TypeVar("Positions", Array, np.ndarray)

IN_BOUNDS: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
"""Spares a gather or a scatter its checks."""


@jax.jit
def bilinear(image: Array, x: Array, y: Array) -> Array:
    """The image at each x and y, with any channels first. Its edge continues outwards."""
    height, width, *channels = image.shape
    (left, across), (top, down) = pixel_pairs(x, width), pixel_pairs(y, height)
    shifts = width * (height > 1), int(width > 1)
    return blend_corners(image.reshape(-1, *channels), top * width + left, shifts, down, across)


def pixel_pairs(position: Positions, size: int) -> tuple[Positions, Positions]:
    """The first of the two pixels about each position, and the share of the second."""
    position = position.clip(0, size - 1).astype(np.float32)
    first = position.astype(np.int32).clip(max=max(size - 2, 0))
    return first, position - first.astype(np.float32)


def blend_corners(
    table: Num[Array, "entries *channels"],
    index: Int[Array, "*points"],
    shifts: tuple[int, int],
    down: ArrayLike,
    across: ArrayLike,
) -> Float[Array, "..."]:
    """Interpolate in a flattened grid, and return any channels first.

    `index` is each point's top left corner, and `shifts` lead from there down and to the right.
    One index that serves all corners, in shifted views of the table, halves the cost.
    """
    index, (below, right) = lax.optimization_barrier(index), shifts

    def corner(shift: int) -> Array:
        view = table[shift : shift + len(table) - below - right]
        found = view.at[index].get(**IN_BOUNDS)
        return (to_planes(found) if table.ndim == 2 else found).astype(jnp.float32)

    def along(shift: int) -> Array:
        start = corner(shift)
        return start + across * (corner(shift + right) - start) if right else start

    upper = along(0)
    return upper + down * (along(below) - upper)
