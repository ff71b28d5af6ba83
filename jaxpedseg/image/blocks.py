"""Planes reduced and enlarged by whole factors, in slices and sums, which XLA vectorises."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Frame, barrier
from jaxpedseg.image.planes import Planes, to_planes, total
from jaxpedseg.image.stencils import extend


def shrink_frame(frame: Frame, factor: int) -> Float[Array, "3 rows columns"]:
    """RGB planes in [0, 1], each pixel the mean of a block of side `factor`."""
    if factor == 1:
        # Stacked: XLA would leave a transposed frame interleaved, and slow every loop over it.
        return jnp.stack([frame[..., c].astype(jnp.float32) / 255 for c in range(3)])
    return shrink(to_planes(frame), factor) / 255


def whole_blocks(planes: Array, factor: int) -> Array:
    """Repeat the last row and column until both sizes are multiples of `factor`."""
    spare = [(0, -size % factor) for size in planes.shape[-2:]]
    return jnp.pad(planes, [(0, 0)] * (planes.ndim - 2) + spare, mode="edge")


def shrink(planes: Array, factor: int) -> Planes:
    """The mean of each block of side `factor`."""
    if factor == 1:
        return planes.astype(jnp.float32)
    planes = whole_blocks(planes, factor)
    rows = barrier(sum(planes[..., i::factor, :].astype(jnp.float32) for i in range(factor)))
    return barrier(sum(rows[..., i::factor] for i in range(factor)) / factor**2)


def repeat(planes: Planes, factor: int, shape: tuple[int, ...]) -> Planes:
    """Undo `shrink` by repeating each pixel, and crop to `shape`."""
    wide = barrier(jnp.repeat(planes, factor, axis=-1))
    return jnp.repeat(wide, factor, axis=-2)[..., : shape[-2], : shape[-1]]


def enlarge(plane: Array, factor: int) -> Float[Array, "rows factor width"]:
    """Undo `shrink` on one plane by bilinear interpolation, keeping each block's rows apart."""
    rows, columns = plane.shape
    wide, width = barrier(jnp.repeat(extend(plane, 1, 0.0), factor, axis=1)), columns * factor
    taps = _taps(columns, factor).reshape(3, width)
    wide = barrier(sum(taps[i] * wide[:, i * factor : i * factor + width] for i in range(3)))
    return total(wide[i : i + rows, None] * _taps(rows, factor)[i, ..., None] for i in range(3))


def upsample(plane: Array, factor: int, shape: tuple[int, ...]) -> Array:
    """`enlarge` as one plane, cropped to `shape`."""
    return barrier(enlarge(plane, factor)).reshape(len(plane) * factor, -1)[: shape[0], : shape[1]]


def _taps(size: int, factor: int) -> np.ndarray:
    """The shares of the previous, own and next pixel, for each part of each pixel along an axis."""
    pixel = np.arange(size)[:, None]
    away = np.clip(pixel + (np.arange(factor) + 0.5) / factor - 0.5, 0, size - 1) - pixel
    return np.stack([np.maximum(-away, 0), 1 - abs(away), np.maximum(away, 0)]).astype(np.float32)
