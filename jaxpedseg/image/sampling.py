"""Bilinear sampling: windows cut from a frame, scattered points, warps and pyramids."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, Num

from jaxpedseg.arrays import Frame, Image, Plane, Point, Scalar, barrier
from jaxpedseg.image.bilinear import bilinear, pixel_pairs
from jaxpedseg.image.checks import expect_shape
from jaxpedseg.image.planes import from_planes, to_planes
from jaxpedseg.image.raster import Raster, as_raster

ALIASING_STEP = 1.5  # source pixels per window pixel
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

    @staticmethod
    def reduced(factor: Scalar | Point) -> "Window":
        """The grid of the whole source, in pixels that are `factor` times as large."""
        return Window(jnp.zeros(2), jnp.ones(2)).coarser(factor)

    def coarser(self, factor: Scalar | Point) -> "Window":
        """The same area, in pixels that hold `factor` x `factor` of these."""
        return Window(self.origin + self.step * (factor - 1) / 2, self.step * factor)

    def within(self, other: "Window") -> "Window":
        """This grid, laid over the pixels of another window."""
        return Window(other.from_source(self.origin), self.step / other.step)

    def axes(self, shape: tuple[int, ...]) -> tuple[Array, Array]:
        """Source x of each column and source y of each row, ready to broadcast."""
        y, x = (lax.iota(float, size) for size in shape[:2])
        return self.origin[0] + x[None] * self.step[0], self.origin[1] + y[:, None] * self.step[1]


def sample_window(
    image: Num[Array, "height width *channels"] | Raster,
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
    if not isinstance(image, Raster):
        expect_shape("image", image, *_IMAGE)
    if taps < 1:
        raise ValueError(f"taps must be 1 or more, not {taps}")
    if taps == 1:
        return _like(image, bilinear(image, *window.axes(shape)))
    return _like(image, _mean_of_taps(image, window, shape, jnp.array([taps, taps]), taps**2))


def sample_colours(
    frame: Frame | Raster, window: Window, shape: tuple[int, int], reach: float = ALIASING_STEP
) -> Image:
    """A frame's RGB in [0, 1]. Along an axis whose step is over `reach`, it takes two samples."""
    taps = 1 + (window.step > reach)
    return from_planes(_mean_of_taps(as_raster(frame), window, shape, taps, most=4) / 255)


def _mean_of_taps(
    image: Array | Raster, window: Window, shape: tuple[int, int], taps: Int[Array, "2"], most: int
) -> Array:
    """`taps` are along x and y. The loop has a fixed length, so that a gradient passes."""

    def add(total: Array, tap: Array) -> Array:
        offset = (jnp.stack([tap % taps[0], tap // taps[0]]) + 0.5) / taps - 0.5
        shifted = Window(window.to_source(offset), window.step)
        return total + bilinear(image, *shifted.axes(shape)) / taps.prod()

    def add_if_needed(total: Array, tap: Array) -> tuple[Array, None]:
        return lax.cond(tap < taps.prod(), add, lambda same, _: same, total, tap), None

    empty = jnp.zeros((*image.shape[2:], *shape), jnp.float32)
    return lax.scan(add_if_needed, empty, jnp.arange(most))[0]


def window_inside(window: Window, shape: tuple[int, int], image_shape: tuple[Any, ...]) -> Plane:
    """1 where the centre of the window's pixel lies in the image, and 0 elsewhere."""
    x, y = window.axes(shape)
    height, width = image_shape[:2]
    inside = (x >= -0.5) & (x < width - 0.5) & (y >= -0.5) & (y < height - 0.5)
    return inside.astype(jnp.float32)


def sample_points(
    image: Num[Array, "height width *channels"], points: Float[Array, "*points 2"]
) -> Float[Array, "..."]:
    """The image's value at each (x, y), as float32. Its edge continues outwards."""
    expect_shape("image", image, *_IMAGE)
    expect_shape("points", points, ("...", 2))
    return _like(image, bilinear(image, points[..., 0], points[..., 1]))


def warp(
    image: Num[Array, "height width *channels"], flow: Float[Array, "height width 2"]
) -> Float[Array, "height width *channels"]:
    """The image sampled at x + flow(x)."""
    expect_shape("image", image, *_IMAGE)
    height, width = image.shape[:2]
    expect_shape("flow", flow, (height, width, 2))
    x, y = jnp.arange(width), jnp.arange(height)[:, None]
    return _like(image, bilinear(image, x + flow[..., 0], y + flow[..., 1]))


def halve(image: Num[Array, "height width *channels"]) -> Float[Array, "rows columns *channels"]:
    """The mean of each 2x2 block. An odd last row or column is dropped."""
    expect_shape("image", image, *_IMAGE)
    planes = _as_planes(image)
    rows = planes[..., :-1:2, :] + planes[..., 1::2, :]
    return _like(image, (rows[..., :-1:2] + rows[..., 1::2]) / 4)


def double(
    image: Num[Array, "height width *channels"], shape: tuple[int, int]
) -> Float[Array, "rows columns *channels"]:
    """Enlarge what `halve` made of an image of `shape`."""
    planes = _as_planes(image)
    for axis in (-1, -2):  # the columns first, while there are few rows to gather from
        size = planes.shape[axis]
        first, share = pixel_pairs(np.arange(shape[axis]) / 2 - 0.25, size)
        start, end = (jnp.take(planes, i, axis, mode="clip") for i in (first, first + 1))
        planes = barrier(start + share.reshape(-1, *[1] * ~axis) * (end - start))
    return _like(image, planes)


def _as_planes(image: Array) -> Array:
    return jnp.asarray(to_planes(image) if image.ndim == 3 else image, jnp.float32)


def _like(image: Array | Raster, planes: Array) -> Array:
    """With channels if the image has them."""
    return from_planes(planes) if image.ndim == 3 else barrier(planes)
