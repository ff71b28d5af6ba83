"""Whole results: collected in memory, or read back from a result or labels folder."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np
from jaxtyping import UInt16

from jaxpedseg.io import pictures
from jaxpedseg.io.documents import read_document
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.folder import MASKS, RECORD, matte_path
from jaxpedseg.io.images import images_in
from jaxpedseg.io.rows import TRACKS, read_people
from jaxpedseg.results import FrameResult, Person


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result(Sequence[FrameResult]):
    """Every frame of a run: `result[0]` is the first. Masks stay compressed until asked for."""

    record: Mapping[str, Any]
    """What run.json holds: the input, the settings and the parameters."""
    _masks: Sequence[tuple[int, Path | bytes]]
    _people: Mapping[int, Sequence[Person]]
    folder: Path | None = None

    @property
    def ids(self) -> list[int]:
        """Everyone who was reported."""
        return sorted({person.id for people in self._people.values() for person in people})

    def track(self, id: int) -> dict[int, Person]:
        """One person, by frame number."""
        frames = self._people.items()
        return {n: self._with_matte(n, p) for n, people in frames for p in people if p.id == id}

    def masks(self) -> UInt16[np.ndarray, "frames height width"]:
        """All the masks in one array."""
        return np.stack([frame.mask for frame in self])

    def __len__(self) -> int:
        return len(self._masks)

    @overload
    def __getitem__(self, index: int) -> FrameResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[FrameResult]: ...
    def __getitem__(self, index: int | slice) -> FrameResult | list[FrameResult]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        number, png = self._masks[index]
        mask, notes = pictures.decode(png)
        return FrameResult(
            number=number,
            # An image editor drops the notes.
            time=float(notes.get("time", (number - 1) / self.record["input"]["fps"])),
            mask=mask.astype(np.uint16 if self.record["command"] == "run" else np.uint8),
            people=tuple(self._with_matte(number, p) for p in self._people.get(number, ())),
            overflow=int(notes.get("overflow", 0)),
        )

    def __repr__(self) -> str:
        return f"<Result: {len(self)} frames, {len(self.ids)} people>"

    def _with_matte(self, frame: int, person: Person) -> Person:
        if self.folder is None or not (path := matte_path(self.folder, frame, person.id)).exists():
            return person
        return dataclasses.replace(person, matte=pictures.decode_matte(path, person.box))


def collect(frames: Iterable[FrameResult], describe: Callable[[], dict[str, Any]]) -> Result:
    """Keep a run in memory. `describe` gives its record once it has ended."""
    masks, people = [], {}
    for frame in frames:
        masks.append((frame.number, pictures.encode_frame(frame)))
        people[frame.number] = frame.people
    return Result(describe(), masks, people)


def load(folder: str | os.PathLike[str]) -> Result:
    """Read a result folder, also one whose run was stopped or is still going."""
    folder = Path(folder)
    record = read_document(folder / RECORD)
    if not {"finished", "command", "input"} <= record.keys():
        raise InputError(f"{folder / RECORD} is not the record of a run")
    masks = numbered_images(folder / MASKS)
    if not record["finished"]:
        log.warning(f"the run in {folder} did not finish; it holds {len(masks)} frames")
    labels = {int(person): label for person, label in record.get("mask_values", {}).items()}
    people = (
        read_people(folder, labels, max(masks, default=0)) if (folder / TRACKS).exists() else {}
    )
    return Result(record, list(masks.items()), people, folder)


def numbered_images(folder: Path) -> dict[int, Path]:
    """By frame; none if the folder is absent."""
    numbered: dict[int, Path] = {}
    for file in images_in(folder) if folder.is_dir() else ():
        if not file.stem.isdecimal() or int(file.stem) < 1:
            raise InputError(f"{file} must be named after its frame, counting from 000001.png")
        if numbered.setdefault(int(file.stem), file) != file:
            raise InputError(f"{file} and {numbered[int(file.stem)].name} are the same frame")
    return numbered
