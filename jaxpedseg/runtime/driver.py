"""Runs a pure step over any number of frames in constant memory, as a jitted scan over chunks.

A thread decodes the next chunks while the device computes one and the caller takes the last. A step
in several parts has a program and a thread for each, so that they compile and run side by side.
"""

import functools
import itertools
import math
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, PyTree

from jaxpedseg.runtime.program import Program, compiler_options, prepare
from jaxpedseg.scene.pooling import vectorised

type Step = Callable[[Any, Any, Any, Any], tuple[Any, Any]]
"""`step(config, params, state, input) -> (state, output)`."""
type PaddedStep = Callable[[Any, Any, Any, Any, Bool[Array, ""]], tuple[Any, Any]]
"""A step with one more argument, `valid`, which is false on padding."""
type Advance = Callable[[PyTree, np.ndarray], Callable[[], PyTree]]
"""Starts on a chunk and its validity. What it returns waits, and gives the outputs on the host."""
type Watch = Callable[[int, PyTree], None]
"""Is shown a step's index and its state, at the start and after each chunk, in that step's thread.
The next chunk reuses the state's memory."""

LONGEST_CHUNK, CHUNK_BYTES = 16, 12 << 20
_ALIGNMENT = 64


class Job(NamedTuple):
    """A scan of one stream, before it has any data."""

    steps: tuple[PaddedStep, ...]
    """The first takes the input, and each later one the input and the output of the one before."""
    config: Hashable
    params: PyTree
    states: tuple[PyTree, ...]
    item: PyTree
    """Of each step's state and of one input, only shapes and types count."""
    length: int

    def chunk(self) -> tuple[PyTree, jax.ShapeDtypeStruct]:
        """The shapes of a chunk and of its validity."""
        return stacked_like((self.item, np.True_), self.length)


