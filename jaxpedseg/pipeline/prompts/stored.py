"""The evidence that lies in files: a boxes file and a labels folder."""

import os
from collections.abc import Callable

import numpy as np
from jaxtyping import Bool

from jaxpedseg.io.boxes import Boxes, read_boxes
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import Clip, Source
from jaxpedseg.pipeline.prompts.backwards import rows_before
from jaxpedseg.pipeline.prompts.clues import Clue
from jaxpedseg.pipeline.prompts.given import GivenBoxes, rounded_up
from jaxpedseg.pipeline.prompts.labelled import Labelled
from jaxpedseg.pipeline.reporter import Reporter
from jaxpedseg.pipeline.stream import Stream


class Stored:
    """Both are checked against the clip at once. `boxes` take the place of the labels' own."""

    def __init__(
        self,
        clip: Source,
        boxes: Boxes | None,
        labels: str | os.PathLike[str] | None,
        first_free_id: int,
    ) -> None:
        if not isinstance(clip, Clip):
            what = "labels" if boxes is None else "boxes"
            raise InputError(f"{what} need a file or an array, and {clip.name} is live")
        self._clip, self._boxed = clip, boxes is not None
        self._labelled = None if labels is None else Labelled(labels, clip)
        self._rows = self._labelled.rows if self._labelled else []
        if boxes is not None:
            self._rows = read_boxes(boxes)
            if not self._rows:
                clip.warn_once("the boxes have no rows")
        self.first_frames = self._labelled.first_frames if self._labelled else {}
        """Where the labels first tell of each id."""
        self._last_rows = {row.id: row.frame for row in self._rows}
        self._listed = {row.frame for row in self._rows}
        self.reporter = Reporter(self._rows, self.first_frames, first_free_id)
        self.boxes = self._given_boxes()
        self.capacity = max(
            self.boxes.capacity, rounded_up(self._labelled.most if self._labelled else 0)
        )
        """Enough slots for everyone."""

    def look_back(self, stream: Callable[..., Stream]) -> None:
        """Add boxes for the frames before each id's first label, from a run in reverse."""
        if self._labelled:
            starts = {id: f for id, f in self.first_frames.items() if self._may_be_in(id, f - 1)}
            earlier = rows_before(self._clip, self._labelled, starts, stream)
            self._rows = sorted([*self.boxes.in_view, *earlier])
            self.boxes = self._given_boxes()

    def clues(self, frame: int) -> list[Clue]:
        return self._labelled.clues(frame) if self._labelled else []

    def ignored(self, frame: int) -> Bool[np.ndarray, "height width"] | None:
        return self._labelled.ignored(frame) if self._labelled else None

    def _given_boxes(self) -> GivenBoxes:
        onward = {
            id for id in self.first_frames if self._may_be_in(id, self._last_rows.get(id, 0) + 1)
        }
        return GivenBoxes(self._rows, self._clip, self.reporter.labels, onward)

    def _may_be_in(self, id: int, frame: int) -> bool:
        """For a frame beyond an id's rows. A boxes file is complete; labels are, frame by frame."""
        return id not in self._last_rows or not (self._boxed or frame in self._listed)
