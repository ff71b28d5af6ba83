"""A region of the frame in which nobody is to be followed."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Point
from jaxpedseg.scene.tracks.crop import FrameView
from jaxpedseg.scene.tracks.signature import read

Region = Bool[Array, "rows columns"]

# The share of a box in the region from which a track ends, and below which one may start. They
# differ, or someone on its edge would get a new id in every frame.
WITHIN, CLEAR = 0.5, 0.4
_POINTS = (np.indices((4, 8)).reshape(2, -1).T + 0.5) / np.array([4, 8], np.float32)


def share(region: Region, boxes: Float[Array, "boxes 4"], size: Point) -> Float[Array, " boxes"]:
    """Of each box, in a frame of this width and height."""
    cells = np.array(region.shape[::-1])
    points = (boxes[:, None, :2] + _POINTS * boxes[:, None, 2:]) * (cells / size)
    column, row = jnp.moveaxis(jnp.clip(points.astype(jnp.int32), 0, cells - 1), -1, 0)
    return read(region, row * cells[0] + column).mean(-1)


def without(region: Region, view: FrameView) -> FrameView:
    """With no foreground there."""
    rows, columns = (
        np.arange(side) * own // side
        for side, own in zip(view.foreground.shape, region.shape, strict=True)
    )
    same = region.shape == view.foreground.shape
    return view._replace(
        foreground=view.foreground * ~(region if same else region[rows][:, columns])
    )