def chunk_length(item: PyTree) -> int:
    """Enough frames to hide the cost of a call. The video's length plays no part, so that one
    compiled program serves every video of a size."""
    return max(
        1, min(LONGEST_CHUNK, CHUNK_BYTES // sum(leaf.nbytes for leaf in jax.tree.leaves(item)))
    )


def stacked_like(tree: PyTree, count: int, sharding: jax.NamedSharding | None = None) -> PyTree:
    """The shapes of `count` such trees in a stack."""
    return jax.tree.map(
        lambda leaf: jax.ShapeDtypeStruct((count, *leaf.shape), leaf.dtype, sharding=sharding), tree
    )


def starting(
    init: Callable[..., Any], config: Hashable, params: PyTree, *arguments: PyTree
) -> Program:
    """`init` on its way to being compiled. It is called with `params` and the `arguments`."""
    return prepare(_start, (init, config), params, *arguments)


def start(init: Callable[..., Any], config: Hashable, params: PyTree, *arguments: Any) -> PyTree:
    """`init(config, params, *arguments)`, compiled."""
    arguments = as_arrays(params), *jax.tree.map(jnp.asarray, arguments)
    return starting(init, config, *arguments)(*arguments)


@contextmanager
def alone(
    job: Job, first_states: Callable[[], PyTree], watch: Watch = lambda *_: None
) -> Iterator[Advance]:
    """Scan one stream by itself. The scans compile while `first_states` is at work."""
    params, (items, valid) = jax.device_put(job.params), job.chunk()
    programs: list[Program] = []
    for step, state in zip(job.steps, job.states, strict=True):
        seen = (items, programs[-1].results[1]) if programs else items
        programs.append(prepare(scan, (step, job.config), params, state, seen, valid, donated=1))
    states = list(first_states())
    for index, program in enumerate(programs):
        watch(index, states[index])
        program.wait()  # Here, where Ctrl-C can end it.

    def work(index: int, items: PyTree, valid: np.ndarray, before: Future | None) -> PyTree:
        seen = (items, before.result()) if before else items
        states[index], outputs = programs[index](params, states[index], seen, valid)
        watch(index, states[index])
        return jax.block_until_ready(outputs)

    def advance(items: PyTree, valid: np.ndarray) -> Callable[[], PyTree]:
        last: Any = None
        for index, thread in enumerate(threads):
            last = thread.submit(work, index, items, valid, last)
        return lambda: jax.device_get(last.result())

    # What one thread starts on a CPU runs in turn, even if it need not.
    threads = [ThreadPoolExecutor(1) for _ in programs]
    try:
        yield advance
    finally:
        for thread in threads:
            thread.shutdown(cancel_futures=True)


def in_series(
    steps: tuple[PaddedStep, ...],
    config: Hashable,
    params: PyTree,
    states: tuple[PyTree, ...],
    item: PyTree,
    valid: Array,
) -> tuple[tuple[PyTree, ...], PyTree]:
    """A job's steps as one."""
    stepped, seen = [], item
    for step, state in zip(steps, states, strict=True):
        state, output = step(config, params, state, seen, valid)
        stepped.append(state)
        seen = item, output
    return tuple(stepped), output


def drive[Tag](
    advance: Advance,
    inputs: Iterable[tuple[Tag, PyTree]],
    *,
    length: int,
    flush: int = 0,
    read_ahead: int = 1,
) -> Generator[tuple[Tag | None, PyTree]]:
    """Scan over (tag, input) pairs, and yield (tag, output) with the output on the host.

    `flush` padding steps follow the last input, and their outputs come with the tag None.
    `read_ahead` chunks are under way while one's outputs are yielded. With 0, the next input is
    not even asked for.
    """
    chunks = _chunks(inputs, length, flush)
    running: deque[tuple[list[Tag | None], Callable[[], PyTree]]] = deque()
    with closing(prefetched(chunks) if read_ahead else chunks) as ready:
        for tags, stacked, valid in ready:
            # This returns before the work is done, which goes on while older outputs are used.
            running.append((tags, advance(stacked, valid)))
            if len(running) > read_ahead:
                yield from _unstacked(*running.popleft())
        while running:
            yield from _unstacked(*running.popleft())


def unless_padding(
    step: Step, config: Hashable, params: PyTree, state: PyTree, item: PyTree, valid: Array
) -> tuple[PyTree, PyTree]:
    """`step` on a real input; on padding, the state untouched and an output of zeros."""
    if vectorised():
        # A `cond` would give each stream its own copy of `params`, and so split up pooled work.
        stepped = step(config, params, state, item)
        unchanged = state, jax.tree.map(jnp.zeros_like, stepped[1])
        return jax.tree.map(functools.partial(jnp.where, valid), stepped, unchanged)
    traced_once = jax.jit(step, static_argnums=0)
    _, output = traced_once.eval_shape(config, params, state, item)
    return jax.lax.cond(
        valid,
        lambda: traced_once(config, params, state, item),
        lambda: (state, jax.tree.map(jnp.zeros_like, output)),
    )


def prefetched[Item](items: Iterator[Item], depth: int = 2) -> Generator[Item]:
    """The same items, none of them None, made by a thread that stays `depth` ahead."""
    thread = ThreadPoolExecutor(1)
    try:
        coming = deque(thread.submit(next, items, None) for _ in range(depth))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item
    finally:
        thread.shutdown(cancel_futures=True)


def _chunks[Tag](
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
        stacked = jax.tree.map(stack, *items)
        yield tags + [None] * flushed, stacked, np.arange(length) < len(pairs)


def stack(*leaves: np.ndarray) -> np.ndarray:
    first = np.asarray(leaves[0])
    if len(leaves) == 1 and not first.ctypes.data % _ALIGNMENT:
        return first[None]
    return np.stack(leaves, out=aligned_empty((len(leaves), *first.shape), first.dtype))


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """At an address that XLA on a CPU takes as it is. From any other, it makes a copy."""
    size = math.prod(shape) * dtype.itemsize
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % _ALIGNMENT :][:size].view(dtype).reshape(shape)


def _unstacked[Tag](tags: list[Tag], outputs: Callable[[], PyTree]) -> Iterator[tuple[Tag, PyTree]]:
    leaves, structure = jax.tree.flatten(outputs())
    for index, tag in enumerate(tags):
        yield tag, jax.tree.unflatten(structure, [leaf[index] for leaf in leaves])


def _start(init: Callable[..., Any], config: Hashable, params: PyTree, *arguments: Any) -> PyTree:
    # A weak type would turn strong in the first chunk, and the second would compile again.
    state = init(config, params, *arguments)
    return jax.tree.map(
        lambda leaf: jnp.array(leaf, jnp.result_type(leaf)) if jax.typeof(leaf).weak_type else leaf,
        state,
    )


def scan(
    step: PaddedStep, config: Hashable, params: PyTree, state: PyTree, items: PyTree, valid: Array
) -> tuple[PyTree, PyTree]:
    return jax.lax.scan(lambda state, x: step(config, params, state, *x), state, (items, valid))


@functools.cache
def compiled(function: Callable[..., Any], *donated: str) -> Callable[..., Any]:
    """`jit` with the options that the core needs. The first two arguments are static."""
    return jax.jit(
        function,
        static_argnums=(0, 1),
        donate_argnames=donated,
        compiler_options=compiler_options(),
    )


def as_arrays(params: PyTree) -> PyTree:
    """Floats and arrays alike, so that defaults and tuned values share one compiled program."""
    return jax.tree.map(lambda leaf: np.asarray(leaf, np.float32), params)
