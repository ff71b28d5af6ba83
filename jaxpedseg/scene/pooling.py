"""The people of many streams in dense batches, so that an accelerator's cost follows their number.

Under `vmap` a `cond` runs both branches, so every empty slot would cost a step and a birth.
"""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, PyTree

from jaxpedseg.scene.slots import Flags, Follow, in_turn

STREAMS = "streams"
"""The name of the `vmap` axis across which `pooled` gathers."""
STREAMS_PER_BIRTH, PEOPLE_PER_STREAM = 16, 2  # which set the sizes of the batches


def vectorised() -> bool:
    """Whether this is being traced under the `vmap` over streams."""
    try:
        lax.axis_size(STREAMS)
    except NameError:
        return False
    return True


def as_mapped(
    follow: Follow, shared: PyTree, states: PyTree, present: Flags, born: Flags
) -> tuple[PyTree, PyTree]:
    """`pooled` under the `vmap` over streams, and `in_turn` anywhere else."""
    return (pooled if vectorised() else in_turn)(follow, shared, states, present, born)


def pooled(
    follow: Follow, shared: PyTree, states: PyTree, present: Flags, born: Flags
) -> tuple[PyTree, PyTree]:
    """Step each present slot, under a `vmap` whose axis is named `STREAMS`.

    `follow(shared, slot, state, born)` returns the state and an output, and `shared` holds all
    that it reads of its own stream. An empty slot keeps its state, and its output is all ones.
    """
    slots, streams = len(present), lax.axis_size(STREAMS)
    traced_once = jax.jit(jax.checkpoint(follow, prevent_cse=False))
    _, shapes = traced_once.eval_shape(shared, jnp.zeros((), int), _rows(states, 0), born[0])
    outputs = jax.tree.map(lambda leaf: jnp.ones((slots, *leaf.shape), leaf.dtype), shapes)
    # What is gathered is the same for every stream, so the work on it is done once.
    shared, results, present, born = lax.all_gather(
        (shared, (states, outputs), present, born), STREAMS
    )

    def visit(births: bool, results: PyTree, places: Array) -> PyTree:
        # The last batch is filled up with repeats of its first person, whose results are dropped.
        stream, slot = jnp.divmod(jnp.where(places < streams * slots, places, places[0]), slots)
        stepped = jax.vmap(traced_once, (0, 0, 0, None))(
            _rows(shared, stream), slot, _rows(results[0], (stream, slot)), jnp.asarray(births)
        )
        place = jnp.divmod(places, slots)
        return jax.tree.map(lambda old, new: old.at[place].set(new, mode="drop"), results, stepped)

    # A birth costs many steps and is rare, so births go in small batches of their own.
    for births, size in (
        (True, -(-streams // STREAMS_PER_BIRTH)),
        (False, PEOPLE_PER_STREAM * streams),
    ):
        chosen = (present & (born == births)).ravel()
        results = _in_batches(functools.partial(visit, births), results, chosen, size)
    return _rows(results, lax.axis_index(STREAMS))


def _in_batches(
    visit: Callable[[PyTree, Array], PyTree], results: PyTree, chosen: Array, size: int
) -> PyTree:
    """Visit the chosen places, `size` at a time. A loop of fixed length can be differentiated."""
    count = len(chosen)
    (places,) = jnp.nonzero(chosen, size=-(-count // size) * size, fill_value=count)

    def unless_empty(results: PyTree, batch: Array) -> tuple[PyTree, None]:
        return lax.cond(batch[0] < count, visit, lambda same, _: same, results, batch), None

    return lax.scan(unless_empty, results, places.reshape(-1, size))[0]


def _rows(tree: PyTree, index: Array | int | tuple[Array, Array]) -> PyTree:
    return jax.tree.map(lambda leaf: leaf[index], tree)
