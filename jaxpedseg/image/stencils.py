"""Each pixel from its neighbours in a plane, by slices and never by a gather."""

from functools import reduce

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array

from jaxpedseg.arrays import Point, barrier
from jaxpedseg.image.planes import Planes


def extend(planes: Planes, margin: int, fill: float | None = None) -> Planes:
    """The planes inside a border of `fill`, or else of their own edge, which costs more."""
    widths = [(0, 0)] * (planes.ndim - 2) + [(margin, margin)] * 2
    # Padding that is fused with arithmetic does not vectorise.
    planes = barrier(planes)
    if fill is None:
        return barrier(jnp.pad(planes, widths, mode="edge"))
    return barrier(jnp.pad(planes, widths, constant_values=fill))


def slopes(planes: Planes) -> tuple[Planes, Planes]:
    """Central differences in x and in y; zero along the border."""
    border = [(0, 0)] * (planes.ndim - 2) + [(1, 1)] * 2
    dx = planes[..., 1:-1, 2:] - planes[..., 1:-1, :-2]
    dy = planes[..., 2:, 1:-1] - planes[..., :-2, 1:-1]
    return jnp.pad(dx / 2, border), jnp.pad(dy / 2, border)


def dilate(plane: Array, radius: int) -> Array:
    """The largest value in each pixel's square window."""
    rows, columns = plane.shape
    wide, side = extend(plane, radius, -np.inf), 2 * radius + 1
    tall = barrier(reduce(jnp.maximum, [wide[i : i + rows] for i in range(side)]))
    return barrier(reduce(jnp.maximum, [tall[:, i : i + columns] for i in range(side)]))


def translate(extended: Planes, margin: int, offset: Point) -> Planes:
    """Sample planes from `extend` at x + offset, bilinearly; the offset stops at the margin."""
    position = jnp.clip(offset + margin, 0, 2 * margin - 1)
    corner = position.astype(jnp.int32)
    across, down = position - corner.astype(jnp.float32)
    *leading, rows, columns = extended.shape
    size = (*leading, rows - 2 * margin + 1, columns - 2 * margin + 1)
    start = [jnp.int32(0)] * len(leading) + [corner[1], corner[0]]
    window = barrier(lax.dynamic_slice(extended, start, size, allow_negative_indices=False))
    upper = window[..., :-1, :-1] * (1 - across) + window[..., :-1, 1:] * across
    lower = window[..., 1:, :-1] * (1 - across) + window[..., 1:, 1:] * across
    return barrier(upper * (1 - down) + lower * down)
