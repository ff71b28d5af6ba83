"""A user's own cue, with weights of its own that tuning and parameter files reach."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from jaxpedseg.arrays import Plane
from jaxpedseg.person.cues import Context, Cue, OwnWeights
from jaxpedseg.person.weights import Weights


@dataclass(frozen=True)
class OwnCue:
    function: Callable[[Any, Context], Plane]
    defaults: tuple[tuple[str, float], ...]

    def __str__(self) -> str:
        return self.function.__name__

    def __call__(self, _: Weights, context: Context) -> Plane:
        given = (context.own or {}).get(str(self), {})
        return self.function(SimpleNamespace(**{**dict(self.defaults), **given}), context)


def cue(**defaults: float) -> Callable[[Callable[[Any, Context], Plane]], OwnCue]:
    """Give a function `(weights, context) -> log odds` its own weights, with these defaults.

    They are `Params.own[function's name][weight's name]`, and may be any finite numbers.

    >>> @cue(strength=2.0)
    ... def bright(weights, context):
    ...     return weights.strength * (context.view.rgb.mean(-1) - 0.5)
    >>> own_weights([bright], None)
    {'bright': {'strength': 2.0}}
    """
    return lambda function: OwnCue(function, tuple((k, float(v)) for k, v in defaults.items()))


def own_weights(cues: Iterable[Cue], given: OwnWeights | None) -> OwnWeights | None:
    """Every weight of the own cues among these: as `given`, or else its default."""
    own = {each for each in cues if isinstance(each, OwnCue)}
    weights: dict[str, dict[str, Any]] = {str(each): dict(each.defaults) for each in own}
    if len(weights) < len(own):
        raise ValueError("two cues have one name, and would share their weights")
    for name, values in (given or {}).items():
        known: Mapping[str, Any] = weights.get(name, {})
        for stranger in values.keys() - known.keys():
            raise ValueError(f"no cue of the config has the weight person.own.{name}.{stranger}")
        weights[name] = {**known, **values}
    return weights or None
