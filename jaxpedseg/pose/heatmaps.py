"""The network's heatmaps as evidence: a likelihood of a pose, and places that draw its joints."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar, barrier
from jaxpedseg.image import Window, to_planes
from jaxpedseg.image.bilinear import blend_corners, pixel_pairs
from jaxpedseg.joints import FEET, JOINTS, OTHER_SIDE
from jaxpedseg.parameters import Positive, Share, Weight
from jaxpedseg.pose.keypoints import OTHER_LIMB

Joints = Float[Array, "*poses joints 2"]
_ON_ARM = np.array([name.endswith(("elbow", "wrist")) for name in JOINTS])
_ON_FOOT = np.isin(JOINTS, FEET)


class HeatmapWeights(NamedTuple):
    weight: Weight = 0.27  # on the log likelihood, since the joints err together
    floor: Positive = 0.002  # chance per pixel, below which a joint may be anywhere
    confusion: Share = 0.15  # share of a limb's heatmap that is lent to the other side's
    reach: Positive = 0.06  # body heights about a joint, in which its heatmap is heeded
    error: Positive = 2.6  # of the place that it gives, over the heatmap's spread there
    arm_error: Positive = 0.38  # the same for arms, of which the outline tells little
    foot_error: Positive = 0.7  # and for heels and toes
    surprise: Share = 0.02  # how much it is heeded further off, where no gait would put the joint
    outlier: Weight = 0.05  # share of a larger miss, squared, that is put down to the skeleton
    skeleton: Positive = 0.004  # body heights by which the fitted skeleton may miss a joint


class Heatmaps(NamedTuple):
    window: Window
    chances: Float[Array, "joints rows columns"]
    """Each joint's sum to 1."""

    @staticmethod
    def from_logits(window: Window, logits: Float[Array, "rows columns joints"]) -> "Heatmaps":
        return Heatmaps(window, jax.nn.softmax(to_planes(logits), (1, 2)))


def log_likelihoods(
    params: HeatmapWeights, heatmaps: Heatmaps, joints: Joints
) -> Float[Array, "*poses 3"]:
    """Of each pose as it is named, with its limbs exchanged, and with its sides exchanged."""
    _, rows, columns = heatmaps.chances.shape
    points = heatmaps.window.from_source(joints)[..., None, :, :]
    left, across = pixel_pairs(points[..., 0], columns)
    top, down = pixel_pairs(points[..., 1], rows)
    maps = np.stack([np.arange(len(JOINTS)), OTHER_LIMB, OTHER_SIDE]).astype(np.int32)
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
    own = across[:, None] * down[..., None]
    heeded = own + params.surprise * (1 - own) * (1 - own[OTHER_SIDE])
    # Squared, since the maps are trained to be wider than the network is unsure.
    near = barrier(chances**2 * heeded)
    total = near.sum((1, 2)) + 1e-12
    margins = near.sum(1) / total[:, None], near.sum(2) / total[:, None]
    shift = jnp.stack([(m * d).sum(1) for m, d in zip(margins, offsets, strict=True)], 1)
    spread = sum((m * d**2).sum(1) for m, d in zip(margins, offsets, strict=True))
    variance = spread - (shift**2).sum(1) + heatmaps.window.step.prod() / 6
    error = jnp.select([_ON_ARM, _ON_FOOT], [params.arm_error, params.foot_error], params.error)
    return joints + shift, total / (total + params.floor) / (error**2 * variance)


def drawn(
    params: HeatmapWeights, heatmaps: Heatmaps, joints: Joints, exchanged: Array, height: Scalar
) -> Joints:
    """A fitted skeleton's joints, each drawn to its peak, for nobody has the skeleton's build."""
    peaks, precision = targets(params, heatmaps, joints, exchanged, height)
    odds = precision * (
        (params.skeleton * height) ** 2 + params.outlier * ((peaks - joints) ** 2).sum(1)
    )
    return joints + (odds / (1 + odds))[:, None] * (peaks - joints)
