"""The last few frames before a label, recorded from a run, to be stepped again under a gradient.

All kinds start from the state that the run had, and call the functions that the run called.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PyTree

from jaxpedseg import person, scene
from jaxpedseg.arrays import Image
from jaxpedseg.person import appearance, retouch, segmenter
from jaxpedseg.person.appearance import Appearance
from jaxpedseg.pose import Pose
from jaxpedseg.tuning.leaves import in_group
from jaxpedseg.tuning.losses import JointTarget, MaskTarget, joint_loss, mask_loss

type Losses = Float[Array, "2"]
"""Of the masks, and of the joints."""


class SceneReplay(NamedTuple):
    """Whole frames through `scene.step`, so that the gradient reaches every tunable leaf."""

    state: scene.State
    observations: scene.Observation
    """With a row for each frame."""
    masks: MaskTarget
    """In the last frame. It has a row for each slot, as have the joints."""
    joints: JointTarget

    def losses(self, config: scene.Config, params: scene.Params) -> Losses:
        def step(state: scene.State, seen: scene.Observation) -> tuple[scene.State, tuple]:
            state, output = scene.step(config, params, state, seen)
            return state, (output.masks, output.record.figures.pose)

        masks, poses = _last(lax.scan(step, self.state, self.observations)[1])
        of_masks = jax.vmap(mask_loss)(masks, self.masks)
        return jnp.stack([of_masks.sum(), jax.vmap(joint_loss)(poses, self.joints).sum()])


class PersonReplay(NamedTuple):
    """One person's window through the segmenter, with the poses that the run found.

    It reaches only the group `cues`, but is far cheaper, and has one shape for every video.
    """

    appearance: Appearance
    views: person.View
    """With a row for each frame, as have the poses and the intervals."""
    poses: Pose
    intervals: Float[Array, " frames"]
    mask: MaskTarget
    """In the last frame."""

    def masks(self, config: person.Config, params: person.Params) -> person.Mask:
        def step(last: Appearance, row: tuple) -> tuple[Appearance, person.Mask]:
            view, posed, dt = row
            # The flow only starts from the last mask, which is not worth a backward pass.
            context = segmenter.context_of(view, lax.stop_gradient(last), config.sharp_flow)
            past = appearance.carried_forward(last, view, context.motion)
            context = context._replace(past=past, belief=past.mask, pose=posed, own=params.own)
            return segmenter.segment_and_learn(config, params, context, dt)

        return lax.scan(step, self.appearance, (self.views, self.poses, self.intervals))[1]

    def losses(self, config: scene.Config, params: scene.Params) -> Losses:
        mask = _last(self.masks(config.person, params.person))
        return jnp.stack([mask_loss(mask, self.mask), 0.0])


class RetouchReplay(NamedTuple):
    """One person in one frame, from a run whose retouch was blank."""

    view: person.View
    pose: Pose
    coefficients: Image
    mask: MaskTarget
    drift: Float[Array, " features-1"] | None = None
    """Added to each pixel's features, as another person or another light would change them."""

    def losses(self, config: scene.Config, params: scene.Params) -> Losses:
        own = params.person
        if own.retouch is not None and self.drift is not None:
            own = own._replace(retouch=retouch.drifted(own.retouch, self.drift))
        mask = segmenter.reported(own, self.view, self.pose, self.coefficients)
        return jnp.stack([mask_loss(mask, self.mask), 0.0])


type Replay = RetouchReplay | PersonReplay | SceneReplay


def replay_kind(free: tuple[str, ...]) -> type[Replay]:
    """The cheapest kind that reaches all of these leaves."""
    if all(in_group(name, "retouch") for name in free):
        return RetouchReplay
    return PersonReplay if all(in_group(name, "masks") for name in free) else SceneReplay


def _last(rows: PyTree) -> PyTree:
    return jax.tree.map(lambda leaf: leaf[-1], rows)
