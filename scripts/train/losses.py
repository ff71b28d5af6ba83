"""What training minimises, and the figures of the validation curve."""

import jax.numpy as jnp
import optax
from jax import Array
from jax.nn import log_sigmoid, log_softmax, sigmoid, softmax

from jaxpedseg.network.model import CROP, HEATMAP_STRIDE, Weights, describe, detect
from scripts.train.crop_samples import CropSample
from scripts.train.frame_samples import FrameSample

JOINT_SPREAD, EDGE_SPREAD = 2.5, 2.0  # pixels
Figures = dict[str, tuple[Array, Array]]
"""Each as a sum and a count, so that batches add up."""


def crop_loss(weights: Weights, batch: CropSample) -> tuple[Array, Figures]:
    maps = describe(weights, batch.rgb / 255)
    x, y = ((jnp.arange(side // HEATMAP_STRIDE) + 0.5) * HEATMAP_STRIDE for side in CROP[::-1])

    def bump(axis: Array, at: Array, spread: float) -> Array:
        return softmax(-0.5 * ((axis - at[..., None]) / spread) ** 2)

    soft = sigmoid(maps.mask)
    dice = (2 * (soft * batch.mask).sum((1, 2)) + 1) / ((soft + batch.mask).sum((1, 2)) + 1)
    pixels = optax.sigmoid_binary_cross_entropy(maps.mask, batch.mask).mean((1, 2))
    mask = batch.has_mask * (6 * pixels + 2 * (1 - dice) * batch.has_box)

    points, known = batch.joints[..., :2], batch.joints[..., 2]
    inside = ((points > 0) & (points < jnp.array(CROP[::-1]))).all(-1)
    heatmaps = log_softmax(jnp.moveaxis(maps.heatmaps, -1, 1).reshape(*known.shape, -1))
    peaks = (
        bump(y, points[..., 1], JOINT_SPREAD)[..., None]
        * bump(x, points[..., 0], JOINT_SPREAD)[..., None, :]
    )
    # A joint outside the crop has a flat map, so that a sharp one can be trusted.
    surprise = -jnp.where(
        inside, (peaks.reshape(heatmaps.shape) * heatmaps).sum(-1), 0.1 * heatmaps.mean(-1)
    )
    joints = (known * surprise).sum(-1) / 12

    edges = sum(
        optax.softmax_cross_entropy(logits, bump(axis, at, EDGE_SPREAD)).sum(-1)
        for logits, axis, at in (
            (maps.sides, x, batch.box[:, ::2]),
            (maps.ends, y, batch.box[:, 1::2]),
        )
    )
    score = optax.sigmoid_binary_cross_entropy(maps.score, batch.score)
    loss = mask + 1.3 * joints + 0.15 * batch.has_box * edges + 2.5 * score

    row, column = jnp.divmod(heatmaps.argmax(-1), len(x))
    height = batch.box[:, 3:] - batch.box[:, 1:2]
    near = jnp.hypot(x[column] - points[..., 0], y[row] - points[..., 1]) < 0.07 * height
    hard, masked = maps.mask > 0, batch.has_mask * batch.has_box
    f_measure = 2 * (hard * batch.mask).sum((1, 2)) / ((hard + batch.mask).sum((1, 2)) + 1e-3)
    ends = jnp.abs(softmax(maps.ends) @ y - batch.box[:, 1::2]).mean(-1)
    return loss.mean(), {
        "mask F": _tally(f_measure, masked),
        "joints near": _tally(near, known * inside),
        "ends px": _tally(ends, batch.has_box),
        "missed": _tally(maps.score < 0, batch.score > 0.9),
        "false": _tally(maps.score > 0, batch.score < 0.1),
        "crop loss": _tally(loss, jnp.ones_like(loss)),
    }


def frame_loss(weights: Weights, batch: FrameSample) -> tuple[Array, Figures]:
    """CenterNet's focal loss (Zhou et al. 2019), and the boxes' generalised overlap."""
    logits, distances = detect(weights, batch.rgb / 255)
    chance, centres = sigmoid(logits), batch.heat == 1
    focal = -jnp.where(
        centres,
        (1 - chance) ** 2 * log_sigmoid(logits),
        batch.counts * (1 - batch.heat) ** 4 * chance**2 * log_sigmoid(-logits),
    )

    def area(sides: Array) -> Array:
        return jnp.maximum(sides[..., :2] + sides[..., 2:], 0).prod(-1)

    shared = area(jnp.minimum(distances, batch.distances))
    union = area(distances) + area(batch.distances) - shared
    hull = area(jnp.maximum(distances, batch.distances))
    boxes = batch.share * (2 - shared / union - union / hull)
    return (focal.sum() + 2.5 * boxes.sum()) / (2 * len(logits)), {
        "focal": (focal.sum(), centres.sum()),
        "box overlap": _tally(shared / union, batch.share),
    }


def _tally(values: Array, weights: Array) -> tuple[Array, Array]:
    return (values * weights).sum(), weights.sum()
