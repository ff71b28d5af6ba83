"""Bilinear sampling: windows cut from a frame, scattered points, warps and pyramids."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Num

from jaxpedseg.arrays import Plane, Point
from jaxpedseg.image.checks import expect_shape

_IMAGE = (("height", "width"), ("height", "width", "channels"))


class Window(NamedTuple):
    """An upright grid of pixels laid over a source image."""

    origin: Point
    """The centre of the window's first pixel, in source pixels."""
    step: Point
    """Source pixels per window pixel, in x and in y."""

    def to_source(self, points: Float[Array, "*points 2"]) -> Float[Array, "*points 2"]:
        """Where points of the window lie in the source."""
        return self.origin + points * self.step

    def from_source(self, points: Float[Array, "*points 2"]) -> Float[Array, "*points 2"]:
        """Where points of the source lie in the window."""
        return (points - self.origin) / self.step


def sample_window(
    image: Num[Array, "height width *channels"],
    window: Window,
    shape: tuple[int, int],
    *,
    taps: int = 1,
) -> Float[Array, "rows columns *channels"]:
    """Resample a window of `shape` (rows, columns) as float32, in the image's own units.

    The image's edge continues outwards. The cost follows the window's size and not the image's.
    Each pixel is the mean of `taps` x `taps` samples spread over its area, which prevents
    aliasing at steps of up to about twice `taps`.
    """
    expect_shape("image", image, *_IMAGE)
    if taps < 1:
        raise ValueError(f"taps must be 1 or more, not {taps}")
    if taps == 1:
        return _bilinear(image, *_grid(window, shape))

    def add_tap(total: Array, offset: Point) -> tuple[Array, None]:
        shifted = Window(window.to_source(offset), window.step)
        return total + _bilinear(image, *_grid(shifted, shape)), None

    offsets = (jnp.indices((taps, taps)).reshape(2, -1).T + 0.5) / taps - 0.5
    empty = jnp.zeros((*shape, *image.shape[2:]), jnp.float32)
    return lax.scan(add_tap, empty, offsets, unroll=4)[0] / taps**2


def window_inside(window: Window, shape: tuple[int, int], image_shape: tuple[int, ...]) -> Plane:
    """1 where the centre of the window's pixel lies in the image, and 0 elsewhere."""
    x, y = _grid(window, shape)
    height, width = image_shape[:2]
    inside = (x >= -0.5) & (x < width - 0.5) & (y >= -0.5) & (y < height - 0.5)
    return inside.astype(jnp.float32)


def sample_points(
    image: Num[Array, "height width *channels"], points: Float[Array, "*points 2"]
) -> Float[Array, "..."]:
    """The image's value at each (x, y), as float32. Its edge continues outwards."""
    expect_shape("image", image, *_IMAGE)
    expect_shape("points", points, ("...", 2))
    return _bilinear(image, points[..., 0], points[..., 1])


def warp(
    image: Num[Array, "height width *channels"], flow: Float[Array, "height width 2"]
) -> Float[Array, "height width *channels"]:
    """The image sampled at x + flow(x)."""
    expect_shape("image", image, *_IMAGE)
    height, width = image.shape[:2]
    expect_shape("flow", flow, (height, width, 2))
    x, y = jnp.arange(width), jnp.arange(height)[:, None]
    return _bilinear(image, x + flow[..., 0], y + flow[..., 1])


def halve(image: Num[Array, "height width *channels"]) -> Float[Array, "rows columns *channels"]:
    """The mean of each 2x2 block. An odd last row or column is dropped."""
    expect_shape("image", image, *_IMAGE)
    pixels = jnp.asarray(image, jnp.float32)
    rows = pixels[:-1:2] + pixels[1::2]
    return lax.optimization_barrier((rows[:, :-1:2] + rows[:, 1::2]) / 4)


def _grid(window: Window, shape: tuple[int, int]) -> tuple[Array, Array]:
    """Source x of each column and source y of each row, ready to broadcast."""
    x = window.origin[0] + jnp.arange(shape[1]) * window.step[0]
    y = window.origin[1] + jnp.arange(shape[0]) * window.step[1]
    return x[None, :], y[:, None]


def _neighbours(position: Array, size: int) -> tuple[Array, Array, Array]:
    """The pixels on either side of a position, and the share of the second."""
    position = jnp.clip(position, 0, size - 1).astype(jnp.float32)
    first = position.astype(jnp.int32)
    return first, jnp.minimum(first + 1, size - 1), position - first


def _bilinear(image: Array, x: Array, y: Array) -> Array:
    height, width, *channels = image.shape
    left, right, across = _neighbours(x, width)
    top, bottom, down = _neighbours(y, height)
    if channels:
        across, down = across[..., None], down[..., None]
    # One flat index: a gather by (row, column) first writes out every pair.
    pixels = jnp.asarray(image).reshape(height * width, *channels)

    def at(row: Array, column: Array) -> Array:
        found = pixels.at[row * width + column].get(
            mode="promise_in_bounds", wrap_negative_indices=False
        )
        return found.astype(jnp.float32)

    def along(row: Array) -> Array:
        start = at(row, left)
        return start + across * (at(row, right) - start)

    upper = along(top)
    return upper + down * (along(bottom) - upper)
