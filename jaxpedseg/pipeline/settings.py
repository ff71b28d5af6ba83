"""Checks on what callers pass, and its plain form for run.json."""

import dataclasses
import os
from pathlib import Path
from typing import Any, NamedTuple

from jaxpedseg import scene
from jaxpedseg.io.errors import InputError, type_name
from jaxpedseg.io.params import as_plain, expect_in_range, preset_of, presets, read_params
from jaxpedseg.person.own_cues import own_weights


class Model(NamedTuple):
    preset: str
    config: Any
    params: Any


def chosen_model(stage: Any, params: Any, config: Any) -> Model:
    """What the `params` and `config` arguments ask of a stage: `scene` or `background`."""
    known, name = presets(stage), stage.__name__.rpartition(".")[2]
    if isinstance(params, stage.Params):
        expect_in_range(params if stage is scene else {name: params})
        preset = preset_of(params, stage)
    elif isinstance(params, str) and params in known:
        preset, params = params, known[params][1]
    elif isinstance(params, str | os.PathLike):
        preset, params = read_params(Path(params))
        params = params if isinstance(params, stage.Params) else getattr(params, name)
    else:
        raise TypeError(
            f'params must be a {name}.Params, a file or "paper", not {type_name(params)}'
        )
    if not isinstance(config, stage.Config | None):
        raise TypeError(f"config must be a {name}.Config, not {type_name(config)}")
    config = config or known[preset][0]
    if stage is scene:
        try:
            own = own_weights(config.person.cues, params.person.own)
        except ValueError as error:
            raise InputError(str(error)) from None
        params = params._replace(person=params.person._replace(own=own))
    return Model(preset, config, params)


def as_record(preset: str, config: Any, params: Any, **settings: Any) -> dict[str, Any]:
    settings["config"] = _plain_config(config)
    return {"settings": settings, "preset": preset, "params": as_plain(params)}


def files_among(*inputs: Any) -> list[Path]:
    paths = [Path(path).absolute() for path in inputs if isinstance(path, str | os.PathLike)]
    return [path for path in paths if os.path.exists(path)]


def origin(value: Any) -> Any:
    """What run.json says of a file, a callable or an array that a run was given."""
    if isinstance(value, str | os.PathLike):
        return str(*files_among(value)) or os.fspath(value)
    return None if value is None else "callable" if callable(value) else "array"


def _plain_config(value: Any) -> Any:
    """For the record only: a cue, which is a function, goes by its name."""
    if dataclasses.is_dataclass(value) and not callable(value):
        return {f.name: _plain_config(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: _plain_config(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return list(map(_plain_config, value))
    plain = isinstance(value, int | float | str | None)
    return value if plain else getattr(value, "__name__", str(value))
