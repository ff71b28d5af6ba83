"""Step the person in each slot."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, PRNGKeyArray, PyTree

from jaxpedseg import background, network, person
from jaxpedseg.arrays import Frame, Scalar
from jaxpedseg.scene.hints import Hints, add_to_view
from jaxpedseg.scene.occlusion import rivals
from jaxpedseg.scene.tracks import Tracks

Flags: TypeAlias = Bool[Array, " slots"]
Follow: TypeAlias = Callable[[PyTree, Array, PyTree, Array], tuple[PyTree, PyTree]]
"""`follow(shared, slot, state, born) -> (state, output)`. `shared` is all else that it reads."""
OverSlots: TypeAlias = Callable[[Follow, PyTree, PyTree, Flags, Flags], tuple[PyTree, PyTree]]
"""A way to step every present slot. An empty one keeps its state, and its output is all ones."""


class Shared(NamedTuple):
    """What everyone in a frame sees."""

    key: PRNGKeyArray
    frame: Frame
    scenery: background.Output
    tracks: Tracks
    predictions: network.Prediction
    own: Flags
    """Whose prediction shows them."""
    hints: Hints | None
    dt: Scalar
    last_masks: Float[Array, "slots height width"]
    reach: Float[Array, "slots 4"]
    """Each box with room for the mask to grow."""


def in_turn(
    follow: Follow, shared: PyTree, states: PyTree, present: Flags, born: Flags
) -> tuple[PyTree, PyTree]:
    """One person after another, in place, so that an empty slot costs nothing on a CPU."""
    # Without the checkpoint, a gradient would store the intermediates of empty slots too.
    traced_once = jax.jit(jax.checkpoint(follow, prevent_cse=False))
    slots = jnp.arange(len(present))

    def step(states: PyTree, slot: Array) -> tuple[PyTree, PyTree]:
        return traced_once(shared, slot, jax.tree.map(lambda leaf: leaf[slot], states), born[slot])

    def visit(results: PyTree, slot: Array) -> PyTree:
        return jax.tree.map(
            lambda rows, new: lax.dynamic_update_index_in_dim(rows, new, slot, 0),
            results,
            step(results[0], slot),
        )

    def unless_empty(results: PyTree, slot: Array) -> tuple[PyTree, None]:
        return lax.cond(present[slot], visit, lambda same, _: same, results, slot), None

    _, shapes = jax.eval_shape(step, states, slots[0])
    outputs = jax.tree.map(lambda leaf: jnp.ones((len(slots), *leaf.shape), leaf.dtype), shapes)
    return lax.scan(unless_empty, (states, outputs), slots)[0]


def follow_everyone(
    config: person.Config,
    params: person.Params,
    people: person.State,
    shared: Shared,
    reduction: int,
    over_slots: OverSlots = in_turn,
) -> tuple[person.State, tuple[person.Output, person.View]]:
    """Each slot's new state, its output, and what it saw."""

    def follow(shared: Shared, slot: Array, state: person.State, born: Array) -> PyTree:
        key, frame, scenery, tracks, predictions, own, hints, dt, last_masks, reach = shared
        others = rivals(slot, reach, last_masks, (tracks.ids != 0) & ~tracks.born)
        found = jax.tree.map(lambda leaf: leaf[slot], predictions)
        # Someone else's mask and joints tell only where this person is not.
        mask = jnp.where(own[slot], found.mask, jnp.minimum(found.mask, 0))
        found = found._replace(mask=mask, heatmaps=own[slot] * found.heatmaps)
        view = person.observe(config.window, frame, reach[slot], scenery, reduction, *others, found)
        view = view._replace(body=tracks.boxes[slot])
        if hints is not None:
            view = add_to_view(hints, tracks.rows[slot], view)
        salts = tracks.ids[slot] * jnp.array([-1, 1])
        birth_key, step_key = jax.vmap(jax.random.fold_in, (None, 0))(key, salts)
        state = lax.cond(born, lambda: person.init(config, params, birth_key, view), lambda: state)
        state, output = person.step(config, params, state, step_key, view, dt)
        return state, (output, view)

    return over_slots(follow, shared, people, shared.tracks.ids != 0, shared.tracks.born)
