"""Scene cuts: frames that have little to do with the one before."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool

from jaxpedseg.arrays import Frame, Image, Point, Scalar
from jaxpedseg.image import Window, sample_window

SHAPE = (18, 24)
"""Rows and columns of the thumbnail."""


class Params(NamedTuple):
    correlation: Scalar = 0.35  # a cut has less than this with the frame before
    change: Scalar = 12.0  # grey levels: and over half of it changes by more than this


def thumbnail(frame: Frame, shift: Point) -> Image:
    """A sparse grid of the frame's colours, moved by `shift`."""
    step = np.array(frame.shape[1::-1], np.float32) / np.array(SHAPE[::-1], np.float32)
    return sample_window(frame, Window(shift + step / 2, jnp.asarray(step)), SHAPE)


def is_cut(params: Params, before: Image, now: Image) -> Bool[Array, ""]:
    """Whether two aligned thumbnails show different scenes. A change of exposure is no cut."""
    first, second = before - before.mean((0, 1)), now - now.mean((0, 1))
    scale = jnp.sqrt((first**2).sum() * (second**2).sum())
    changed = jnp.abs(now - before).max(-1) > params.change
    return ((first * second).sum() < params.correlation * scale) & (changed.mean() > 0.5)
