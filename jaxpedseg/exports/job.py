"""What every format is given: a result to go through once, and the regions of its masks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Bool

from jaxpedseg.results.footage import Footage
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.loading import Result
from jaxpedseg.results.person import FOREGROUND, Person
from jaxpedseg.results.records import mask_values


class Region(NamedTuple):
    """The pixels of one value in a frame's mask."""

    id: int | None
    """None in a black-and-white mask."""
    label: int
    person: Person | None
    """None if a correction has left the mask without a row in tracks.txt."""
    pixels: Bool[np.ndarray, "height width"]

    @property
    def box(self) -> tuple[int, ...]:
        """Left, top, width and height."""
        return tuple(cv2.boundingRect(self.pixels.view(np.uint8)))

    def file(self, folder: Path, frame: int) -> Path:
        """The place for a picture of it, in a subfolder for its id."""
        folder /= "foreground" if self.id is None else str(self.id)
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{frame:06d}.png"


@dataclass
class Job:
    result: Result
    """For its record, folder and length. Its people may not have been loaded."""
    frames: Iterable[FrameResult]
    last_frames: Mapping[int, int]
    """By id."""
    footage: Footage
    height: float | Mapping[int, float] | None = None
    fps: float | None = None
    counts: Counter[str] = field(default_factory=Counter)
    """What has been written, for the summary."""
    unlisted: set[int] = field(default_factory=set)
    """Ids that had pixels in some frame, but no row."""

    @property
    def finds_people(self) -> bool:
        return self.result.record["command"] == "run"

    def regions(self, frame: FrameResult) -> Iterator[Region]:
        """The masks say who is exported, so that painting on them is all a correction takes."""
        people = {person.label: person for person in frame.people}
        for label in np.unique(frame.mask[frame.mask > 0]).tolist():
            pixels = frame.mask == label
            if person := people.get(label):
                yield Region(person.id, label, person, pixels)
            elif label == FOREGROUND:
                yield Region(None, label, None, pixels)
            else:
                self.unlisted.add(owner := self._owners.get(label, label))
                yield Region(owner, label, None, pixels)

    @cached_property
    def _owners(self) -> dict[int, int]:
        return {label: person for person, label in mask_values(self.result.record).items()}
