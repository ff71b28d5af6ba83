"""The 2.5D skeleton (Li 2013, Sec. 5.1): joint angles in, image points and their depths out."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Point, Scalar

# An adult in shoes, in body heights.
HEAD, SPINE, SHOULDER_DROP = 0.135, 0.365, 0.05
UPPER_ARM, FOREARM = 0.165, 0.14
THIGH, SHIN, ANKLE_HEIGHT = 0.222, 0.222, 0.056
SOLE, HEEL, TOE = 0.044, 0.033, 0.118  # below the ankle, behind it, and ahead of it
SHOULDER_HALF_WIDTH, HIP_HALF_WIDTH = 0.088, 0.052
LEG = THIGH + SHIN + ANKLE_HEIGHT
_OUTWARD = np.array([1.0, -1.0], np.float32)
# From forward, down and left to across, down and near: what the heading's cosine and sine
# multiply, and the rest.
_TURN = np.array([np.diag([1, 0, -1]), np.fliplr(np.diag([1, 0, 1])), np.diag([0, 1, 0])], float)
_product = partial(jnp.matmul, precision="highest")
_TILT_AT_PELVIS, _TILT_PER_HEIGHT = 0.65, 0.7  # shares of `Pose.tilt`
_TOE_OUT = 0.1  # radians


class Angles(NamedTuple):
    """Joint angles in radians, all zero for someone at attention. Pairs are left, right."""

    lean: Float[Array, ""]
    """Of the trunk, forwards."""
    sway: Float[Array, ""]
    """Of the trunk, to the person's left."""
    nod: Float[Array, ""]
    """Of the head, forwards from the trunk."""
    hip: Float[Array, "2"]
    """Of the thigh, forwards from the vertical."""
    knee: Float[Array, "2"]
    leg_spread: Float[Array, "2"]
    shoulder: Float[Array, "2"]
    """Of the upper arm, forwards from the vertical."""
    elbow: Float[Array, "2"]
    arm_spread: Float[Array, "2"]
    ankle: Float[Array, "2"]
    """Dorsiflexion: of the toes, towards the shin."""

    @staticmethod
    def upright() -> "Angles":
        return Angles(*[jnp.zeros(())] * 3, *[jnp.zeros(2)] * 7)

    def sides_exchanged(self) -> "Angles":
        """The left limbs do what the right ones did. From the side, the outline hardly changes."""
        return Angles(*(angle[::-1] if angle.ndim else angle for angle in self))


class Pose(NamedTuple):
    """A body in an image."""

    pelvis: Point
    height: Scalar
    """Standing height, in pixels."""
    heading: Scalar
    """Radians: 0 faces the image's right, π/2 the camera."""
    angles: Angles
    girth: Float[Array, "4"]
    """Thickness of head, trunk, arms and legs, over an average adult's."""
    tilt: Scalar = 0.22
    """How steeply the camera looks down on the feet: nearer things are lower in the image."""


@jax.jit  # so that it is traced once
def landmarks(pose: Pose) -> Float[Array, "joints 3"]:
    """x, y and nearness to the camera of each of `JOINTS`, in pixels."""
    # Matrix products end XLA's fused loops, which would otherwise repeat the slow sines. Unlike
    # barriers, they also let it merge the calls on one pose.
    cos, sin = jnp.cos(pose.heading), jnp.sin(pose.heading)
    turn = cos * _TURN[0] + sin * _TURN[1] + _TURN[2]
    points = _product(turn, _in_body_frame(pose.angles))
    # Most cameras stand near head height, so they look down more steeply on lower parts.
    lower = (
        np.array([[0], [1], [0]])
        * points[2]
        * pose.tilt
        * (_TILT_AT_PELVIS + _TILT_PER_HEIGHT * points[1])
    )
    return ((points + lower) * pose.height + jnp.pad(pose.pelvis, (0, 1))[:, None]).T


def joints(pose: Pose) -> Float[Array, "joints 2"]:
    """The image positions of `JOINTS`."""
    return landmarks(pose)[:, :2]


def pelvis_height(angles: Angles) -> Float[Array, ""]:
    """How high the pelvis is, in body heights, when the lower foot is on the ground."""
    reach = THIGH * jnp.cos(angles.hip) + SHIN * jnp.cos(angles.hip - angles.knee)
    return reach.max() + ANKLE_HEIGHT


def _in_body_frame(angles: Angles) -> Float[Array, "3 joints"]:
    """Forward, down and left of the pelvis, in body heights."""
    values = jnp.hstack([*angles, 1.0])
    swing, spread = _product(values, _bone_angles().reshape(-1, len(values)).T).reshape(2, -1)
    # Each bone starts straight down, is swung forwards, and is then spread to the left. That gives
    # sin(swing) cos(spread), cos(swing) cos(spread) and sin(spread).
    (first, _, third), quarter = np.eye(3)[..., None], np.pi / 2
    swung = jnp.sin(swing * (1 - third) + quarter * (1 - first))
    bones = swung * jnp.sin(spread + quarter * (1 - third))
    lengths, sideways = _chain()
    return _product(bones, lengths.T) + third * sideways


def _bone_angles() -> Float[np.ndarray, "2 bones values"]:
    """Each bone's swing and spread, as sums of the fields of `Angles` and 1."""
    values = np.eye(18)
    (lean, sway, nod), one, outward = values[:3], values[-1], _OUTWARD[:, None]
    hip, knee, legs, shoulder, elbow, arms, ankle = values[3:-1].reshape(7, 2, -1)
    arms, legs, sole = outward * arms, outward * legs, hip - knee + ankle
    foot = sole + np.pi / 2 * one
    swing = [-lean, -lean - nod, shoulder, shoulder + elbow, hip, hip - knee, sole, foot]
    spread = [-sway, -sway, arms, arms / 2, legs, legs, legs, _TOE_OUT * outward * one]
    return np.stack([np.vstack(swing), np.vstack(spread)])


def _chain() -> tuple[Float[np.ndarray, "joints bones"], Float[np.ndarray, " joints"]]:
    """How much of each bone leads from the pelvis to each joint, and its offset to the left."""
    bones = np.eye(15)  # the last is the unit step to the left
    spine, head = bones[:2]
    upper_arm, forearm, thigh, shin, sole, foot = bones[2:-1].reshape(6, 2, -1)
    outward = np.outer(_OUTWARD, bones[-1])
    neck = -SPINE * spine
    shoulder = neck + SHOULDER_DROP * spine + SHOULDER_HALF_WIDTH * outward
    arm = np.cumsum([shoulder, UPPER_ARM * upper_arm, FOREARM * forearm], 0)
    leg = np.cumsum([HIP_HALF_WIDTH * outward, THIGH * thigh, SHIN * shin], 0)
    feet = leg[-1] + SOLE * sole + np.stack([-HEEL * foot, TOE * foot])
    chain = np.vstack([neck - HEAD * head, neck, *arm, *leg, *feet.swapaxes(0, 1)])
    return chain[:, :-1], chain[:, -1]
