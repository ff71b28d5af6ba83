"""What the network says of the person in one box of a frame."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax.nn import softmax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Box, Frame, Plane, box_centre
from jaxpedseg.image import Raster, Window, as_raster, sample_colours, sample_window, window_inside
from jaxpedseg.network import model
from jaxpedseg.network.model import CROP, HEATMAP_STRIDE, MASK_STRIDE, MEAN, Weights

SMALLEST = 4.0  # pixels of a box that lie in the frame, or are taken to
BLANK = 0.01  # the standard deviation of green below which a crop shows nobody
OFF_CROP = -8.0  # the log odds of the person beyond the crop


class Prediction(NamedTuple):
    crop: Window
    mask: Float[Array, "64 48"]
    """The log odds that each pixel of `mask_window` shows this person."""
    heatmaps: Float[Array, "32 24 joints"]
    """Logits over the pixels of `heatmap_window`, for each of `JOINTS`."""
    box: Box
    """About the person, as far as they are in the frame."""
    spread: Float[Array, "2 2"]
    """The standard deviation of its left and top, and of its right and bottom, in pixels."""
    score: Float[Array, ""]
    """The log odds that the box was about one whole person."""

    @property
    def mask_window(self) -> Window:
        return self.crop.coarser(MASK_STRIDE)

    @property
    def heatmap_window(self) -> Window:
        return self.crop.coarser(HEATMAP_STRIDE)

    def mask_in(self, window: Window, shape: tuple[int, int]) -> Plane:
        """The mask's log odds at the pixels of another window."""
        within = window.within(self.mask_window)
        seen = window_inside(within, shape, self.mask.shape)
        return jnp.where(seen > 0, sample_window(self.mask, within, shape), OFF_CROP)


def predict(weights: Weights, frame: Frame | Raster, box: Box) -> Prediction:
    """Segment, pose, bound and verify whoever is in `box`, which need only be roughly right."""
    frame = as_raster(frame)
    limits = frame.size.astype(jnp.float32)
    start = jnp.clip(box[:2], 0, limits - SMALLEST)
    size = jnp.maximum(jnp.minimum(box[:2] + box[2:], limits) - start, SMALLEST)
    pixels = np.array(CROP[::-1], np.float32)
    step = model.crop_extent(size) / pixels
    crop = Window(box_centre(jnp.concatenate([start, size])) - step * (pixels - 1) / 2, step)
    inside = window_inside(crop, CROP, frame.shape)[..., None]
    rgb = jnp.where(inside > 0, sample_colours(frame, crop, CROP), np.array(MEAN, np.float32))
    mask, heatmaps, sides, ends, score = (each[0] for each in model.describe(weights, rgb[None]))

    # A blank frame is unlike all that the network has learned from, so its score means nothing.
    grey, seen = rgb[::4, ::4, 1], inside[::4, ::4, 0] > 0
    score = jnp.where(grey.var(where=seen) > BLANK**2, score, OFF_CROP)
    edges, spread = jnp.stack([_moments(sides), _moments(ends)], -1)
    start, stop = crop.coarser(HEATMAP_STRIDE).to_source(edges)
    found = jnp.concatenate([start + 0.5, jnp.maximum(stop - start, SMALLEST)])
    return Prediction(crop, mask, heatmaps, found, spread * step * HEATMAP_STRIDE, score)


def _moments(logits: Float[Array, "2 cells"]) -> Float[Array, "2 2"]:
    """Each edge's place and its standard deviation. Squaring keeps the place at the peak."""
    cells = np.arange(logits.shape[-1], dtype=np.float32)
    mean = (softmax(2 * logits) * cells).sum(-1)
    return jnp.stack([mean, jnp.sqrt((softmax(logits) * (cells - mean[:, None]) ** 2).sum(-1))])
