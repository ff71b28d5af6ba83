"""How far one person's mask and joints are from their labels."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, UInt8

from jaxpedseg import person, pose
from jaxpedseg.arrays import Plane
from jaxpedseg.image import apply_coefficients, sample_points

NEAR = 0.01  # body heights, within which a joint's loss is quadratic
FAR = 0.25  # and beyond which it levels off
ENTROPY = 0.2  # the weight of the cross-entropy


class MaskTarget(NamedTuple):
    """A grid of source pixels about one person. Its shape does not depend on the frame's."""

    points: Float[Array, "rows columns 2"]
    colours: UInt8[Array, "rows columns 3"]
    stakes: Plane
    """What a mistake costs: positive on the person, negative off them, and 0 if not scored."""


class JointTarget(NamedTuple):
    points: Float[Array, "joints 2"]
    stakes: Float[Array, " joints"]
    """0 for a joint that is not labelled."""
    height: Float[Array, ""]


def log_odds_at(mask: person.Mask, target: MaskTarget) -> Plane:
    """What `person.lift` gives at the target's pixels."""
    coefficients = sample_points(mask.coefficients, mask.window.from_source(target.points))
    return apply_coefficients(coefficients, mask.guide(target.colours / 255))


def mask_loss(mask: person.Mask, target: MaskTarget) -> Float[Array, ""]:
    """The expected cost of the mistakes. Some cross-entropy reaches pixels that are far off too."""
    margin = jnp.sign(target.stakes) * log_odds_at(mask, target)
    costs = jax.nn.sigmoid(-margin) + ENTROPY * jax.nn.softplus(-margin)
    return (jnp.abs(target.stakes) * costs).sum()


def joint_loss(posed: pose.Pose, target: JointTarget) -> Float[Array, ""]:
    """The distance in body heights, with left and right exchanged if that fits better.

    The sides are named by a hard decision, which no gradient could mend.
    """
    joints = pose.joints(posed)
    errors = (jnp.stack([joints, joints[pose.OTHER_SIDE]]) - target.points) / target.height
    distances = jnp.sqrt(errors[..., 0] ** 2 + errors[..., 1] ** 2 + NEAR**2)
    return (FAR * jnp.tanh(distances / FAR) @ target.stakes).min()
