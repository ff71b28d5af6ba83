"""The box filter: the mean over a square window."""

from functools import reduce

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import barrier
from jaxpedseg.image.checks import expect_shape
from jaxpedseg.image.planes import from_planes, to_planes

DIRECT_RADIUS = 16
"""Up to this radius, adding the window's pixels one by one is faster than cumulative sums."""


def box_filter(
    image: Float[Array, "height width *channels"], radius: int, *, cumulative: bool | None = None
) -> Float[Array, "height width *channels"]:
    """The mean of each pixel's window of side `2 * radius + 1`, as far as it is in the image.

    With `cumulative`, each sum is the difference of two running totals, along the rows and then
    along the columns, so its cost does not depend on the radius (He, Sun and Tang 2010). By default
    that form is used above `DIRECT_RADIUS`.

    >>> print(box_filter(jnp.array([[0.0, 3.0, 6.0]]), 1, cumulative=True)[0, 2].round(1))
    4.5
    """
    expect_shape("image", image, ("height", "width"), ("height", "width", "channels"))
    if image.ndim == 2:
        return box_planes(image, radius, cumulative)
    return from_planes(box_planes(to_planes(image), radius, cumulative))


def box_planes(
    planes: Float[Array, "*planes height width"], radius: int, cumulative: bool | None = None
) -> Float[Array, "*planes height width"]:
    """`box_filter` over the last two axes, which is the faster layout."""
    if not isinstance(radius, int | np.integer) or radius < 0:
        raise ValueError(f"radius must be a whole number of pixels, 0 or more, not {radius!r}")
    planes = jnp.asarray(planes, jnp.result_type(planes, jnp.float32))
    if not (radius > DIRECT_RADIUS if cumulative is None else cumulative):
        total = _direct_sum(planes, int(radius))
    else:
        total = _cumulative_sum(_cumulative_sum(planes, radius, -2), radius, -1)
    rows, columns = (_counts(size, radius) for size in planes.shape[-2:])
    return total * (1 / rows)[:, None] * (1 / columns)


def _limits(size: int, radius: int) -> tuple[np.ndarray, np.ndarray]:
    index = np.arange(size)
    return np.maximum(index - radius, 0), np.minimum(index + radius + 1, size)


def _counts(size: int, radius: int) -> np.ndarray:
    start, stop = _limits(size, radius)
    return (stop - start).astype(np.float32)


def _direct_sum(planes: Array, radius: int) -> Array:
    # Padded beforehand, because a loop that has to watch for the end of a row does not vectorise.
    leading, side, width = planes.ndim - 2, 2 * radius + 1, planes.shape[-1]
    margins = [(0, 0, 0)] * leading + [(radius, radius, 0)] * 2
    padded = barrier(lax.pad(planes, np.zeros((), planes.dtype), margins))
    columns = lax.reduce_window(padded, 0.0, lax.add, (1,) * leading + (side, 1))
    return reduce(lax.add, (lax.slice_in_dim(columns, i, i + width, axis=-1) for i in range(side)))


def _cumulative_sum(planes: Array, radius: int, axis: int) -> Array:
    # Centred, because a running total that grows would round small differences away in float32.
    lines = jnp.moveaxis(planes, axis, -1)
    mean = lines.mean(-1, keepdims=True)
    running = jnp.cumulative_sum(lines - mean, axis=-1, include_initial=True)
    start, stop = _limits(lines.shape[-1], radius)
    total = running[..., stop] - running[..., start] + mean * _counts(lines.shape[-1], radius)
    return jnp.moveaxis(total, -1, axis)
