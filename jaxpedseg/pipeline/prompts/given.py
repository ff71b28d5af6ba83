"""The user's boxes on their way into the scan."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from jaxpedseg.io.boxes import UNLINKED, BoxRow
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import Clip
from jaxpedseg.pipeline.prompts.packing import Row
from jaxpedseg.scene.paint import MOST_SLOTS

MOST_PEOPLE, MOST_DETECTIONS = MOST_SLOTS, 1024
_STEP = 16  # Sizes grow in steps, so that few shapes are ever compiled.


class GivenBoxes:
    """A boxes file as the rows of each frame, with its gaps filled. Ids go by their `labels`.

    Those in `onward` are followed beyond their last row.
    """

    def __init__(
        self,
        rows: Sequence[BoxRow],
        clip: Clip,
        labels: Mapping[int, int],
        onward: Collection[int] = (),
    ) -> None:
        if late := next((row for row in rows if row.frame > clip.length), None):
            raise InputError(
                f"{late.place}: frame {late.frame} is past the end of {clip.name}, "
                f"which has {clip.length} frames"
            )
        self.in_view = rows = _in_view(rows, clip)
        ranked = np.sort([row.confidence for row in rows])
        ranks = np.searchsorted(ranked, [row.confidence for row in rows], "right") / len(ranked)
        self._frames: dict[int, list[Row]] = defaultdict(list)
        latest: dict[int, BoxRow] = {}
        for row, rank in zip(rows, ranks.tolist(), strict=True):
            inner = labels.get(row.id, UNLINKED)
            self._frames[row.frame].append(Row(row.box, inner, rank, True, row.id in onward))
            if row.id != UNLINKED and not clip.photos:
                for frame, box in _between(latest.get(row.id, row), row):
                    self._frames[frame].append(Row(box, inner, rank, False, row.id in onward))
                latest[row.id] = row

        self.most = rounded_up(max(map(len, self._frames.values()), default=1))
        """Enough rows for any frame."""
        endings = Counter(row.frame + 1 for row in latest.values())
        needed = 1
        for frame, boxes in self._frames.items():
            unlinked = sum(row.id == UNLINKED for row in boxes)
            if len(boxes) - unlinked > MOST_PEOPLE or len(boxes) > MOST_DETECTIONS:
                raise InputError(
                    f"frame {frame} has {len(boxes)} boxes; the limits are {MOST_PEOPLE} with "
                    f"ids and {MOST_DETECTIONS} in all"
                )
            # Slots linger: a frame after a given id ends, and longer while a linked one coasts.
            needed = max(needed, len(boxes) + endings[frame] + unlinked // 2)
        self.capacity = min(rounded_up(needed), MOST_PEOPLE)
        """Enough slots for everyone."""

    def rows(self, frame: int) -> Sequence[Row]:
        return self._frames.get(frame, ())


def _in_view(rows: Sequence[BoxRow], clip: Clip) -> Sequence[BoxRow]:
    def outside(row: BoxRow) -> bool:
        left, top, width, height = row.box
        return not (-width < left < clip.width and -height < top < clip.height)

    if strays := list(filter(outside, rows)):
        problem = f"{strays[0].place}: the box lies outside the {clip.width}x{clip.height} frame"
        if len(strays) == len(rows):
            raise InputError(f"{problem}, as do all the others")
        clip.warn_once(f"{problem}; {len(strays)} such rows are left out")
    return list(itertools.filterfalse(outside, rows))


def _between(earlier: BoxRow, later: BoxRow) -> Iterator[tuple[int, np.ndarray]]:
    for frame in range(earlier.frame + 1, later.frame):
        share = (frame - earlier.frame) / (later.frame - earlier.frame)
        yield frame, np.add(earlier.box, share * np.subtract(later.box, earlier.box))


def rounded_up(count: int) -> int:
    return -(-count // _STEP) * _STEP
