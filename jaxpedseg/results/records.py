"""run.json, checked for what reading a result depends on."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxpedseg.io.documents import read_document
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import checked_fps
from jaxpedseg.results.person import LARGEST_LABEL

_INPUT = {"width": int, "height": int, "length": int, "path": str | None, "name": str}


def read_record(path: Path, *, whole: bool = True) -> dict[str, Any]:
    """Unless it must be `whole`, only `mask_values` and the range of frames are checked."""

    def expect(holds: bool, key: str, value: Any) -> None:
        if not holds:
            raise InputError(f"{path}: {key} cannot be {json.dumps(value)[:40]}")

    record = read_document(path)
    values = record.get("mask_values") or {}
    expect(isinstance(values, dict), "mask_values", values)
    for person, label in values.items():
        is_label = type(label) is int and 1 <= label <= LARGEST_LABEL
        expect(person.removeprefix("-").isdecimal() and is_label, "mask_values", {person: label})
    for key in ("first_frame", "last_frame") if isinstance(record.get("input"), dict) else ():
        expect(type(number := record["input"].get(key, 1)) is int, f"input.{key}", number)
    if not whole:
        return record
    if not {"finished", "command", "input"} <= record.keys():
        raise InputError(f"{path} is not the record of a run")
    expect(record["command"] in ("run", "foreground"), "command", record["command"])
    expect(isinstance(about := record["input"], dict), "input", about)
    checked_fps(about.get("fps"), f"{path}: input.fps")
    for key, kind in _INPUT.items():
        if key in about or key in ("width", "height"):
            expect(isinstance(about.get(key), kind), f"input.{key}", about.get(key))  # type: ignore[arg-type]
    return record


def mask_values(record: Mapping[str, Any]) -> dict[int, int]:
    """The label of each id that is not its own."""
    return {int(person): label for person, label in (record.get("mask_values") or {}).items()}
