"""The network's heatmaps as evidence: a likelihood of a pose, and places that draw its joints."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.image import Window, to_planes
from jaxpedseg.image.bilinear import blend_corners, pixel_pairs
from jaxpedseg.parameters import Fixed, Positive, Share, Weight
from jaxpedseg.pose.keypoints import OTHER_LIMB
from jaxpedseg.pose.skeleton import JOINTS

Joints = Float[Array, "*poses joints 2"]


class HeatmapWeights(NamedTuple):
    weight: Weight = 0.25  # on the log likelihood, since the joints err together
    floor: Positive = 0.002  # chance per pixel, below which a joint may be anywhere
    confusion: Share = 0.15  # share of a limb's heatmap that is lent to the other side's
    reach: Positive = 0.12  # body heights about a joint, in which its heatmap is heeded
    error: Positive = 1.2  # of the place that it gives, over the heatmap's spread there
    naming: Fixed[Weight] = 0.05  # weight of the heatmaps in telling left from right


class Heatmaps(NamedTuple):
    window: Window
    chances: Float[Array, "joints rows columns"]
    """Each joint's sum to 1."""

    @staticmethod
    def from_logits(window: Window, logits: Float[Array, "rows columns keypoints"]) -> "Heatmaps":
        return Heatmaps(window, jax.nn.softmax(to_planes(logits)[: len(JOINTS)], (1, 2)))


def log_likelihoods(
    params: HeatmapWeights, heatmaps: Heatmaps, joints: Joints
) -> Float[Array, "*poses 2"]:
    """Of each pose as its limbs are named, and with them exchanged."""
    _, rows, columns = heatmaps.chances.shape
    points = heatmaps.window.from_source(joints)[..., None, :, :]
    left, across = pixel_pairs(points[..., 0], columns)
    top, down = pixel_pairs(points[..., 1], rows)
    maps = np.stack([np.arange(len(JOINTS)), OTHER_LIMB]).astype(np.int32)
    index = (top + maps * rows) * columns + left
    chances = blend_corners(heatmaps.chances.ravel(), index, (columns, 1), down, across)
    return params.weight * jnp.log(chances + params.floor).sum(-1)


def targets(
    params: HeatmapWeights, heatmaps: Heatmaps, joints: Joints, exchanged: Array, height: Scalar
) -> tuple[Joints, Float[Array, " joints"]]:
    """The peak of each heatmap near its joint, and the precision of that place.

    Both legs' heatmaps often peak on one leg, and then the other goes to its lesser peak.
    """
    own, twin = heatmaps.chances, heatmaps.chances[OTHER_LIMB]
    chances = own + jnp.where(exchanged, 1 - params.confusion, params.confusion) * (twin - own)
    x, y = (axis.ravel() for axis in heatmaps.window.axes(chances.shape[1:]))
    offsets = x - joints[:, :1], y - joints[:, 1:]
    across, down = (jnp.exp(-((d / (params.reach * height)) ** 2) / 2) for d in offsets)
    # Squared, since the maps are trained to be wider than the network is unsure.
    near = chances**2 * across[:, None] * down[..., None]
    total = near.sum((1, 2)) + 1e-12
    margins = near.sum(1) / total[:, None], near.sum(2) / total[:, None]
    shift = jnp.stack([(m * d).sum(1) for m, d in zip(margins, offsets, strict=True)], 1)
    spread = sum((m * d**2).sum(1) for m, d in zip(margins, offsets, strict=True))
    variance = spread - (shift**2).sum(1) + heatmaps.window.step.prod() / 6
    return joints + shift, total / (total + params.floor) / (params.error**2 * variance)
