"""What a parameter may be. A field's type gives its range, and its comment starts with any unit.

>>> class Params(NamedTuple):
...     memory: Positive = 0.5  # s
...     gate: Fixed[Weight] = 4.0  # standard deviations
>>> declared(Params)["gate"]
Declaration(range=<Range.WEIGHT: '0 or more'>, tunable=False)
"""

import functools
from enum import Enum
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_type_hints

import jax
import jax.numpy as jnp

from jaxpedseg.arrays import Scalar


class Range(Enum):
    ANY = "a finite number"
    POSITIVE = "above 0"
    WEIGHT = "0 or more"
    SHARE = "from 0 to 1"

    def holds(self, value: float) -> bool:
        if self is Range.POSITIVE:
            return value > 0
        return self is Range.ANY or 0 <= value <= (1 if self is Range.SHARE else jnp.inf)

    def shifted(self, value: Scalar, offset: Scalar) -> Scalar:
        """Add an offset to the value, to its logarithm or to its log odds, whichever keeps it in.

        An offset of 0 changes no bit, and a value at an end of its range stays there.
        """
        if self is Range.ANY:
            return value + offset
        grown = value * jnp.exp(offset)
        return grown / (1 - value + grown) if self is Range.SHARE else grown


# Not `type` statements, which would hide the notes from `get_type_hints`.
Signed = Annotated[Scalar, Range.ANY]
Positive = Annotated[Scalar, Range.POSITIVE]
Weight = Annotated[Scalar, Range.WEIGHT]
Share = Annotated[Scalar, Range.SHARE]

_Kind = TypeVar("_Kind")
_NO_GRADIENT = "no gradient"
Fixed = Annotated[_Kind, _NO_GRADIENT]
"""A leaf or a branch that tuning leaves alone. It acts only through a hard decision, or outside
`scene.step`, or on nothing that a mask or a joint's place depends on."""


class Declaration(NamedTuple):
    range: Range
    tunable: bool


@functools.cache
def declared(params: type, tunable: bool = True) -> dict[str, Declaration]:
    """Every leaf of a named tuple of parameters, by its dotted name. A leaf must have a range."""
    leaves: dict[str, Any] = {}
    for name, hint in get_type_hints(params, include_extras=True).items():
        notes: Any = getattr(hint, "__metadata__", ())
        free = tunable and _NO_GRADIENT not in notes
        if branches := [kind for kind in (*get_args(hint), hint) if hasattr(kind, "_fields")]:
            leaves |= {f"{name}.{key}": leaf for key, leaf in declared(branches[0], free).items()}
        else:
            leaves[name] = Declaration(notes[0], free)
    return leaves


def declaration(params: type, name: str) -> Declaration:
    """Of a leaf. Those in a dictionary have the declaration of the field that holds it."""
    leaves = declared(params)
    return leaves.get(name) or leaves[name.rsplit(".", 2)[0]]


def in_range(params: Any, defaults: Any) -> Any:
    """With each stray value at the end of its range, or if that is open, at 1% of its default."""
    usual = named(defaults)

    def mended(name: str, value: Scalar) -> Scalar:
        allowed = declaration(type(params), name).range
        if allowed is Range.POSITIVE:
            return jnp.where(jnp.asarray(value) > 0, value, jnp.asarray(usual[name]) / 100)
        if allowed is Range.ANY:
            return value
        top = 1 if allowed is Range.SHARE else jnp.inf
        return jnp.where((value >= 0) & (value <= top), value, jnp.clip(value, 0, top))

    values = (mended(*pair) for pair in named(params).items())
    return jax.tree.unflatten(jax.tree.structure(params), values)


def named(params: Any) -> dict[str, Any]:
    """Every leaf's value, by its dotted name."""
    return {
        jax.tree_util.keystr(path, simple=True, separator="."): leaf
        for path, leaf in jax.tree.leaves_with_path(params)
    }
