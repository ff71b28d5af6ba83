"""Everyone in a frame, from the detector's view of it at two scales."""

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.nn import sigmoid
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import Frame, Image, Scalar, box_overlap
from jaxpedseg.image import (
    Raster,
    Window,
    as_raster,
    from_planes,
    sample_colours,
    to_planes,
    window_inside,
)
from jaxpedseg.network import model
from jaxpedseg.network.model import DETECTOR_STRIDE, MEAN, Weights

CANVAS = (384, 512)
"""The rows and columns that both scales share. On it, people must be some 22 pixels tall."""
MOST_ENLARGEMENT = 1.25
REDUCTION = 3  # of the second scale, which finds those who fill the frame
SAME = 0.5  # the overlap from which two boxes are of one person
TAP_REACH = 2.0  # source pixels that one sample may stand for


def find_people(
    weights: Weights, frame: Frame | Raster, count: int, canvas: tuple[int, int] = CANVAS
) -> tuple[Float[Array, "count 4"], Float[Array, " count"]]:
    """The likeliest boxes and their scores in [0, 1]. A row that repeats a better one scores 0.

    The sides of `canvas` are multiples of 32.
    """
    frame = as_raster(frame)
    step, corner = _layout(frame.size, canvas)
    image = _both_scales(frame, step, corner, canvas)

    logits, distances = (each[0] for each in model.detect(weights, image[None]))
    peaks = logits == lax.reduce_window(logits, -jnp.inf, lax.max, (3, 3), (1, 1), "SAME")
    scores, cells = lax.top_k((peaks * sigmoid(logits)).ravel(), min(count, logits.size))
    row, column = jnp.divmod(cells, logits.shape[1])
    centres = (jnp.stack([column, row], 1) + 0.5) * DETECTOR_STRIDE
    reduced = (centres >= corner).all(1, keepdims=True)
    centres, zoom = centres - reduced * corner, step * jnp.where(reduced, REDUCTION, 1)
    start, stop = (
        jnp.clip((centres + reach) * zoom, 0, frame.size)
        for reach in (-distances[row, column, :2], distances[row, column, 2:])
    )
    boxes = jnp.concatenate([start, jnp.maximum(stop - start, 1)], 1)
    repeats = jnp.tril(box_overlap(boxes[:, None], boxes) > SAME, -1).any(1)
    return boxes, scores * (~repeats & (centres * zoom < frame.size).all(1))


def _layout(size: Int[Array, "2"], canvas: tuple[int, int]) -> tuple[Scalar, Int[Array, "2"]]:
    """Source pixels per canvas pixel, and the corner of the second scale.

    That lies beside the first or below it, whichever leaves both larger.
    """
    along = np.eye(2, dtype=np.float32)
    room = np.array(canvas[::-1], np.float32) - DETECTOR_STRIDE * along
    steps = (size * (1 + along / REDUCTION) / room).max(1)
    step = jnp.maximum(steps.min(), 1 / MOST_ENLARGEMENT)
    corner = (jnp.arange(2) == steps.argmin()) * (size / step + DETECTOR_STRIDE)
    return step, corner.astype(jnp.int32)


def _both_scales(frame: Raster, step: Scalar, corner: Array, canvas: tuple[int, int]) -> Image:
    window, grey = Window.reduced(step), np.array(MEAN, np.float32)[:, None, None]
    inside = window_inside(window, canvas, frame.shape)
    fine = inside * (to_planes(sample_colours(frame, window, canvas, TAP_REACH)) - grey)
    block = (1, REDUCTION, REDUCTION)
    coarse = lax.reduce_window(fine, 0.0, lax.add, block, block, "VALID") / REDUCTION**2
    wider = jnp.pad(fine, [(0, 0), *((0, side) for side in coarse.shape[1:])])
    both = lax.dynamic_update_slice(wider, coarse, (jnp.int32(0), corner[1], corner[0]))
    return from_planes(both[:, : canvas[0], : canvas[1]] + grey)
