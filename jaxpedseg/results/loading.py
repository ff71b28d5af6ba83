"""Whole results: collected in memory, or read back from a result or labels folder."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, overload

import numpy as np
from jaxtyping import UInt16

from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.video.images import images_in
from jaxpedseg.io.video.source import Clip
from jaxpedseg.results import notebook, pictures
from jaxpedseg.results.folder import MASKS, RECORD, matte_path
from jaxpedseg.results.footage import Footage
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.people import FramePeople, read_people
from jaxpedseg.results.person import Person
from jaxpedseg.results.records import mask_values, read_record


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result(Sequence[FrameResult]):
    """Every frame of a run: `result[0]` is the first. Masks stay compressed until asked for."""

    record: Mapping[str, Any]
    """What run.json holds: the input, the settings and the parameters."""
    footage: Footage
    _masks: Sequence[tuple[int, Path | bytes]]
    _people: Mapping[int, FramePeople]
    folder: Path | None = None

    @property
    def ids(self) -> list[int]:
        """Everyone who was reported."""
        return sorted(self.last_frames())

    def last_frames(self) -> dict[int, int]:
        """The number of each id's last frame."""
        return {person.id: n for n, present in self._people.items() for person in present.people}

    def track(self, id: int) -> dict[int, Person]:
        """One person, by frame number."""
        people = ((n, person) for n, present in self._people.items() for person in present.people)
        return {n: self._with_matte(n, person) for n, person in people if person.id == id}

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
        return self._frame(number, png, self._people.get(number, FramePeople()))

    def __repr__(self) -> str:
        return f"<Result: {len(self)} frames, {len(self.ids)} people>"

    def _repr_html_(self) -> str:
        return notebook.as_html(self, self.footage)

    def _frame(self, number: int, png: Path | bytes, present: FramePeople) -> FrameResult:
        mask, notes = pictures.decode(png)
        time = (number - 1) / self.record["input"]["fps"] if present.time is None else present.time
        try:  # An image editor drops the notes.
            time, overflow = float(notes.get("time", time)), int(notes.get("overflow", 0))
        except ValueError:
            raise InputError(
                f"{png!s}: its text chunks time and overflow must be numbers"
            ) from None
        return FrameResult(
            number=number,
            time=time,
            mask=mask.astype(np.uint16 if self.record["command"] == "run" else np.uint8),
            people=tuple(self._with_matte(number, person) for person in present.people),
            overflow=overflow,
            _reread=partial(self.footage.image, number),
        )

    def _with_matte(self, frame: int, person: Person) -> Person:
        if self.folder is None or not (path := matte_path(self.folder, frame, person.id)).exists():
            return person

        def own() -> np.ndarray:
            return pictures.decode(dict(self._masks)[frame])[0] == person.label

        return dataclasses.replace(person, matte=pictures.decode_matte(path, person.box, own))


def collect(frames: Iterable[FrameResult], describe: Callable[[], dict[str, Any]]) -> Result:
    """Keep a run in memory. `describe` gives its record once it has ended."""
    masks, everyone = [], {}
    for frame in frames:
        masks.append((frame.number, pictures.encode_frame(frame)))
        everyone[frame.number] = FramePeople(frame.people)
    record, source = describe(), getattr(frames, "source", None)
    array = source if isinstance(source, Clip) and source.path is None else None
    return Result(record, Footage(record["input"], array), masks, everyone)


def load(folder: str | os.PathLike[str]) -> Result:
    """Read a result folder, also one whose run was stopped or is still going."""
    result, everyone = _open(Path(folder))
    return dataclasses.replace(result, _people=dict(everyone))


def read_through(folder: Path) -> tuple[Result, Iterator[FrameResult]]:
    """A result without its people, and its whole frames one by one, which are not kept."""
    result, everyone = _open(folder)
    pairs = zip(result._masks, everyone, strict=True)
    return result, (result._frame(*mask, present) for mask, (_, present) in pairs)


def _open(folder: Path) -> tuple[Result, Iterator[tuple[int, FramePeople]]]:
    record = read_record(folder / RECORD)
    masks = numbered_images(folder / MASKS)
    if not record["finished"]:
        log.warning(f"the run in {folder} did not finish; it holds {len(masks)} frames")
    everyone = zip(masks, read_people(folder, list(masks), mask_values(record)), strict=True)
    return Result(record, Footage(record["input"]), list(masks.items()), {}, folder), everyone


def numbered_images(folder: Path) -> dict[int, Path]:
    """By frame; none if the folder is absent."""
    numbered: dict[int, Path] = {}
    for file in images_in(folder) if folder.is_dir() else ():
        if not file.stem.isdecimal() or int(file.stem) < 1:
            raise InputError(f"{file} must be named after its frame, counting from 000001.png")
        if numbered.setdefault(int(file.stem), file) != file:
            raise InputError(f"{file} and {numbered[int(file.stem)].name} are the same frame")
    return numbered
