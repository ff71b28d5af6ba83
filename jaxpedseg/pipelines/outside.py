"""Every source of outside evidence about one input, as what the scan takes in each frame."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from jaxpedseg.clues import Clue, Detect, Evidence, Segment
from jaxpedseg.io.boxes import UNLINKED, Boxes, BoxRow, read_boxes
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.source import Clip, Pixels, Source
from jaxpedseg.pipelines.backwards import rows_before
from jaxpedseg.pipelines.given import MOST_PEOPLE, GivenBoxes, rounded_up
from jaxpedseg.pipelines.labelled import Labelled
from jaxpedseg.pipelines.packing import Row, as_detections, as_hints, as_row, merged
from jaxpedseg.pipelines.reporter import Reporter
from jaxpedseg.pipelines.settings import expect_integer, files_among
from jaxpedseg.pipelines.stream import Stream
from jaxpedseg.scene import Hints
from jaxpedseg.scene.tracks import Detections

Name = str | os.PathLike[str]

FIRST_FREE_ID = 1001
"""Where the tracker's people are counted from, if a callable may name others at any time."""
_ROWS_PER_SLOT = 2
_ADVICE = (
    "People are found when they walk upright before a fixed camera, and are at least 1/14 of the "
    "frame tall. Otherwise give --boxes, --labels with a mask on one frame, or "
    "--detector facebook/detr-resnet-50."
)


class Outside:
    """The arguments are those of `stream`. Files are checked and networks loaded at once."""

    def __init__(
        self,
        source: Source,
        capacity: int,
        boxes: Boxes | None = None,
        labels: Name | None = None,
        evidence: Evidence | None = None,
        detector: Name | Detect | None = None,
        segmenter: Name | Segment | None = None,
        every: int = 10,
    ) -> None:
        expect_integer("every", every, 1, 10**9)
        if not (evidence is None or callable(evidence)):
            raise TypeError(f"evidence must be callable, not {type(evidence).__name__}")
        self._source, self._labels, self._evidence, self._every = source, labels, evidence, every
        self._scouts = segmenter is not None and all(s is None for s in (boxes, evidence, detector))
        self._labelled = None if labels is None else Labelled(labels, self._clip("labels need"))
        self._rows = self._labelled.rows if self._labelled else []
        if boxes is not None:
            self._rows = read_boxes(boxes)
            self._clip("boxes need")
        if self._scouts:
            self._clip("without a detector, a segmenter needs")

        named = self._labelled.first_frames if self._labelled else {}
        self.reporter = Reporter(self._rows, named, FIRST_FREE_ID if evidence else 1)
        self._starts, self._onward = _open_ends(self._rows, named, boxes is not None)
        self._given = self._given_boxes() if boxes is not None or self._rows else None
        self._detect = _network(detector, "detector")
        self._segment = _network(segmenter, "segmenter")
        self._hinted = any(s is not None for s in (labels, evidence, segmenter))
        self._clued = self._hinted or detector is not None
        self.search = self._clued and boxes is None
        """Whether to look for people whom the evidence leaves out."""
        labelled = rounded_up(self._labelled.most) if self._labelled else 0
        boxed = self._given.capacity if self._given else 0
        self.capacity = min(max(capacity, boxed, labelled), MOST_PEOPLE)
        """Enough slots for everyone in the files."""
        self._count = _ROWS_PER_SLOT * self.capacity if self._clued else 0
        self._count = max(self._count, self._given.most if self._given else 0)
        sources = {"boxes": boxes, "labels": labels, "evidence": evidence, "detector": detector}
        self.record: dict[str, Any] = {"every": int(every)} | {
            name: _origin(value) for name, value in (sources | {"segmenter": segmenter}).items()
        }
        """For run.json."""
        self.advice = _ADVICE if boxes is None and detector is None else None
        """What to try if nobody is found."""
        self._scouted: Iterator[Any] = iter(())
        self._warned = False

    def prepare(self, stream: Callable[..., Stream], live: bool) -> ExitStack:
        """Do what needs another run over the input, by `stream`. Close the result at the end."""
        resources = ExitStack()
        if self._labelled and not live:
            self._rows = sorted(
                self._rows + rows_before(self._clip(), self._labelled, self._starts, stream)
            )
            self._given = self._given_boxes() if self._rows else None
        if self._scouts:
            self._scouted = resources.enter_context(stream(self._source, labels=self._labels))
        return resources

    def at(self, number: int, image: Pixels) -> tuple[Detections | None, Hints | None]:
        """What is known of each frame in turn."""
        if not self._count:
            return None, None
        key = (number - 1) % self._every == 0
        clues = [*self._labelled.clues(number)] if self._labelled else []
        if self._evidence:
            clues += _checked(self._evidence(number, image), "evidence")
        if self._scouts:
            clues += self._scout(key)
        if self._detect and key:
            clues += _checked(self._detect(image), "detector")
        rows = self._given.rows(number) if self._given else []
        rows = merged([*rows, *(as_row(clue, self._inner(clue), image.shape) for clue in clues)])
        rows = self._fitting(rows, number)
        if self._segment and key:
            rows = self._segmented(rows, image)
        detections = as_detections(rows, self._count, complete=key and self._detect is not None)
        ignored = self._labelled.ignored(number) if self._labelled else None
        return detections, as_hints(
            rows, self._count, image.shape, ignored
        ) if self._hinted else None

    def _scout(self, key: bool) -> list[Clue]:
        """A segmenter needs boxes, and a run without it has them."""
        named = self._labelled.first_frames if self._labelled else ()
        people = next(self._scouted).people
        return [Clue(id=p.id if p.id in named else None, box=p.box) for p in people if key]

    def _segmented(self, rows: list[Row], image: Pixels) -> list[Row]:
        bare = [index for index, row in enumerate(rows) if row.mask is None]
        masks = self._segment(image, np.array([rows[i].box for i in bare], float)) if bare else ()
        if len(masks) != len(bare):
            raise InputError(f"the segmenter gave {len(masks)} masks for {len(bare)} boxes")
        for index, mask in zip(bare, masks, strict=True):
            mask = as_row(Clue(mask=mask), UNLINKED, image.shape).mask
            rows[index] = rows[index]._replace(mask=mask if np.any(mask) else None)
        return rows

    def _fitting(self, rows: list[Row], number: int) -> list[Row]:
        if len(rows) <= self._count:
            return rows
        if not self._warned:
            self._warned = True
            log.warning(
                f"frame {number} has {len(rows)} boxes, of which only the surest {self._count} "
                "are used; raise --max-people"
            )
        return sorted(rows, key=lambda row: (row.id == UNLINKED, -row.score))[: self._count]

    def _inner(self, clue: Clue) -> int:
        return UNLINKED if clue.id in (None, UNLINKED) else self.reporter.label_of(clue.id)

    def _given_boxes(self) -> GivenBoxes:
        return GivenBoxes(self._rows, self._clip(), self.reporter.labels, self._onward)

    def _clip(self, who_needs: str = "this needs") -> Clip:
        if not isinstance(self._source, Clip):
            raise InputError(f"{who_needs} a file or an array, and {self._source.name} is live")
        return self._source


