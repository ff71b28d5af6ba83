"""Choosing leaves of `scene.Params` by name, and moving them within their ranges."""

import difflib
from collections.abc import Iterable

import jax
from jaxtyping import Array, Float

from jaxpedseg import scene
from jaxpedseg.tuning.ranges import is_tunable, matches, named, range_of

_PUBLISHED = ("clusters", "mean_motion", "skeleton", "persistence", "persistence_cost", "epsilon")
GROUPS = {
    "masks": ("person.fixed", "person.moving", "person.learning"),
    "published": tuple(f"person.*.{name}" for name in _PUBLISHED),
    "pose": ("person.pose", "person.sight_scale"),
    "all": ("*",),
}
"""Short names for sets of patterns."""


def chosen(patterns: Iterable[str]) -> tuple[str, ...]:
    """The names of the tunable leaves that any of these groups, branches or leaves holds."""
    names = list(named(scene.Params()))
    found: set[str] = set()
    for given in patterns:
        held = [n for n in names if any(matches(n, p) for p in GROUPS.get(given, (given,)))]
        if not held:
            known = [*GROUPS, *names, *(name.rpartition(".")[0] for name in names)]
            nearest = difflib.get_close_matches(given, known, n=1, cutoff=0)[0]
            raise ValueError(f'no parameter is named "{given}"; the nearest is "{nearest}"')
        if not any(map(is_tunable, held)):
            raise ValueError(f'no gradient reaches "{given}"; set it in a parameter file instead')
        found.update(filter(is_tunable, held))
    if not found:
        raise ValueError("at least one parameter must be free")
    return tuple(name for name in names if name in found)


def shifted(
    params: scene.Params, free: tuple[str, ...], offsets: Float[Array, " free"]
) -> scene.Params:
    """The parameters with each free leaf moved by its offset. Any offsets give valid values."""
    leaves = named(params)
    for index, name in enumerate(free):
        leaves[name] = range_of(name).shifted(leaves[name], offsets[index])
    return jax.tree.unflatten(jax.tree.structure(params), leaves.values())
