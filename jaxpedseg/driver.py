"""Runs a pure step over any number of frames in constant memory, as a jitted scan over chunks.

A thread decodes the next chunks while the device computes one and the caller takes the last.
"""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, PyTree

Tag = TypeVar("Tag")
Item = TypeVar("Item")
Step: TypeAlias = Callable[[Any, Any, Any, Any], tuple[Any, Any]]
"""`step(config, params, state, input) -> (state, output)`."""
PaddedStep: TypeAlias = Callable[[Any, Any, Any, Any, Bool[Array, ""]], tuple[Any, Any]]
"""A step with one more argument, `valid`, which is false on padding."""

LONGEST_CHUNK, CHUNK_BYTES = 16, 24 << 20


def chunk_length(frame_bytes: int) -> int:
    """Enough frames to hide the cost of a call. The video's length plays no part, so that one
    compiled program serves every video of a size."""
    return max(1, min(LONGEST_CHUNK, CHUNK_BYTES // frame_bytes))


def start(init: Callable[..., Any], config: Hashable, params: PyTree, *arguments: Any) -> PyTree:
    """`init(config, params, *arguments)`, compiled."""
    return compiled(_start)(init, config, _as_arrays(params), *arguments)


def drive(
    step: PaddedStep,
    config: Hashable,
    params: PyTree,
    state: PyTree,
    inputs: Iterable[tuple[Tag, PyTree]],
    *,
    length: int,
    flush: int = 0,
    read_ahead: bool = True,
) -> Generator[tuple[Tag | None, PyTree]]:
    """Scan `step` over (tag, input) pairs, and yield (tag, output) with the output on the host.

    `flush` padding steps follow the last input, and their outputs come with the tag None.
    Without `read_ahead`, a chunk's outputs are all yielded before the next input is asked for.
    The buffers of `state` are reused, so the caller must not touch it again.
    """
    params = jax.device_put(_as_arrays(params))
    chunks = _chunks(inputs, length, flush)
    running: deque[tuple[list[Tag | None], PyTree]] = deque()
    with closing(prefetched(chunks) if read_ahead else chunks) as ready:
        for tags, stacked, valid in ready:
            # This returns before the work is done, which goes on while older outputs are used.
            state, outputs = compiled(_scan, "state")(step, config, params, state, stacked, valid)
            running.append((tags, outputs))
            if len(running) > read_ahead:
                yield from _unstacked(*running.popleft())
        if running:
            yield from _unstacked(*running.popleft())


def unless_padding(
    step: Step, config: Hashable, params: PyTree, state: PyTree, item: PyTree, valid: Array
) -> tuple[PyTree, PyTree]:
    """`step` on a real input; on padding, the state untouched and an output of zeros."""
    traced_once = jax.jit(step, static_argnums=0)
    _, output = traced_once.eval_shape(config, params, state, item)
    return jax.lax.cond(
        valid,
        lambda: traced_once(config, params, state, item),
        lambda: (state, jax.tree.map(jnp.zeros_like, output)),
    )


def prefetched(items: Iterator[Item], depth: int = 2) -> Generator[Item]:
    """The same items, none of them None, made by a thread that stays `depth` ahead."""
    thread = ThreadPoolExecutor(1)
    try:
        coming = deque(thread.submit(next, items, None) for _ in range(depth))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item
    finally:
        thread.shutdown(cancel_futures=True)


def _chunks(
    inputs: Iterable[tuple[Tag, PyTree]], length: int, flush: int
) -> Generator[tuple[list[Tag | None], PyTree, np.ndarray]]:
    """Tags, stacked inputs and validity. Padding repeats an input, so every shape is the same."""
    inputs = iter(inputs)
    items: list[PyTree] = []
    while (pairs := list(itertools.islice(inputs, length))) or (flush and items):
        items = [item for _, item in pairs] or items[-1:]
        items += items[-1:] * (length - len(items))
        flushed = min(flush, length - len(pairs))
        flush -= flushed
        tags: list[Tag | None] = [tag for tag, _ in pairs]
        stacked = jax.device_put(jax.tree.map(lambda *leaves: np.stack(leaves), *items))
        yield tags + [None] * flushed, stacked, np.arange(length) < len(pairs)


def _unstacked(tags: list[Tag], outputs: PyTree) -> Iterator[tuple[Tag, PyTree]]:
    leaves, structure = jax.tree.flatten(jax.device_get(outputs))
    for index, tag in enumerate(tags):
        yield tag, jax.tree.unflatten(structure, [leaf[index] for leaf in leaves])


def _start(init: Callable[..., Any], config: Hashable, params: PyTree, *arguments: Any) -> PyTree:
    # A weak type would turn strong in the first chunk, and the second would compile again.
    state = init(config, params, *arguments)
    return jax.tree.map(
        lambda leaf: jnp.array(leaf, jnp.result_type(leaf)) if jax.typeof(leaf).weak_type else leaf,
        state,
    )


def _scan(
    step: PaddedStep, config: Hashable, params: PyTree, state: PyTree, items: PyTree, valid: Array
) -> tuple[PyTree, PyTree]:
    return jax.lax.scan(lambda state, x: step(config, params, state, *x), state, (items, valid))


@functools.cache
def compiled(function: Callable[..., Any], *donated: str) -> Callable[..., Any]:
    """Only the outermost `jit` may have compiler options, so the core leaves them to this one."""
    options: dict[str, Any] = {}
    if jax.default_backend() == "cpu":
        options["xla_cpu_prefer_vector_width"] = 512
        if jax.__version_info__ < (0, 12):
            # It drops optimization barriers before fusion, which then repeats shared work.
            options["xla_disable_hlo_passes"] = "cse_barrier_expander"
            # Its YNNPACK fusions give wrong sums of some broadcast products.
            options["xla_cpu_experimental_ynn_fusion_type"] = ""
    return jax.jit(
        function, static_argnums=(0, 1), donate_argnames=donated, compiler_options=options
    )


def _as_arrays(params: PyTree) -> PyTree:
    """Floats and arrays alike, so that defaults and tuned values share one compiled program."""
    return jax.tree.map(lambda leaf: np.asarray(leaf, np.float32), params)
