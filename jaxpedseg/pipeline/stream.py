"""Results frame by frame, in constant memory."""

import dataclasses
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from jaxpedseg import __version__
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import Source
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.person import Person


@dataclasses.dataclass(eq=False, repr=False)
class Stream(Iterator[FrameResult]):
    """An iterator of `FrameResult`. `with` or `close` lets go of the input early."""

    source: Source
    inputs: list[Path]
    """The files that it reads."""
    _frames: Generator[FrameResult]
    _record: dict[str, Any]
    finds_people: bool = False
    _labels: Mapping[int, int] = dataclasses.field(default_factory=dict)

    def describe(self) -> dict[str, Any]:
        """The input, the settings and the parameters, as run.json holds them."""
        return {
            "jaxpedseg": __version__,
            "command": "run" if self.finds_people else "foreground",
            "input": self.source.describe(),
            "mask_values": {str(i): label for i, label in self._labels.items() if label != i},
        } | self._record

    def __next__(self) -> FrameResult:
        if self.source.interrupted and self.source.interrupted.is_set():
            raise KeyboardInterrupt
        frame = next(self._frames)
        for person in frame.people:
            if name := _not_finite(person):
                raise InputError(
                    f"{self.source.name}: the {name} of id {person.id} in frame {frame.number} "
                    "came out as no finite number; try less extreme parameters, boxes or fps"
                )
        return frame

    def close(self) -> None:
        self._frames.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _not_finite(person: Person) -> str | None:
    values = vars(person) | {"matte": person.matte.alpha if person.matte else 0.0}
    numbers = {n: v for n, v in values.items() if isinstance(v, float | np.floating | np.ndarray)}
    return next((name for name, value in numbers.items() if not np.isfinite(value).all()), None)
