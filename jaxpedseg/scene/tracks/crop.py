"""The small window in which one person is looked for."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import Plane, Point, Scalar, barrier
from jaxpedseg.image import Raster, Window, sample_window, window_inside
from jaxpedseg.scene.tracks import signature

SHAPE = (44, 32)
"""Rows and columns of the window."""


class FrameView(NamedTuple):
    """What the tracker sees of one frame."""

    frame: Raster
    foreground: Plane
    """A probability, at the background's working resolution."""
    trust: Scalar

    @property
    def grid(self) -> Window:
        """Where the foreground's pixels lie in the frame."""
        return Window.reduced(self.frame.size / np.array(self.foreground.shape[::-1], np.float32))

    def foreground_in(self, window: Window, shape: tuple[int, int]) -> Plane:
        return sample_window(self.foreground, window.within(self.grid), shape)

    def colour_bins(self, x: Array, y: Array) -> Int[Array, "rows columns"]:
        """Of the nearest pixels, whose colours are unmixed."""
        colours = self.frame.nearest(x, y[:, None]).astype(float)
        return signature.colour_bins(*barrier(colours))


class Crop(NamedTuple):
    x: Float[Array, " columns"]
    """In source pixels."""
    y: Float[Array, " rows"]
    inside: Plane
    """1 in the frame, and 0 beyond it."""
    foreground: Plane
    bins: Int[Array, "rows columns"]

    @property
    def step(self) -> Point:
        return jnp.stack([self.x[1] - self.x[0], self.y[1] - self.y[0]])


def cut_crop(view: FrameView, centre: Point, half: Point) -> Crop:
    """The window that reaches `half` source pixels to each side of `centre`."""
    step = 2 * half / np.array(SHAPE[::-1], np.float32)
    window = Window(centre - half + step / 2, step)
    x, y = (window.origin[i] + step[i] * jnp.arange(SHAPE[1 - i]) for i in range(2))
    crop = Crop(
        x=x,
        y=y,
        inside=window_inside(window, SHAPE, view.frame.shape),
        foreground=view.foreground_in(window, SHAPE),
        bins=view.colour_bins(x, y),
    )
    # Without the barrier, XLA samples again for every use of a plane.
    return barrier(crop)
