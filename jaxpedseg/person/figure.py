"""What is reported of one person's pose."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxpedseg import pose as skeleton
from jaxpedseg.arrays import Plane
from jaxpedseg.image import box_filter, sample_points
from jaxpedseg.person.view import View
from jaxpedseg.pose import tracker

HALF_CONFIDENCE = 0.08  # the expected error, in body heights, at which a joint's confidence is 1/2
LEAST_SHOWN = 0.15  # of the mask about a joint, for it to be visible


class Figure(NamedTuple):
    pose: skeleton.Pose
    offsets: Float[Array, "joints 2"]
    """From the pose's joints to where the heatmaps show them."""
    phase: Float[Array, ""]
    """Strides since a strike of the left heel."""
    exchanged: Bool[Array, ""]
    """Toggles whenever left and right trade names."""
    sides_odds: Float[Array, ""]
    """The log odds, from the frames so far, that those are their true names."""
    sides_evidence: Float[Array, ""]
    """What this frame adds."""
    joint_confidence: Float[Array, " joints"]
    joint_visible: Bool[Array, " joints"]
    visible_share: Float[Array, ""]
    keypoints: skeleton.Keypoints
    """The joints that were given."""


def no_figure() -> Figure:
    """A figure of the right shapes, for filling buffers."""
    zero, count = jnp.zeros(()), len(skeleton.JOINTS)
    nobody = skeleton.Pose(jnp.zeros(2), zero, zero, skeleton.Angles.upright(), jnp.ones(4), zero)
    unsure, unseen = jnp.zeros(count), jnp.zeros(count, bool)
    unknown = skeleton.Keypoints.unknown()
    return Figure(
        nobody, unknown.points, zero, jnp.array(False), zero, zero, unsure, unseen, zero, unknown
    )


def describe(view: View, posed: tracker.Output, mask: Plane) -> Figure:
    """Judge a pose against the mask. A joint is visible if the person shows at it."""
    joints = posed.joints
    in_frame = ((joints >= -0.5) & (joints < view.frame_size - 0.5)).all(1)
    shown = box_filter(mask, 2)
    body = skeleton.limbs(posed.pose)
    middles = (body.start[:, :2] + body.end[:, :2]) / 2
    areas = body.radii.sum(1) * (
        jnp.sqrt(((body.end - body.start)[:, :2] ** 2).sum(1) + 1e-6) + body.radii[:, 0]
    )
    limb_shown = jnp.clip(2 * sample_points(shown, view.window.from_source(middles)), 0, 1)
    return Figure(
        pose=posed.pose,
        offsets=joints - skeleton.joints(posed.pose),
        phase=posed.phase,
        exchanged=posed.naming.exchanged,
        sides_odds=posed.naming.odds,
        sides_evidence=posed.sides_evidence,
        joint_confidence=in_frame * 0.5 ** ((posed.errors / HALF_CONFIDENCE) ** 2),
        joint_visible=in_frame
        & (sample_points(shown, view.window.from_source(joints)) > LEAST_SHOWN),
        visible_share=limb_shown @ areas / areas.sum(),
        keypoints=view.keypoints or skeleton.Keypoints.unknown(),
    )
