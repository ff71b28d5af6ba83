"""Step the person in each slot."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, PyTree

type Flags = Bool[Array, " slots"]
type Follow = Callable[[PyTree, Array, PyTree, Array], tuple[PyTree, PyTree]]
"""`follow(shared, slot, state, born) -> (state, output)`. `shared` is all else that it reads."""
type OverSlots = Callable[[Follow, PyTree, PyTree, Flags, Flags], tuple[PyTree, PyTree]]
"""A way to step every present slot. An empty one keeps its state, and its output is all ones."""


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
