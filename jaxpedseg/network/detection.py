"""Everyone in a frame, from the detector's view of it at two scales."""

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.nn import sigmoid
from jaxtyping import Array, Float

from jaxpedseg.arrays import Frame, Image, box_overlap
from jaxpedseg.image import Window, sample_window
from jaxpedseg.network import model
from jaxpedseg.network.model import DETECTOR_STRIDE, MEAN, TRUNK_STRIDE, Weights

PIXELS = 140_000
"""A frame is searched at about this size, where people must be some 22 pixels tall."""
MOST_ENLARGEMENT = 1.25
REDUCTION = 3  # of the second scale, which finds those who fill the frame
SAME = 0.5  # the overlap from which two boxes are of one person
MOST_TAPS = 3


def find_people(
    weights: Weights, frame: Frame, count: int, pixels: int = PIXELS
) -> tuple[Float[Array, "count 4"], Float[Array, " count"]]:
    """The likeliest boxes and their scores in [0, 1]. A row that repeats a better one scores 0."""
    size = np.array(frame.shape[1::-1])
    scale = min(np.sqrt(pixels / size.prod()), MOST_ENLARGEMENT)
    coarse_size = np.maximum(np.round(size * scale / REDUCTION), 1).astype(int)
    columns, rows = coarse_size
    step = jnp.asarray(size / (coarse_size * REDUCTION), jnp.float32)
    taps = int(np.clip(round(0.8 / scale), 1, MOST_TAPS))
    window = Window(step / 2 - 0.5, step)
    fine = sample_window(frame, window, (rows * REDUCTION, columns * REDUCTION), taps=taps) / 255
    block = (REDUCTION, REDUCTION, 1)
    coarse = lax.reduce_window(fine, 0.0, lax.add, block, block, "VALID") / REDUCTION**2
    canvas, corner = _packed(fine, coarse)

    logits, distances = (each[0] for each in model.detect(weights, canvas[None]))
    peaks = logits == lax.reduce_window(logits, -jnp.inf, lax.max, (3, 3), (1, 1), "SAME")
    scores, cells = lax.top_k((peaks * sigmoid(logits)).ravel(), min(count, logits.size))
    row, column = jnp.divmod(cells, logits.shape[1])
    centres = (jnp.stack([column, row], 1) + 0.5) * DETECTOR_STRIDE
    reduced = (centres >= corner).all(1, keepdims=True)
    centres, zoom = centres - reduced * corner, step * jnp.where(reduced, REDUCTION, 1)
    start, stop = (
        jnp.clip((centres + reach) * zoom, 0, size)
        for reach in (-distances[row, column, :2], distances[row, column, 2:])
    )
    boxes = jnp.concatenate([start, jnp.maximum(stop - start, 1)], 1)
    repeats = jnp.tril(box_overlap(boxes[:, None], boxes) > SAME, -1).any(1)
    return boxes, scores * (~repeats & (centres * zoom < size).all(1))


def _packed(fine: Image, coarse: Image) -> tuple[Image, np.ndarray]:
    """Both scales on one grey canvas, which compiles once, and where the second lies."""
    gap = DETECTOR_STRIDE
    corner = np.array(
        [0, len(fine) + gap] if fine.shape[1] > len(fine) else [fine.shape[1] + gap, 0]
    )
    extent = np.maximum(fine.shape[1::-1], corner + coarse.shape[1::-1])
    width, height = -(-extent // TRUNK_STRIDE) * TRUNK_STRIDE
    canvas = jnp.broadcast_to(np.array(MEAN, np.float32), (height, width, 3))
    canvas = lax.dynamic_update_slice(canvas, fine, (0, 0, 0))
    return lax.dynamic_update_slice(canvas, coarse, (int(corner[1]), int(corner[0]), 0)), corner
