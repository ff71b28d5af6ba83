"""One person's joints through time, as arrays."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxpedseg.joints import OTHER_SIDE, naming_moves, pair
from jaxpedseg.results.frames import FrameResult

LEGS = np.r_[pair("knee"), pair("ankle")]
NEEDED = np.r_[0, 1, pair("hip"), LEGS]
"""Without one of these joints, a frame is left out."""
JUMP = 0.6  # of the joints' motion: if trading names leaves less, they have been traded


class Track(NamedTuple):
    frames: Int[np.ndarray, " frames"]
    time: Float[np.ndarray, " frames"]
    joints: Float[np.ndarray, "frames joints 2"]
    """In square pixels from the middle of the frame, over the frame's longer side."""
    confidence: Float[np.ndarray, " frames"]
    """Of the knees and ankles."""
    heading: Float[np.ndarray, " frames"]
    sides_confidence: Float[np.ndarray, " frames"]

    def runs(self) -> list["Track"]:
        """The stretches in which no frame is missing."""
        starts = np.flatnonzero(np.diff(self.frames) > 1) + 1
        return list(map(Track, *(np.split(field, starts) for field in self), strict=True))

    def with_steady_sides(self) -> "Track":
        """Undo each jump in which the limbs trade names. Most frames keep the names they had."""
        kept, traded = naming_moves(self.joints[:-1], self.joints[1:])
        exchanged = np.append(0, np.cumsum(traded < JUMP * kept)) % 2 == 1
        exchanged ^= exchanged.mean() > 0.5
        return self._replace(
            joints=np.where(exchanged[:, None, None], self.joints[:, OTHER_SIDE], self.joints),
            heading=np.where(exchanged, -self.heading % 360, self.heading),
        )


def tracks_in(
    frames: Iterable[FrameResult], last_frames: Mapping[int, int], about: Mapping[str, Any]
) -> Iterator[tuple[int, Track]]:
    """Each id's track as soon as it ends, so that only those in sight are held.

    `about` is the `input` of run.json.
    """
    size, aspect = np.array([about["width"], about["height"]]), [about.get("pixel_aspect", 1), 1]
    rows: dict[int, list[tuple]] = defaultdict(list)

    def ended(person: int) -> tuple[int, Track]:
        return person, Track(*map(np.array, zip(*rows.pop(person), strict=True)))

    for frame in frames:
        for person in frame.people:
            if np.isfinite(person.joints[NEEDED]).all():
                joints = (person.joints + 0.5 - size / 2) * aspect / (size * aspect).max()
                confidence = np.nan_to_num(person.joint_confidence[LEGS], nan=1).mean()
                details = confidence, person.heading, person.sides_confidence
                rows[person.id].append((frame.number, frame.time, joints, *details))
        yield from map(ended, [i for i in rows if last_frames[i] <= frame.number])
    yield from map(ended, list(rows))
