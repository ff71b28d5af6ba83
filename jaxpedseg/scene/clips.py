"""A whole clip in one pure call."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, UInt8

from jaxpedseg import person
from jaxpedseg.arrays import Frame, Plane, Scalar
from jaxpedseg.image.checks import expect_frames
from jaxpedseg.parameters import in_range
from jaxpedseg.scene import lookahead, model
from jaxpedseg.scene.hints import Hints
from jaxpedseg.scene.observation import Observation
from jaxpedseg.scene.people import People
from jaxpedseg.scene.settings import Config, Params
from jaxpedseg.scene.tracks import Detections

Frames = UInt8[Array, "frames height width 3"]


class Scanned(NamedTuple):
    """Every field has a row for each frame."""

    masks: Int[Array, "frames height width"]
    """Each visible pixel's person by their id, and 0 elsewhere."""
    people: People
    soft_masks: person.Mask
    """Of each slot, for `person.lift`."""
    overflow: Int[Array, " frames"]
    """How many people found no slot."""

    def probability(self, frames: Frames) -> Float[Array, "frames height width"]:
        """That a pixel shows someone. Gradients pass through this and the joints, not `masks`."""

        @jax.checkpoint
        def of_frame(row: tuple[person.Mask, Array, Frame]) -> Plane:
            masks, ids, frame = row
            odds = jax.vmap(person.lift, (0, None))(masks, frame)
            return (jax.nn.sigmoid(odds) * (ids != 0)[:, None, None]).max(0)

        return lax.map(of_frame, (self.soft_masks, self.people.ids, jnp.asarray(frames)))


def scan(
    config: Config,
    params: Params,
    frames: Frames,
    dt: Scalar | Float[Array, " frames"] = 1 / 25,
    detections: Detections | None = None,
    hints: Hints | None = None,
    seed: int | Int[Array, ""] = 0,
) -> Scanned:
    """Frames in, masks and people out: `init`, `step` and the look-ahead over a whole clip.

    It works under a plain `jit`, `vmap` and `grad`. `dt` is one interval for all frames, or one for
    each; `detections` and `hints` have a row for each frame. With a `config.lag` of 0 no result
    depends on a later frame. A value that an optimiser has pushed out of its range counts as just
    inside it.
    """
    expect_frames("frames", frames, ("frames", "height", "width", 3))
    params, frames, count = in_range(params, Params()), jnp.asarray(frames), len(frames)
    samples = config.background.priming_frames if config.lag else 1
    primed = model.init(
        config, params, frames[np.linspace(0, count - 1, samples).round().astype(int)], seed
    )
    intervals = jnp.broadcast_to(jnp.asarray(dt, float), count)
    _, outputs = lax.scan(
        lambda state, seen: model.step(config, params, state, seen),
        primed,
        Observation(frames, intervals, detections, hints),
    )

    def report(held: lookahead.State, index: Array) -> tuple[lookahead.State, People]:
        record = jax.tree.map(lambda rows: rows[jnp.minimum(index, count - 1)], outputs.record)
        return lookahead.step(config, params, held, record, index < count)

    _, late = lax.scan(report, lookahead.init(config), jnp.arange(count + config.lag))
    people = jax.tree.map(lambda rows: rows[config.lag :], late)
    masks = jax.vmap(lambda ids, owners: jnp.append(0, ids)[owners])(people.ids, outputs.owners)
    return Scanned(masks, people, outputs.masks, outputs.overflow)
