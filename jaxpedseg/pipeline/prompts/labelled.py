"""Labels as outside evidence."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from jaxtyping import Bool

from jaxpedseg.io.boxes import UNLINKED
from jaxpedseg.io.video.source import Clip
from jaxpedseg.pipeline.prompts.clues import Clue
from jaxpedseg.results import pictures
from jaxpedseg.results.coco_labels import open_labels
from jaxpedseg.results.folder import RECORD
from jaxpedseg.results.labels import has_ids

_GAP = 0.04  # of the tallest blob's height: blobs nearer than this are parts of one person
_SPECK = 12  # pixels: a blob that is less tall is nobody


class Labelled:
    """The masks and joints as clues, and the boxes as `rows`. All is checked at once."""

    def __init__(self, path: str | os.PathLike[str], clip: Clip) -> None:
        self._labels = labels = open_labels(Path(path), clip)
        self._clip, self._joints = clip, labels.joints or {}
        self.rows = labels.annotations.people
        self._names: dict[tuple[int, int], int] = {}

        self.first_frames: dict[int, int] = {row.id: row.frame for row in self.rows[::-1]}
        """Where each id is first heard of."""
        self.first_frames.pop(UNLINKED, None)
        self.most = 0
        """The most people that one frame has."""
        self.shown: dict[int, set[int | None]] = {}
        """For each frame whose mask tells people apart, the ids in it."""
        self._unnamed = 0
        for frame in sorted(labels.masks.keys() | self._joints.keys()):
            clues = self.clues(frame)
            self.most = max(self.most, len(clues))
            if frame in labels.masks and has_ids(labels.mask(frame)):
                self.shown[frame] = {clue.id for clue in clues if clue.mask is not None}
            for clue in clues:
                if clue.id is None:
                    self._unnamed = self._unnamed or frame
                else:
                    self._note(clue.id, frame)

    def clues(self, frame: int) -> list[Clue]:
        """One for each person."""
        masks, joints = dict(self._masks(frame)), self._joints.get(frame, {})
        clues = []
        for index, key in enumerate({**masks, **joints}):
            is_id = not isinstance(key, str) and self._labels.ids.get(key, key) is not None
            id = self._names.get((frame, index), key if is_id else None)
            clues.append(Clue(id=id, mask=masks.get(key), joints=joints.get(key)))
        return clues

    def name(self, frame: int, index: int, id: int) -> None:
        """Give an id to one of a frame's clues that has none."""
        self._names[frame, index] = id
        self._note(id, frame)

    def name_first(self) -> None:
        """If nobody has an id, those of the first frame get one, to be followed back in time."""
        if not self.first_frames and not self.rows:
            for index in range(len(self.clues(self._unnamed))):
                self.name(self._unnamed, index, index + 1)

    def ignored(self, frame: int) -> Bool[np.ndarray, "height width"] | None:
        """The pixels of which the frame's mask says nothing."""
        masked = frame in self._labels.masks
        return ~self._labels.scored(frame, self._clip.shape_of(frame)) if masked else None

    def erased(self, frame: int, listed: set[int]) -> set[int]:
        """Of the ids that have a box in a frame, those whom someone has taken off its mask."""
        if frame not in self.shown or not (missing := listed - self.shown[frame]):
            return set()
        if self._labels.boxes_hug_masks or pictures.is_as_written(self._labels.masks[frame]):
            return set()
        of_result = (self._labels.folder / RECORD).exists()
        return missing if of_result or len(missing) < len(self.shown[frame]) else set()

    def _note(self, id: int, frame: int) -> None:
        self.first_frames[id] = min(frame, self.first_frames.get(id, frame))

    def _masks(self, frame: int) -> Iterator[tuple[Any, Bool[np.ndarray, "height width"]]]:
        if frame not in self._labels.masks:
            return
        if has_ids(mask := self._labels.mask(frame)):
            for value in np.flatnonzero(np.bincount(mask[mask > 0])).tolist():
                id = self._labels.id_of(value)
                yield value if id is None else id, mask == value
        else:
            yield from ((f"blob {n}", blob) for n, blob in enumerate(_blobs(mask > 0)))


def _blobs(people: Bool[np.ndarray, "height width"]) -> list[Bool[np.ndarray, "height width"]]:
    def components(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _, numbers, sizes, _ = cv2.connectedComponentsWithStats(mask)
        return numbers, sizes[1:, cv2.CC_STAT_HEIGHT]

    pixels = people.astype(np.uint8)
    gap = int(_GAP * components(pixels)[1].max()) + 1
    numbers, heights = components(cv2.dilate(pixels, np.ones((gap, gap), np.uint8)))
    return [people & (numbers == n + 1) for n in np.flatnonzero(heights >= _SPECK + gap - 1)]
