"""Every source of outside evidence about one input, as what the scan takes in each frame."""

import os
from collections.abc import Callable
from contextlib import ExitStack

import numpy as np

from jaxpedseg.io.boxes import UNLINKED, Boxes
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.video.source import Clip, Pixels, Source
from jaxpedseg.pipeline.prompts.clues import Clue, Detect, Evidence, Segment
from jaxpedseg.pipeline.prompts.given import MOST_PEOPLE
from jaxpedseg.pipeline.prompts.keyframes import KeyFrames
from jaxpedseg.pipeline.prompts.packing import Row, as_detections, as_hints, as_row, checked, merged
from jaxpedseg.pipeline.prompts.stored import Stored
from jaxpedseg.pipeline.reporter import Reporter
from jaxpedseg.pipeline.settings import origin
from jaxpedseg.pipeline.stream import Stream
from jaxpedseg.results.person import Person
from jaxpedseg.scene import Hints, People
from jaxpedseg.scene.tracks import Detections

Name = str | os.PathLike[str]

FIRST_FREE_ID = 1001
"""Where the tracker's people are counted from, if a callable may name others at any time."""
_ADVICE = (
    "People are found when they are at least 1/14 of the frame tall. Otherwise give --boxes, "
    "--labels with a mask on one frame, or --detector facebook/detr-resnet-50."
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
        sources = {
            "boxes": boxes,
            "labels": labels,
            "evidence": evidence,
            "detector": detector,
            "segmenter": segmenter,
        }
        given = {name for name, value in sources.items() if value is not None}
        self._unprompted = given - {"labels"} == {"segmenter"}
        if self._unprompted and not isinstance(source, Clip):
            raise InputError(f"{source.name} is live, so the segmenter needs a detector")
        if not (evidence is None or callable(evidence)):
            raise TypeError(f"evidence must be callable, not {type(evidence).__name__}")
        first_id = FIRST_FREE_ID if evidence else 1
        stored = Stored(source, boxes, labels, first_id) if given & {"boxes", "labels"} else None
        self._source, self._labels, self._stored, self._evidence = source, labels, stored, evidence
        self._keys = KeyFrames(detector, segmenter, every, source)
        self.hinted = bool(given & {"labels", "evidence", "segmenter"})
        self._warned = False

        self.reporter = stored.reporter if stored else Reporter(first_free=first_id)
        self.search = boxes is None
        """Whether to look for people whom the evidence leaves out."""
        self.capacity = min(max(capacity, stored.capacity if stored else 0), MOST_PEOPLE)
        self._rows = max(stored.boxes.most if stored else 0, 2 * self.capacity)
        self.record = {name: origin(value) for name, value in sources.items()} | {
            "every": int(every)
        }
        """For run.json."""
        self.advice = None if given & {"boxes", "detector"} else _ADVICE
        """What to try if nobody is found."""

    def prepare(self, stream: Callable[..., Stream], live: bool) -> ExitStack:
        """Do what needs another run over the input, by `stream`. Close the result at the end."""
        resources = ExitStack()
        if self._stored:
            self._stored.look_back(stream, live)
        if self._unprompted:
            results = resources.enter_context(stream(self._source, labels=self._labels))
            self._keys.prompt_from(results, self._stored.first_frames if self._stored else ())
        return resources

    def at(self, number: int, image: Pixels) -> tuple[Detections, Hints | None]:
        """What is known of each frame in turn."""
        stored = self._stored
        clues = stored.clues(number) if stored else []
        if self._evidence:
            clues += checked(self._evidence(number, image), "evidence")
        clues += self._keys.detected(number, image)
        boxes = stored.boxes.rows(number) if stored else ()
        rows = merged([*boxes, *(as_row(clue, self._inner(clue), image.shape) for clue in clues)])
        rows = self._keys.segmented(number, image, self._surest(rows, number))
        exclusive = not self.search or bool(stored and stored.shows_everyone(number))
        detections = as_detections(rows, self._rows, self._keys.is_searched(number), exclusive)
        if not self.hinted:
            return detections, None
        ignored = stored.ignored(number) if stored else None
        return detections, as_hints(rows, self._rows, image.shape, ignored)

    def report(
        self, number: int, owners: np.ndarray, people: People, sides: np.ndarray | None
    ) -> tuple[np.ndarray, tuple[Person, ...]]:
        """`Reporter.report`, without those whom the labels have erased."""
        if self._stored and (absent := self._stored.absent(number) - {UNLINKED}):
            erased = np.isin(people.ids, [self.reporter.labels[id] for id in absent])
            people = people._replace(ids=people.ids * ~erased)
        return self.reporter.report(owners, people, sides)

    def _surest(self, rows: list[Row], number: int) -> list[Row]:
        if len(rows) <= self._rows:
            return rows
        if not self._warned:
            self._warned = True
            log.warning(
                f"frame {number} has {len(rows)} boxes, of which only the surest {self._rows} "
                "are used; raise --max-people"
            )
        return sorted(rows, key=lambda row: (row.id == UNLINKED, -row.score))[: self._rows]

    def _inner(self, clue: Clue) -> int:
        return (
            UNLINKED if clue.id is None or clue.id == UNLINKED else self.reporter.label_of(clue.id)
        )
