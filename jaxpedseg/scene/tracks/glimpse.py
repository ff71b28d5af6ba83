"""The small window in which one person is looked for."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import Frame, Plane, Point, Scalar
from jaxpedseg.image import Window, sample_window, window_inside
from jaxpedseg.scene.tracks import signature

SHAPE = (44, 32)
"""Rows and columns of the window."""


class View(NamedTuple):
    """What the tracker sees of one frame."""

    frame: Frame
    foreground: Plane
    """A probability, at the background's working resolution."""
    trust: Scalar

    @property
    def cell(self) -> int:
        """Source pixels per pixel of the foreground."""
        return max(round(max(self.frame.shape[:2]) / max(self.foreground.shape)), 1)

    def foreground_in(self, window: Window, shape: tuple[int, int]) -> Plane:
        coarse = Window((window.origin + 0.5) / self.cell - 0.5, window.step / self.cell)
        return sample_window(self.foreground, coarse, shape)


class Glimpse(NamedTuple):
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


def take(view: View, centre: Point, half: Point) -> Glimpse:
    """The window that reaches `half` source pixels to each side of `centre`."""
    step = 2 * half / np.array(SHAPE[::-1], np.float32)
    window = Window(centre - half + step / 2, step)
    x, y = (window.origin[i] + step[i] * jnp.arange(SHAPE[1 - i]) for i in range(2))
    glimpse = Glimpse(
        x=x,
        y=y,
        inside=window_inside(window, SHAPE, view.frame.shape),
        foreground=view.foreground_in(window, SHAPE),
        bins=signature.colour_bins(*lax.optimization_barrier(nearest(view.frame, x, y))),
    )
    # Without the barrier, XLA samples again for every use of a plane.
    return lax.optimization_barrier(glimpse)


def nearest(image: Array, x: Array, y: Array) -> list[Plane]:
    """Each channel's nearest pixel: unmixed colours, for a quarter of the reads."""
    height, width, channels = image.shape
    column = jnp.clip(x + 0.5, 0, width - 1).astype(jnp.int32)
    row = jnp.clip(y + 0.5, 0, height - 1).astype(jnp.int32)
    first = (row[:, None] * width + column) * channels
    return [signature.read(image, first + channel).astype(float) for channel in range(channels)]
