"""Follow people back in time from their first label."""

from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np
from jaxtyping import UInt8

from jaxpedseg.io.boxes import BoxRow
from jaxpedseg.io.video.source import Clip, Pixels
from jaxpedseg.pipeline.prompts.clues import Clue
from jaxpedseg.pipeline.prompts.labelled import Labelled
from jaxpedseg.pipeline.stream import Stream
from jaxpedseg.results.person import Person

BLOCK_BYTES = 256 << 20
"""A video decodes only forwards, so this much of it is held at a time."""
_PATIENCE = 5.0  # seconds without anyone, after which nobody can be recovered


class Reversed(Clip):
    """A clip from its frame `start`, counted from 1, back to its first."""

    def __init__(self, clip: Clip, start: int) -> None:
        self.name, self.fps, self.length, self._clip = clip.name, clip.fps, start, clip
        self.pixel_aspect = clip.pixel_aspect
        self._set_size(clip.height, clip.width)

    def sample(self, count: int, start: int = 0) -> UInt8[np.ndarray, "count height width 3"]:
        """The background is best learned from the whole clip, however short this part is."""
        return self._clip.sample(count, self.length - 1 - start)

    def pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        wanted = [self.length - 1 - index for index in indices]
        size = max(BLOCK_BYTES // (3 * self.width * self.height), 1)
        for first in range(0, len(wanted), size):
            yield from reversed(list(self._clip.pick(wanted[first : first + size][::-1])))


def rows_before(
    clip: Clip, labelled: Labelled, first_frames: dict[int, int], stream: Callable[..., Stream]
) -> list[BoxRow]:
    """Boxes for the frames before each id's first, for as long as they can be followed."""
    start = max(first_frames.values(), default=1)
    if start <= clip.first:
        return []
    boxes = {(row.frame, row.id): row.box for row in labelled.rows}

    def evidence(number: int, _: Pixels) -> list[Clue]:
        frame = start + 1 - number
        boxed = [Clue(id=id, box=boxes[frame, id]) for id in first_frames if (frame, id) in boxes]
        return boxed + labelled.clues(frame)

    rows, earliest = [], min(first_frames.values())
    with stream(Reversed(clip, start), evidence=evidence) as results:
        for frame, result in zip(range(start, clip.first - 1, -1), results, strict=False):
            for person in result.people:
                if frame < first_frames.get(person.id, 0):
                    box = box_with_mask(person, result.mask)
                    rows.append(BoxRow(frame, person.id, box, 1.0, clip.name))
                    earliest = min(earliest, frame)
            if frame < earliest - _PATIENCE * clip.fps:
                break
    return rows


def box_with_mask(person: Person, labels: np.ndarray) -> tuple[float, float, float, float]:
    """The tracker's box follows the bulk of a body, and may leave out a hand or a foot."""
    box, mask = person.box, labels == person.label
    boxes = np.array([box, cv2.boundingRect(mask.view(np.uint8)) if mask.any() else box])
    (left, top), (right, bottom) = boxes[:, :2].min(0), (boxes[:, :2] + boxes[:, 2:]).max(0)
    return left, top, right - left, bottom - top
