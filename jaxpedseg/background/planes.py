"""Stencils and resampling on planes, whose last two axes are the rows and the columns.

The model keeps colour channels in front, so that every loop runs along a row of one plane.
Everything here is slices and sums, which XLA vectorises, and never a gather.
"""

from collections.abc import Callable, Iterable
from functools import reduce

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Frame, Point

Planes = Float[Array, "*planes rows columns"]
Colours = Float[Array, "3 rows columns"]

keep = lax.optimization_barrier
"""Compute a value once. Without this, XLA repeats its arithmetic inside every loop that uses it."""

BLACK = 0.02
"""Added to both sides of a ratio of lumas, which is mere noise in the dark."""
CLIPPED = 0.96
"""A channel above this may have saturated the sensor."""

_TO_YCC = np.array([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])


def total(stack: Iterable[Array], combine: Callable[[Array, Array], Array] = jnp.add) -> Array:
    """Sum over a short first axis, unrolled so that it fuses with the arithmetic around it."""
    return reduce(combine, stack)


def per_channel(luma: Array | float, chroma: Array | float) -> Float[Array, "3 1 1"]:
    """One value for Y and another for Cb and Cr, ready to broadcast."""
    return jnp.array([luma, chroma, chroma], jnp.float32)[:, None, None]


def to_ycc(rgb: Colours) -> Colours:
    """Luma and two signed chroma planes, between which video noise is nearly uncorrelated."""
    return _mix(_TO_YCC, rgb)


def to_rgb(ycc: Colours) -> Colours:
    """The inverse of `to_ycc`."""
    return _mix(np.linalg.inv(_TO_YCC), ycc)


def _mix(matrix: np.ndarray, planes: Colours) -> Colours:
    return total(planes[i] * matrix[:, i, None, None].astype(np.float32) for i in range(3))


def to_planes(frame: Frame, factor: int) -> Colours:
    """RGB planes in [0, 1], each pixel the mean of a block of side `factor`."""
    if factor == 1:
        # Stacked: XLA would leave a transposed frame interleaved, and slow every loop over it.
        return jnp.stack([frame[..., c].astype(jnp.float32) / 255 for c in range(3)])
    return shrink(jnp.moveaxis(frame, -1, 0), factor) / 255


def whole_blocks(planes: Array, factor: int) -> Array:
    """Repeat the last row and column until both sizes are multiples of `factor`."""
    spare = [(0, -size % factor) for size in planes.shape[-2:]]
    return jnp.pad(planes, [(0, 0)] * (planes.ndim - 2) + spare, mode="edge")


def shrink(planes: Array, factor: int) -> Planes:
    """The mean of each block of side `factor`."""
    if factor == 1:
        return planes.astype(jnp.float32)
    planes = whole_blocks(planes, factor)
    rows = keep(sum(planes[..., i::factor, :].astype(jnp.float32) for i in range(factor)))
    return keep(sum(rows[..., i::factor] for i in range(factor)) / factor**2)


def repeat(planes: Planes, factor: int, shape: tuple[int, ...]) -> Planes:
    """Undo `shrink` by repeating each pixel, and crop to `shape`."""
    wide = keep(jnp.repeat(planes, factor, axis=-1))
    return jnp.repeat(wide, factor, axis=-2)[..., : shape[-2], : shape[-1]]


def enlarge(plane: Array, factor: int) -> Float[Array, "rows factor width"]:
    """Undo `shrink` on one plane by bilinear interpolation, keeping each block's rows apart."""
    rows, columns = plane.shape
    wide, width = keep(jnp.repeat(extend(plane, 1, 0.0), factor, axis=1)), columns * factor
    taps = _taps(columns, factor).reshape(3, width)
    wide = keep(sum(taps[i] * wide[:, i * factor : i * factor + width] for i in range(3)))
    return total(wide[i : i + rows, None] * _taps(rows, factor)[i, ..., None] for i in range(3))


def upsample(plane: Array, factor: int, shape: tuple[int, ...]) -> Array:
    """`enlarge` as one plane, cropped to `shape`."""
    return keep(enlarge(plane, factor)).reshape(len(plane) * factor, -1)[: shape[0], : shape[1]]


def _taps(size: int, factor: int) -> np.ndarray:
    """The shares of the previous, own and next pixel, for each part of each pixel along an axis."""
    pixel = np.arange(size)[:, None]
    away = np.clip(pixel + (np.arange(factor) + 0.5) / factor - 0.5, 0, size - 1) - pixel
    return np.stack([np.maximum(-away, 0), 1 - abs(away), np.maximum(away, 0)]).astype(np.float32)


def extend(planes: Planes, margin: int, fill: float | None = None) -> Planes:
    """The planes inside a border of `fill`, or else of their own edge, which costs more."""
    widths = [(0, 0)] * (planes.ndim - 2) + [(margin, margin)] * 2
    # Padding that is fused with arithmetic does not vectorise.
    planes = keep(planes)
    if fill is None:
        return keep(jnp.pad(planes, widths, mode="edge"))
    return keep(jnp.pad(planes, widths, constant_values=fill))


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
    tall = keep(reduce(jnp.maximum, [wide[i : i + rows] for i in range(side)]))
    return keep(reduce(jnp.maximum, [tall[:, i : i + columns] for i in range(side)]))


def translate(extended: Planes, margin: int, offset: Point) -> Planes:
    """Sample planes from `extend` at x + offset, bilinearly; the offset stops at the margin."""
    position = jnp.clip(offset + margin, 0, 2 * margin - 1)
    corner = position.astype(jnp.int32)
    across, down = position - corner.astype(jnp.float32)
    *leading, rows, columns = extended.shape
    size = (*leading, rows - 2 * margin + 1, columns - 2 * margin + 1)
    start = [jnp.int32(0)] * len(leading) + [corner[1], corner[0]]
    window = keep(lax.dynamic_slice(extended, start, size, allow_negative_indices=False))
    upper = window[..., :-1, :-1] * (1 - across) + window[..., :-1, 1:] * across
    lower = window[..., 1:, :-1] * (1 - across) + window[..., 1:, 1:] * across
    return keep(upper * (1 - down) + lower * down)
