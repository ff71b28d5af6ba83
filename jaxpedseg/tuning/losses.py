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
# With a gentler loss, the weights make right pixels surer, which changes no mask.
STEEPNESS, ENTROPY = 2.0, 0.03  # of the soft mistake, and the weight of the cross-entropy
SPECK = 0.05  # of the usual area: people much smaller than this count for less


class MaskTarget(NamedTuple):
    """A grid of source pixels about one person. Its shape does not depend on the frame's."""

    points: Float[Array, "rows columns 2"]
    colours: UInt8[Array, "rows columns 3"]
    loss_weights: Plane
    """What a mistake adds to 1 - F of all people together: positive on the person, negative off
    them, and 0 if not scored. Someone of the usual size is worth 1/2."""
    own_share: Float[Array, ""]
    """How far the person's own 1 - F counts in place of that."""


class JointTarget(NamedTuple):
    points: Float[Array, "joints 2"]
    loss_weights: Float[Array, " joints"]
    """0 for a joint that is not labelled."""
    height: Float[Array, ""]


def log_odds_at(mask: person.Mask, target: MaskTarget) -> Plane:
    """What `person.lift` gives at the target's pixels."""
    coefficients = sample_points(mask.coefficients, mask.window.from_source(target.points))
    return apply_coefficients(coefficients, mask.guide(target.colours / 255))


def mask_loss(mask: person.Mask, target: MaskTarget) -> Float[Array, ""]:
    """The expected cost of the mistakes. Some cross-entropy reaches pixels that are far off too."""
    margin = jnp.sign(target.loss_weights) * log_odds_at(mask, target)
    wrong = jax.nn.sigmoid(-STEEPNESS * margin)
    cost = (jnp.abs(target.loss_weights) * (wrong + ENTROPY * jax.nn.softplus(-margin))).sum()
    # F's denominator. With the labelled area alone, losing someone would cost only half of their F.
    labelled_and_found = (
        2 * jnp.maximum(target.loss_weights, 0) - target.loss_weights * wrong
    ).sum()
    return cost * (1 - target.own_share + target.own_share / (labelled_and_found + SPECK))


def joint_loss(posed: pose.Pose, target: JointTarget) -> Float[Array, ""]:
    """The distance in body heights, with left and right exchanged if that fits better.

    The sides are named by a hard decision, which no gradient could mend.
    """
    joints = pose.joints(posed)
    errors = (jnp.stack([joints, joints[pose.OTHER_SIDE]]) - target.points) / target.height
    distances = jnp.sqrt(errors[..., 0] ** 2 + errors[..., 1] ** 2 + NEAR**2)
    return (FAR * jnp.tanh(distances / FAR) @ target.loss_weights).min()
