"""Where a person stands in their box, and how they differ from the average walker."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxpedseg.arrays import Box, Point, Scalar
from jaxpedseg.parameters import Positive, Share, Weight
from jaxpedseg.pose.dynamics import Stride
from jaxpedseg.pose.likelihoods import Observed
from jaxpedseg.pose.skeleton import HEAD, SPINE, Angles, Pose

NARROWEST, WIDEST = 0.25, 0.55  # a walker's box, in heights
LEG_ANGLES = ("hip", "knee", "ankle")
_WAIST = 0.08  # body heights above and below the pelvis, in which the trunk is looked for
_PRIOR_MASS = 0.05  # of that area: evidence that the pelvis is where it was expected


class Placement(NamedTuple):
    """Each memory is the time, in seconds, in which a difference fades to 1/e."""

    box_memory: Positive = 1.1  # s
    girth_memory: Positive = 4.4  # s
    posture_memory: Positive = 0.59  # s
    crouch_memory: Positive = 0.4  # s
    crouch: Share = 0.9  # of the legs' lasting difference from the gait, that is adopted
    stride_memory: Positive = 0.044  # s
    continuity: Share = 0.5  # of a jump of the gait, that is taken gradually
    shrinking: Weight = 0.8  # per second: a box that shrinks faster has lost sight of a part
    trunk_reach: Positive = 0.21  # body heights to either side, in which the trunk is looked for


class Style(NamedTuple):
    """What the fits so far have found."""

    offset: Float[Array, "2"]
    """From the middle of the box's top to above the pelvis at head height, in box heights."""
    stature: Float[Array, ""]
    """Body height over box height."""
    girth: Float[Array, "4"]
    recent: Angles
    """Differences from the gait's angles."""
    habit: Angles
    """Those differences that do not come and go with the stride."""

    def legs_exchanged(self) -> "Style":
        legs = {name: getattr(self.recent, name)[::-1] for name in LEG_ANGLES}
        return self._replace(recent=self.recent._replace(**legs))


def plain_style() -> Style:
    """An average adult who fills their box."""
    return Style(jnp.zeros(2), jnp.ones(()), jnp.ones(4), Angles.upright(), Angles.upright())


def whole_body(box: Box, frame_size: Point, least_height: Scalar = 0.0) -> Box:
    """Grow a box that hugs only what shows: it ends at the frame's edge, or has just shrunk."""
    start, end = box[:2], box[:2] + box[2:]
    cut_start, cut_end = jnp.abs(start) < 2, jnp.abs(end - frame_size) < 2
    by_width = jnp.where(cut_start[1] | cut_end[1], box[2] / WIDEST, 0)
    height = jnp.maximum(jnp.maximum(box[3], least_height), by_width)
    width = jnp.maximum(box[2], jnp.where(cut_start[0] | cut_end[0], NARROWEST * height, 0))
    size = jnp.stack([width, height])
    return jnp.concatenate([jnp.where(cut_start & ~cut_end, end - size, start), size])


def placed(params: Placement, style: Style, observed: Observed, box: Box, tilt: Scalar) -> Pose:
    """The person's own posture, placed about the trunk: the box itself sways with the limbs."""
    height = style.stature * box[3]
    pelvis = _top(box) + style.offset * box[3] + jnp.array([0, HEAD + SPINE]) * height
    x, y = observed.window.axes(observed.evidence.shape)
    right, below = x[0] - pelvis[0], y[:, 0] - pelvis[1]
    across = jnp.exp(-((right / (params.trunk_reach * height)) ** 2) / 2)
    down = jnp.exp(-((below / (_WAIST * height)) ** 2) / 2)
    mass = across * (down @ jax.nn.relu(observed.evidence))
    prior = _PRIOR_MASS * across.sum() * down.sum() + 1e-6
    pelvis += jnp.array([1, 0]) * (mass @ right) / (mass.sum() + prior)
    return Pose(pelvis, height, 0.0, style.habit, style.girth, tilt)


def styled(expected: Pose, stride: Stride) -> Pose:
    """A particle's pose: its gait, added to the person's own posture."""
    return expected._replace(
        pelvis=expected.pelvis + jnp.array([1, 0]) * stride.slip * expected.height,
        heading=stride.heading,
        angles=jax.tree.map(jnp.add, stride.angles(), expected.angles),
    )


def continued(
    params: Placement, style: Style, expected: Pose, before: Stride, now: Stride, dt: Scalar
) -> Pose:
    """Where the fit starts. If the particles have jumped to another gait, the limbs have not."""
    foreseen = now._replace(phase=now.phase - now.cadence / 2 * dt)
    share = params.continuity * jnp.exp(-dt / params.stride_memory)
    angles = jax.tree.map(
        lambda recent, was, would_be: recent + share * (was - would_be),
        style.recent,
        before.angles(),
        foreseen.angles(),
    )
    return styled(expected._replace(angles=angles), now)


def adapted(
    params: Placement, style: Style, pose: Pose, stride: Stride, box: Box, dt: Scalar
) -> Style:
    """Learn from a fitted pose, and fade towards the plain style."""
    in_box, girth, posture, crouch, passing = (
        jnp.exp(-dt / memory)
        for memory in (
            params.box_memory,
            params.girth_memory,
            params.posture_memory,
            params.crouch_memory,
            params.stride_memory,
        )
    )
    found = jax.tree.map(jnp.subtract, pose.angles, stride.angles())
    habit = jax.tree.map(lambda angle: posture * angle, found)
    # Legs swing too much for one frame to tell a crouch, so theirs is an average, of both sides.
    legs = {
        name: crouch * getattr(style.habit, name)
        + (1 - crouch) * params.crouch * getattr(found, name).mean()
        for name in LEG_ANGLES
    }
    habit = habit._replace(**legs, shoulder=jnp.full(2, habit.shoulder.mean()))
    crown = pose.pelvis - jnp.array([0, HEAD + SPINE]) * pose.height
    return Style(
        offset=in_box * (crown - _top(box)) / box[3],
        stature=1 + in_box * (pose.height / box[3] - 1),
        girth=1 + girth * (pose.girth - 1),
        recent=jax.tree.map(
            lambda lasting, angle: lasting + passing * (angle - lasting), habit, found
        ),
        habit=habit,
    )


def _top(box: Box) -> Float[Array, "2"]:
    return box[:2] - 0.5 + box[2] * jnp.array([0.5, 0.0])
