"""The evidence that lies in files: a boxes file and labels."""

import os
from collections import defaultdict
from collections.abc import Callable

import numpy as np
from jaxtyping import Bool

from jaxpedseg.io.boxes import UNLINKED, Boxes, read_boxes
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import Clip, Source
from jaxpedseg.pipeline.prompts.backwards import rows_before
from jaxpedseg.pipeline.prompts.clues import Clue
from jaxpedseg.pipeline.prompts.corrections import Corrections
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
        self._last_rows = {row.id: row.frame for row in self._rows}
        self._listed: dict[int, set[int]] = defaultdict(set)
        for row in self._rows:
            self._listed[row.frame].add(row.id)
        self._corrections: Corrections | None = None
        self.first_frames = self._labelled.first_frames if self._labelled else {}
        """Where the labels first tell of each id."""
        if self._labelled and not (self._labelled.shown or self._labelled.most or self._rows):
            raise InputError(f"the labels in {labels} show nobody")
        if self._labelled and not self._labelled.shown:
            self._labelled.name_first()
        self.reporter = Reporter(self._rows, self.first_frames, first_free_id)
        self.boxes = self._given_boxes()
        self.capacity = max(
            self.boxes.capacity, rounded_up(self._labelled.most if self._labelled else 0)
        )
        """Enough slots for everyone."""

    def look_back(self, stream: Callable[..., Stream], live: bool) -> None:
        """Add boxes for the frames before each id's first label: those of a plain run if the labels
        correct that, and otherwise those of a run in reverse."""
        if not (labelled := self._labelled) or self._clip.photos:
            return
        rows = list(self.boxes.in_view)
        if not (live or self._boxed or self._rows) and any(
            f in self._clip.numbers for f in labelled.shown
        ):
            with stream(self._clip) as plain:
                self._corrections = Corrections(labelled, plain)
            rows += self._corrections.rows
        if not rows:
            labelled.name_first()
        for id in sorted({*self.first_frames, *(row.id for row in rows)} - {UNLINKED}):
            self.reporter.label_of(id)
        known = {row.id for row in self._corrections.rows} if self._corrections else ()
        starts = {
            id: f
            for id, f in self.first_frames.items()
            if self._may_be_in(id, f - 1) and id not in known
        }
        self._rows = sorted(
            rows + ([] if live else rows_before(self._clip, labelled, starts, stream))
        )
        self.boxes = self._given_boxes()

    def absent(self, frame: int) -> set[int]:
        """The ids that the labels have erased."""
        if self._corrections:
            return self._corrections.absent(frame)
        return (
            self._labelled.erased(frame, self._listed.get(frame, set()))
            if self._labelled
            else set()
        )

    def shows_everyone(self, frame: int) -> bool:
        """Whether nobody else is to be looked for, as in a labelled photo."""
        return self._clip.photos and self._labelled is not None and frame in self._labelled.shown

    def clues(self, frame: int) -> list[Clue]:
        return self._labelled.clues(frame) if self._labelled else []

    def ignored(self, frame: int) -> Bool[np.ndarray, "height width"] | None:
        return self._labelled.ignored(frame) if self._labelled else None

    def _given_boxes(self) -> GivenBoxes:
        onward = {
            id for id in self.first_frames if self._may_be_in(id, self._last_rows.get(id, 0) + 1)
        }
        onward |= self._corrections.onward if self._corrections else set()
        return GivenBoxes(self._rows, self._clip, self.reporter.labels, onward)

    def _may_be_in(self, id: int, frame: int) -> bool:
        """For a frame beyond an id's rows. A boxes file is complete; labels are, frame by frame."""
        return id not in self._last_rows or not (self._boxed or frame in self._listed)
