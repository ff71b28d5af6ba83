"""A function compiled ahead of its first call, while its caller gets on with other work."""

import ctypes
import functools
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock
from typing import Any

import jax
from jax.tree_util import PyTreeDef
from jaxtyping import PyTree

from jaxpedseg.runtime import traces

_preparing = Lock()


class Program:
    """Called with the arguments that `prepare` was shown. A call waits for the compiler."""

    def __init__(self, lowered: jax.stages.Lowered, results: PyTreeDef) -> None:
        self._results = results
        self.results = results.unflatten(map(_like, jax.tree.leaves(lowered.out_info)))
        """The shapes and types of what it returns, which are known at once."""
        thread = ThreadPoolExecutor(1)
        self._compiled = thread.submit(lowered.compile)
        thread.submit(_return_freed_memory)
        thread.shutdown(wait=False)

    def wait(self) -> None:
        self._compiled.result()

    def __call__(self, *arguments: PyTree) -> PyTree:
        results = self._compiled.result()(*jax.tree.leaves(arguments))
        return self._results.unflatten(results)


def prepare(
    function: Callable[..., PyTree],
    fixed: tuple[Hashable, ...],
    *arguments: PyTree,
    donated: int | None = None,
) -> Program:
    """Start to compile `function(*fixed, *arguments)`, unless that has been done before.

    Of the arguments only shapes and types count. The buffers of the `donated` one are reused.
    """
    leaves, tree = jax.tree.flatten(arguments)
    options = tuple((k, repr(v)) for k, v in jax.config.values.items() if "cache" not in k)
    with _preparing:  # Streams that start together share one program.
        return _prepared(function, fixed, tree, tuple(map(_like, leaves)), donated, options)


def compiler_options() -> dict[str, Any]:
    """Only the outermost `jit` may have these, so the core leaves them to the shell."""
    return {"xla_cpu_prefer_vector_width": 512} if jax.default_backend() == "cpu" else {}


@functools.lru_cache(32)
def _prepared(
    function: Callable[..., PyTree],
    fixed: tuple[Hashable, ...],
    tree: PyTreeDef,
    leaves: tuple[jax.ShapeDtypeStruct, ...],
    donated: int | None,
    options: tuple[tuple[str, str], ...],
) -> Program:
    results: list[PyTreeDef] = []

    def flat(*leaves: jax.Array) -> list[jax.Array]:
        found, structure = jax.tree.flatten(function(*fixed, *tree.unflatten(leaves)))
        results.append(structure)
        return found

    def export() -> traces.Trace:
        return traces.Trace(jax.export.export(jax.jit(flat))(*leaves), results[0])

    try:
        key = repr((traces.spelled((function, *fixed)), tree, leaves, options))
    except traces.ForeignError:
        body = flat
    else:
        # Also where no trace is kept, so that calls and commands share what XLA has compiled.
        trace = traces.traced(key, export)
        body, results = trace.flat.call, [trace.results]
    places = () if donated is None else tree.unflatten(range(len(leaves)))[donated]
    jitted = jax.jit(
        body, donate_argnums=jax.tree.leaves(places), compiler_options=compiler_options()
    )
    return Program(jitted.lower(*leaves), results[0])


def _return_freed_memory() -> None:
    """glibc would keep the hundreds of megabytes that the compiler has done with."""
    with suppress(AttributeError, TypeError):  # Another C library.
        ctypes.CDLL(None).malloc_trim(0)


def _like(leaf: Any) -> jax.ShapeDtypeStruct:
    """With its sharding only if it is spread over a mesh."""
    sharding = getattr(leaf, "sharding", None)
    spread = isinstance(sharding, jax.NamedSharding) and isinstance(
        sharding.mesh, jax.sharding.Mesh
    )
    dtype = jax.dtypes.canonicalize_dtype(leaf.dtype, allow_extended_dtype=True)
    return jax.ShapeDtypeStruct(leaf.shape, dtype, sharding=sharding if spread else None)
