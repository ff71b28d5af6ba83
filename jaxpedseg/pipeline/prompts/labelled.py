"""A labels folder as outside evidence."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import Bool

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import Clip
from jaxpedseg.pipeline.prompts.clues import Clue
from jaxpedseg.results.folder import RECORD
from jaxpedseg.results.labels import Labels, has_ids
from jaxpedseg.results.records import mask_values, read_record

_GAP = 0.04  # of the tallest blob's height: blobs nearer than this are parts of one person
_SPECK = 12  # pixels: a blob that is less tall is nobody


class Labelled:
    """The folder's masks and joints as clues, and its boxes as `rows`. All is checked at once."""

    def __init__(self, folder: str | os.PathLike[str], clip: Clip) -> None:
        self._labels = labels = Labels(folder := Path(folder), clip)
        self._shape = clip.height, clip.width
        self.rows = labels.annotations.people
        record = read_record(folder / RECORD, whole=False) if (folder / RECORD).exists() else {}
        self._ids = {value: id for id, value in mask_values(record).items()}
        self._joints = labels.joints or {}

        self._naming_frame = 0
        self.first_frames: dict[int, int] = {row.id: row.frame for row in self.rows[::-1]}
        """Where each id is first heard of."""
        self.most = 0
        """The most people that one frame has."""
        unnamed = 0
        for frame in sorted(labels.masks.keys() | self._joints.keys()):
            clues = self.clues(frame)
            self.most = max(self.most, len({clue.id or clue for clue in clues}))
            for clue in clues:
                if clue.id is None:
                    unnamed = unnamed or frame
                else:
                    self.first_frames[clue.id] = min(frame, self.first_frames.get(clue.id, frame))
        if not self.first_frames:
            if not unnamed:
                raise InputError(f"the labels in {folder} show nobody")
            # With ids, these people can be followed back in time as well.
            self._naming_frame = unnamed
            self.first_frames = {clue.id: unnamed for clue in self.clues(unnamed) if clue.id}

    def clues(self, frame: int) -> list[Clue]:
        joints = self._joints.get(frame, {}).items()
        return [*self._masks(frame), *(Clue(id=id, joints=points) for id, points in joints)]

    def ignored(self, frame: int) -> Bool[np.ndarray, "height width"] | None:
        """The pixels of which the frame's mask says nothing."""
        return ~self._labels.scored(frame, self._shape) if frame in self._labels.masks else None

    def _masks(self, frame: int) -> Iterator[Clue]:
        if frame not in self._labels.masks:
            return
        mask = self._labels.mask(frame)
        if has_ids(mask):
            for value in np.flatnonzero(np.bincount(mask[mask > 0])).tolist():
                yield Clue(id=self._ids.get(value, value), mask=mask == value)
        else:
            ids = itertools.count(1) if frame == self._naming_frame else itertools.repeat(None)
            yield from (Clue(id=next(ids), mask=blob) for blob in _blobs(mask > 0))


def _blobs(people: Bool[np.ndarray, "height width"]) -> list[Bool[np.ndarray, "height width"]]:
    def components(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _, numbers, sizes, _ = cv2.connectedComponentsWithStats(mask)
        return numbers, sizes[1:, cv2.CC_STAT_HEIGHT]

    pixels = people.astype(np.uint8)
    gap = int(_GAP * components(pixels)[1].max()) + 1
    numbers, heights = components(cv2.dilate(pixels, np.ones((gap, gap), np.uint8)))
    return [people & (numbers == n + 1) for n in np.flatnonzero(heights >= _SPECK + gap - 1)]
