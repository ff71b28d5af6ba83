"""Traced programs kept on disk. JAX caches what XLA compiles, but finds it only by tracing again.

An entry is StableHLO and JSON under a checksum. Its name is a digest of all that tracing depends
on, so a stale one is never found. Only the command keeps entries: a user's own process can change
what the package's code does without changing its files.
"""

import dataclasses
import functools
import hashlib
import json
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jaxlib
import numpy as np
from jax.tree_util import PyTreeDef

from jaxpedseg.io.documents import write_whole

VERSION = 1
_PACKAGE = Path(__file__).parents[1]
_folder: Path | None = None


class Trace(NamedTuple):
    """A function from arrays to arrays, and the pytree that its results form."""

    flat: jax.export.Exported
    results: PyTreeDef


class ForeignError(Exception):
    """A value from outside this package, such as a user's cue. No digest can vouch for it."""


def keep_in(folder: Path, imported_after: float) -> None:
    """Keep traces from now on, unless the source has changed since it was imported."""
    global _folder
    sources = [path for path in sorted(_PACKAGE.rglob("*")) if path.suffix in (".py", ".npz")]
    digest = _digest(*(part for path in sources for part in (path.name, path.read_bytes())))
    unchanged = max(path.stat().st_ctime for path in sources) < imported_after
    _folder = folder / digest if unchanged else None


def traced(key: str, trace: Callable[[], Trace]) -> Trace:
    """What `trace` returns, which `key` must determine together with the package and JAX."""
    if _folder is None:
        # Reading changes a trace a little, and JAX would not find what a command had compiled.
        return _read(_written(trace()))
    versions = VERSION, sys.version, jax.__version__, jaxlib.__version__, np.__version__
    path = _folder / _digest(versions, jax.export.default_export_platform(), key)
    with suppress(OSError, zlib.error):
        return _read(zlib.decompress(path.read_bytes()))
    content = _written(trace())
    with suppress(OSError):  # On a full or read-only disk, each run traces.
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, zlib.compress(content, 1))
    return _read(content)


def spelled(value: Any) -> Any:
    """A function or a `Config` as names and numbers that mean the same in any process."""
    if type(value) in (bool, int, float, str, type(None)):
        return value
    if type(value) is tuple:
        return tuple(map(spelled, value))
    if type(value) is functools.partial:
        return "partial", spelled((value.func, value.args, tuple(value.keywords.items())))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = tuple(getattr(value, field.name) for field in dataclasses.fields(value))
        return spelled(type(value)), spelled(fields)
    name = getattr(value, "__module__", None) or "", getattr(value, "__qualname__", "")
    if _named(*name) is not value:
        raise ForeignError(value)
    return name


def _written(trace: Trace) -> bytes:
    return json.dumps(_outline(trace.results)).encode() + b"\n" + trace.flat.serialize()


def _read(content: bytes) -> Trace:
    outline, _, program = content.partition(b"\n")
    results = jax.tree.structure(_rebuilt(json.loads(outline)))
    return Trace(jax.export.deserialize(bytearray(program)), results)


def _named(module: str, name: str) -> Any:
    """Looks only at what this package has loaded, so that no name can import anything."""
    if module.partition(".")[0] != _PACKAGE.name or module not in sys.modules:
        return None
    return vars(sys.modules[module]).get(name)


def _outline(tree: PyTreeDef) -> Any:
    """For tuples, this package's named tuples and None, which are all that its steps return."""
    if (node := tree.node_data()) is None:
        return 0
    if node[0] is type(None):
        return None
    return [None if node[0] is tuple else spelled(node[0]), *map(_outline, tree.children())]


def _rebuilt(outline: Any) -> Any:
    if not outline:
        return outline
    kind = _named(*outline[0]) if outline[0] else tuple
    return tuple.__new__(kind, map(_rebuilt, outline[1:]))


def _digest(*parts: object) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part if type(part) is bytes else repr(part).encode()).digest())
    return hashed.hexdigest()[:32]