def _open_ends(
    rows: Sequence[BoxRow], first_frames: Mapping[int, int], boxed: bool
) -> tuple[dict[int, int], set[int]]:
    """The labelled ids to follow backwards, with their first frames, and those to follow onward.

    An id in a boxes file is there only from its first row to its last. So is one in the labels'
    own boxes, if the frame next to that lists other people.
    """
    last_rows, listed = {row.id: row.frame for row in rows}, {row.frame for row in rows}

    def is_open(id: int, frame: int) -> bool:
        return id not in last_rows or not (boxed or frame in listed)

    starts = {id: frame for id, frame in first_frames.items() if is_open(id, frame - 1)}
    return starts, {id for id in first_frames if is_open(id, last_rows.get(id, 0) + 1)}


def _origin(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, str | os.PathLike):
        return str(*files_among(value)) or os.fspath(value)
    return "callable" if callable(value) else "array"


def _checked(clues: Iterable[Clue] | None, source: str) -> list[Clue]:
    clues = [] if clues is None else list(clues)
    for clue in clues:
        if not isinstance(clue, Clue):
            raise TypeError(f"the {source} must give a list of Clue, not of {type(clue).__name__}")
    return clues


def _network(model: Any, role: str) -> Any:
    if model is None or callable(model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise TypeError(f"{role} must be a name, a folder or callable, not {type(model).__name__}")
    from jaxpedseg import networks  # Only now, since it imports torch.

    return networks.Detector(model) if role == "detector" else networks.Segmenter(model)
