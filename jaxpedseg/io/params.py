"""Parameter files: `{"version": 2, "preset": "default", "params": {...}}`, in any part."""

import difflib
import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from jaxpedseg import scene
from jaxpedseg.io.documents import read_document, write_document
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.migrations import upgraded
from jaxpedseg.parameters import declaration, named
from jaxpedseg.person import retouch

_LARGEST = 3e38  # in float32
_OWN = "params.person.own"


def presets(stage: Any = scene) -> dict[str, tuple[Any, Any]]:
    """The configuration and parameters that each preset gives `scene` or `background`."""
    return {"default": (stage.Config(), stage.Params()), "paper": stage.PAPER}


def preset_of(params: Any, stage: Any = scene) -> str:
    """The preset that these values come from, also after some were changed or tuned.

    Each value in which the two presets differ votes for the nearer. The values are asked, since a
    tag would make the two presets different kinds of pytree.
    """
    values, (default, paper) = named(params), (named(p) for _, p in presets(stage).values())
    votes = [
        np.abs(values[name] - paper[name]).sum() < np.abs(values[name] - default[name]).sum()
        for name in default.keys() & paper.keys() & values.keys()
        if np.any(default[name] != paper[name])
    ]
    return "paper" if 3 * sum(votes) > 2 * len(votes) else "default"


def save_params(
    path: str | os.PathLike[str],
    params: scene.Params,
    preset: str | None = None,
    tuning: dict[str, Any] | None = None,
) -> None:
    """Write every value. `preset` names their configuration; by default, that of `preset_of`.

    `tuning` is a record for the reader, and is not loaded.
    """
    if not isinstance(params, scene.Params):
        raise TypeError(f"params must be a scene.Params, not {type(params).__qualname__}")
    expect_in_range(params)
    _expect_known("preset", preset := preset or preset_of(params), presets())
    record = {"tuning": tuning} if tuning else {}
    write_document(Path(path), {"preset": preset, **record, "params": as_plain(params)})


def load_params(path: str | os.PathLike[str]) -> scene.Params:
    """Read a parameter file or a run.json. Values left out keep those of its preset."""
    preset, params = read_params(Path(path))
    if preset_of(params) != preset:
        log.warning(
            f"{path} names the preset {preset}, but its values are those of {preset_of(params)}; "
            f"to run {preset}, give the file itself as params"
        )
    return params


def read_params(path: Path) -> tuple[str, scene.Params]:
    document = read_document(path)
    preset = document.get("preset", "default")
    try:
        if "finished" not in document:  # A run.json holds much else.
            for key in document:
                _expect_known("key", key, ("version", "preset", "tuning", "params"))
        _expect_known("preset", str(preset), presets())
        given = upgraded(document.get("params", {}), document["version"])
        params = _overridden(presets()[preset][1], given, "params")
        expect_in_range(params)
        return preset, params
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def expect_in_range(params: Any) -> None:
    """For a `scene.Params`, or a dictionary of some of its fields."""
    for name, value in named(params).items():
        if np.asarray(value).dtype.kind not in "iuf" or not np.all(np.abs(value) < _LARGEST):
            raise InputError(
                f"params.{name} must be finite, not {' '.join(str(value).split()):.40}"
            )
        allowed = declaration(scene.Params, name).range
        for end in (np.min(value), np.max(value)):
            # As float32, in which a tiny number is 0.
            if not allowed.holds(float(np.float32(end))):
                raise InputError(f"params.{name} must be {allowed.value}, not {end:g}")


def as_plain(params: Any) -> Any:
    """Nested dictionaries of numbers, each in the fewest digits that give the same float32."""
    if params is None:
        return None
    if hasattr(params, "_fields"):
        params = params._asdict()
    if isinstance(params, dict):
        return {name: as_plain(value) for name, value in params.items()}
    values = np.asarray(params, np.float32)
    return [as_plain(value) for value in values] if values.ndim else float(str(values))


def _overridden(default: Any, given: Any, key: str) -> Any:
    def wrong(expected: str) -> InputError:
        return InputError(f"{key} must be {expected}, not {json.dumps(given)[:40]}")

    if default is None and given is None:
        return None
    if key.startswith(_OWN) and key.count(".") < 4:  # Only a user's cues know their names.
        if not isinstance(given, dict) or not all(name.isidentifier() for name in given):
            raise wrong("an object whose keys are names")
        return {name: _overridden(0.0, value, f"{key}.{name}") for name, value in given.items()}
    if default is None:  # A retouch has no values to fall back on.
        default = retouch.blank()
        if not isinstance(given, dict) or given.keys() != set(default._fields):
            raise wrong(f"null, or an object with {' and '.join(default._fields)}")
    if hasattr(default, "_fields"):
        if not isinstance(given, dict):
            raise wrong(f"an object with keys such as {default._fields[0]}")
        for name in given:
            _expect_known("key", f"{key}.{name}", [f"{key}.{field}" for field in default._fields])
        return default._replace(
            **{n: _overridden(getattr(default, n), v, f"{key}.{n}") for n, v in given.items()}
        )
    if np.ndim(default):
        if not isinstance(given, list) or len(given) != len(default):
            raise wrong(
                f"a list of {len(default)} {'lists' if np.ndim(default) > 1 else 'numbers'}"
            )
        values = tuple(_overridden(d, given[i], f"{key}[{i}]") for i, d in enumerate(default))
        return values if isinstance(default, tuple) else np.array(values, np.float32)
    if type(given) not in (int, float) or not abs(given) < _LARGEST:
        raise wrong("a finite number")
    return float(given)


def _expect_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        nearest = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f'the nearest is "{nearest[0]}"' if nearest else f"use {', '.join(known)}"
        raise InputError(f"unknown {kind} {json.dumps(name)}; {hint}")
