"""Joints that are known from outside, in some frames and for some of the body."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.joints import JOINTS, OTHER_SIDE
from jaxpedseg.pose.skeleton import Pose, joints

_SWINGING = [not name.endswith(("shoulder", "hip")) for name in JOINTS]
OTHER_LIMB = np.where(_SWINGING, OTHER_SIDE, np.arange(len(JOINTS)))


class Keypoints(NamedTuple):
    points: Float[Array, "joints 2"]
    """In source pixels; finite even where not known."""
    known: Bool[Array, " joints"]

    @staticmethod
    def unknown() -> "Keypoints":
        return Keypoints(jnp.zeros((len(JOINTS), 2)), jnp.zeros(len(JOINTS), bool))

    def limbs_exchanged(self) -> "Keypoints":
        """As they would be half a stride on."""
        return Keypoints(self.points[OTHER_LIMB], self.known[OTHER_LIMB])


def misfits(keypoints: Keypoints, pose: Pose, spread: Scalar) -> Float[Array, "2"]:
    """A gait's negative log likelihood, as the limbs are named and with them exchanged.

    `spread` is in body heights. The tails are heavy, since limbs do much that no gait does.
    """
    posed, variance = joints(pose), (spread * pose.height) ** 2
    return jnp.stack(
        [
            2 * (known * jnp.log1p(((posed - points) ** 2).sum(1) / (4 * variance))).sum()
            for points, known in (keypoints, keypoints.limbs_exchanged())
        ]
    )
