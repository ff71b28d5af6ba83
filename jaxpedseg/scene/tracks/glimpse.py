"""The small window in which one person is looked for."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import Frame, Image, Plane, Point, Scalar
from jaxpedseg.image import Window, sample_window, window_inside
from jaxpedseg.scene.tracks import signature

SHAPE = (44, 32)
"""Rows and columns of the window."""


class View(NamedTuple):
    """What the tracker sees of one frame."""

    frame: Frame
    foreground: Plane
    """A probability, at the background's working resolution."""
    picture: Image
    """The background at that resolution."""
    trust: Scalar

    blinds: Plane
    """The chance that scenery hides a body, on a coarse grid."""

    def cell(self, plane: Array) -> int:
        """Source pixels per pixel of a plane that covers the frame."""
        return max(round(max(self.frame.shape[:2]) / max(plane.shape[:2])), 1)


class Glimpse(NamedTuple):
    x: Float[Array, " columns"]
    """In source pixels."""
    y: Float[Array, " rows"]
    inside: Plane
    """1 in the frame, and 0 beyond it."""
    foreground: Plane
    blinds: Plane
    bins: Int[Array, "rows columns"]
    grey: Plane
    scenery: Plane
    """The background's grey, also in 0..255."""

    @property
    def step(self) -> Point:
        return jnp.stack([self.x[1] - self.x[0], self.y[1] - self.y[0]])


def take(view: View, centre: Point, half: Point) -> Glimpse:
    """The window that reaches `half` source pixels to each side of `centre`."""
    step = 2 * half / np.array(SHAPE[::-1], np.float32)
    window = Window(centre - half + step / 2, step)
    x, y = (window.origin[i] + step[i] * jnp.arange(SHAPE[1 - i]) for i in range(2))
    factor = view.cell(view.foreground)
    coarse = Window((window.origin + 0.5) / factor - 0.5, step / factor)
    rgb, scenery = lax.optimization_barrier(
        (nearest(view.frame, x, y, 1), nearest(view.picture, x, y, factor))
    )
    glimpse = Glimpse(
        x=x,
        y=y,
        inside=window_inside(window, SHAPE, view.frame.shape),
        foreground=sample_window(view.foreground, coarse, SHAPE),
        blinds=nearest(view.blinds[..., None], x, y, view.cell(view.blinds))[0],
        bins=signature.colour_bins(*rgb),
        grey=(rgb[0] + rgb[1] + rgb[2]) / 3,
        scenery=(scenery[0] + scenery[1] + scenery[2]) * (255 / 3),
    )
    # Without the barrier, XLA samples again for every use of a plane.
    return lax.optimization_barrier(glimpse)


def centres(plane: Plane, cell: int) -> tuple[np.ndarray, np.ndarray]:
    """The source x of each column and y of each row of a plane with `cell` pixels to a side."""
    y, x = ((np.arange(size, dtype=np.float32) + 0.5) * cell - 0.5 for size in plane.shape)
    return x, y


def nearest(image: Array, x: Array | np.ndarray, y: Array | np.ndarray, factor: int) -> list[Plane]:
    """Each channel's nearest pixel: unmixed colours, for a quarter of the reads."""
    height, width, channels = image.shape
    column = jnp.clip((x + 0.5) / factor, 0, width - 1).astype(jnp.int32)
    row = jnp.clip((y + 0.5) / factor, 0, height - 1).astype(jnp.int32)
    first = (row[:, None] * width + column) * channels
    return [signature.read(image, first + channel).astype(float) for channel in range(channels)]
