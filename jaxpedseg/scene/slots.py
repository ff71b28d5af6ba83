"""Step the person in each slot."""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, PRNGKeyArray

from jaxpedseg import background, person
from jaxpedseg.arrays import Frame, Scalar
from jaxpedseg.scene.hints import Hints, add_to_view
from jaxpedseg.scene.occlusion import rivals
from jaxpedseg.scene.tracks import Tracks


def follow_all(
    config: person.Config,
    params: person.Params,
    people: person.State,
    key: PRNGKeyArray,
    frame: Frame,
    scenery: background.Output,
    reduction: int,
    tracks: Tracks,
    hints: Hints | None,
    dt: Scalar,
) -> tuple[person.State, person.Output]:
    """Everyone in turn. Under `vmap` an empty slot would cost as much as a full one."""
    present, boxes = tracks.ids != 0, tracks.boxes

    def follow(slot: Array, state: person.State) -> tuple[person.State, person.Output]:
        others = rivals(slot, boxes, people.appearance.mask, present & ~tracks.born)
        view = person.observe(config.window, frame, boxes[slot], scenery, reduction, *others)
        if hints is not None:
            view = add_to_view(hints, tracks.rows[slot], view)
        birth_key, step_key = jax.random.split(jax.random.fold_in(key, tracks.ids[slot]))
        state = lax.cond(
            tracks.born[slot], lambda: person.init(config, params, birth_key, view), lambda: state
        )
        return person.step(config, params, state, step_key, view, dt)

    traced_once = jax.jit(follow)
    _, shapes = traced_once.eval_shape(
        jnp.zeros((), int), jax.tree.map(lambda leaf: leaf[0], people)
    )
    nothing = jax.tree.map(lambda leaf: jnp.ones(leaf.shape, leaf.dtype), shapes)
    return lax.map(
        lambda row: lax.cond(present[row[0]], traced_once, lambda _, state: (state, nothing), *row),
        (jnp.arange(len(present)), people),
    )
