"""Choosing leaves of `scene.Params` by name, and moving them within their ranges."""

import difflib
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg import scene
from jaxpedseg.parameters import Range, declaration, declared, named
from jaxpedseg.person import retouch

_PUBLISHED = ("clusters", "mean_motion", "skeleton", "persistence", "persistence_cost", "epsilon")
_OWN = "person.own"
_CUES = ("person.fixed", "person.moving", "person.learning", _OWN)
GROUPS = {
    "masks": (*_CUES, "person.retouch"),
    "cues": _CUES,
    "own": (_OWN,),
    "retouch": ("person.retouch",),
    "published": tuple(f"{weights}.{name}" for weights in _CUES[:2] for name in _PUBLISHED),
    "pose": ("person.pose", "person.silhouette_scale"),
    "all": ("*",),
}
"""Short names for sets of patterns."""


def range_of(name: str) -> Range:
    return declaration(scene.Params, name).range


def is_tunable(name: str) -> bool:
    """Whether a gradient reaches a leaf, or any leaf of a branch."""
    return any(leaf.tunable for key, leaf in declared(scene.Params).items() if matches(key, name))


def matches(name: str, pattern: str) -> bool:
    """A pattern names a leaf or a whole branch, and may hold `*`."""
    return fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}.*")


def in_group(name: str, group: str) -> bool:
    return any(matches(name, pattern) for pattern in GROUPS.get(group, (group,)))


def chosen(patterns: Iterable[str], params: scene.Params | None = None) -> tuple[str, ...]:
    """The names of the tunable leaves that any of these groups, branches or leaves holds.

    The weights of a user's own cues are those that `params` has.
    """
    names = [name for name in declared(scene.Params) if name != _OWN]
    names += [name for name in named(params) if matches(name, _OWN)]
    found: set[str] = set()
    for given in patterns:
        held = [name for name in names if in_group(name, given)]
        if not held and given in GROUPS:
            raise ValueError(f'"{given}" is empty: no cue has weights of its own')
        if not held:
            known = [*GROUPS, *names, *(name.rpartition(".")[0] for name in names)]
            nearest = difflib.get_close_matches(given, known, n=1, cutoff=0)[0]
            raise ValueError(f'no parameter is named "{given}"; the nearest is "{nearest}"')
        if not (tunable := [name for name in held if declaration(scene.Params, name).tunable]):
            raise ValueError(f'no gradient reaches "{given}"; set it in a parameter file instead')
        found.update(tunable)
    if not found:
        raise ValueError("at least one parameter must be free")
    return tuple(name for name in names if name in found)


def with_blank_retouch(params: scene.Params) -> scene.Params:
    """Parameters that have every leaf, with a retouch that changes nothing."""
    return params._replace(person=params.person._replace(retouch=retouch.blank()))


def without_blank_retouch(params: scene.Params) -> scene.Params:
    """The same masks, at no cost for a retouch that has learned nothing."""
    if params.person.retouch is None or params.person.retouch.output.any():
        return params
    return params._replace(person=params.person._replace(retouch=None))


def no_offsets(params: scene.Params, free: tuple[str, ...]) -> Float[Array, " free"]:
    """A zero for each number in the free leaves."""
    leaves = named(params)
    return jnp.zeros(sum(np.size(leaves[name]) for name in _held(leaves, free)))


def shifted(
    params: scene.Params, free: tuple[str, ...], offsets: Float[Array, " free"]
) -> scene.Params:
    """The parameters with each free number moved by its offset. Any offsets give valid values."""
    leaves, first = named(params), 0
    for name in _held(leaves, free):
        value = leaves[name]
        own = offsets[first : (first := first + np.size(value))]
        leaves[name] = range_of(name).shifted(value, own.reshape(np.shape(value)))
    return jax.tree.unflatten(jax.tree.structure(params), leaves.values())


def unconstrained(
    params: scene.Params, free: str | Iterable[str] = "all"
) -> tuple[Float[Array, " free"], Callable[[Array], scene.Params]]:
    """Numbers for any optimiser to move, and the function that turns them into parameters.

    They start at 0 and shift each value's logarithm or log odds, so one learning rate suits them
    all, and no value can leave its range. `free` holds groups, branches or leaves, as for `tune`.

    >>> offsets, constrained = unconstrained(scene.Params(), "person.fixed.epsilon")
    >>> bool(constrained(offsets - 10).person.fixed.epsilon > 0)
    True
    """
    names = chosen([free] if isinstance(free, str) else free, params)
    return no_offsets(params, names), partial(shifted, params, names)


def _held(leaves: Iterable[str], free: tuple[str, ...]) -> list[str]:
    """A retouch may be absent."""
    return [name for name in leaves if name in free]
