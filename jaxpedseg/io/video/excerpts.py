"""A part of a clip, whose frames keep their numbers and times."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float, UInt8

from jaxpedseg.io.errors import InputError, type_name
from jaxpedseg.io.video.source import Clip, Pixels, Source, TimedFrame

type Moment = float | str | None
"""Seconds from the first frame, or text such as "90.5", "1:30" or "1:01:30"."""

_CLOCK = re.compile(r"(?:(?:(\d+):(?=[0-5]?\d:))?(\d+):(?=[0-5]?\d(?!\d)))?(\d+\.?\d*|\.\d+)")
_ROUNDING = 1e-6  # seconds, as a result's tables give them


class Excerpt(Clip):
    """Only `frames` keeps to the part. All else is the whole clip's, the background too."""

    def __init__(self, clip: Clip, first: int, times: Float[np.ndarray, " frames"]) -> None:
        self.name, self.path, self.fps, self.timed = clip.name, clip.path, clip.fps, clip.timed
        self.length, self.pixel_aspect, self.photos = clip.length, clip.pixel_aspect, clip.photos
        self.first, self._clip, self._times = first, clip, times
        self._set_size(*clip.shape_of(first))

    @property
    def numbers(self) -> range:
        return range(self.first, self.first + len(self._times))

    @property
    def files(self) -> Sequence[Path]:
        return self._clip.files

    def shape_of(self, number: int) -> tuple[int, int]:
        return self._clip.shape_of(number)

    def describe(self) -> dict[str, Any]:
        return self._clip.describe() | {"first_frame": self.first, "last_frame": self.numbers[-1]}

    def sample(self, count: int, start: int = 0) -> UInt8[np.ndarray, "count height width 3"]:
        return self._clip.sample(count, start or self.first - 1)

    def frames(self) -> Generator[TimedFrame]:
        count = 0
        for count, image in enumerate(self.pick(number - 1 for number in self.numbers), 1):
            yield TimedFrame(image, float(self._times[count - 1]))
        if count < len(self._times):
            problem = f"{self.name} is cut short or damaged at frame {self.first + count}"
            if not count:
                raise InputError(problem)
            self.warn_once(problem)

    def pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        return self._clip.pick(indices)


def excerpt(source: Source, start: Moment, end: Moment) -> Source:
    """The frames from `start` on and before `end`, so that one part ends where the next starts."""
    if start is None and end is None:
        return source
    since = 0.0 if start is None else seconds("start", start)
    until = np.inf if end is None else seconds("end", end)
    if until <= since:
        raise InputError(f"end, {until:g} s, must be after start, {since:g} s")
    if not isinstance(source, Clip) or source.photos:
        what = "holds photos" if source.photos else "is live"
        raise InputError(f"start and end need a video file, and {source.name} {what}")
    times = source.times()
    first, stop = np.searchsorted(times, [since - _ROUNDING, until - _ROUNDING]).tolist()
    if first == len(times):
        raise InputError(f"start is {since:g} s, but {source.name} ends at {times[-1]:g} s")
    if first == stop:
        raise InputError(f"{source.name} has no frame from {since:g} s to {until:g} s")
    return Excerpt(source, first + 1, times[first:stop])


def seconds(name: str, moment: object) -> float:
    if not isinstance(moment, Real | str):
        raise TypeError(f"{name} must be a number or text, not {type_name(moment)}")
    if isinstance(moment, Real) and 0 <= float(moment) < np.inf:
        return float(moment)
    if isinstance(moment, str) and (parts := _CLOCK.fullmatch(moment.strip())):
        return float(np.dot([float(part) for part in parts.groups(0)], [3600, 60, 1]))
    raise InputError(f"{name} must be seconds from 0, MM:SS or HH:MM:SS, not {moment!r}")
