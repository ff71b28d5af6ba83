"""What every kind of input has in common: upright RGB frames of one size, each with its time."""

import threading
import zlib
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, UInt8

from jaxpedseg.io.errors import InputError, log

type Pixels = UInt8[np.ndarray, "height width 3"]

DEFAULT_FPS = 25.0
SMALLEST_SIDE, LARGEST_SIDE, MOST_PIXELS = 32, 8192, 8192 * 4352
LOWEST_FPS, HIGHEST_FPS = 1e-5, 1e5
_SAMPLE = 1 << 20  # bytes


def checked_fps(fps: Any, name: str = "fps") -> float:
    if not (isinstance(fps, Real) and LOWEST_FPS <= float(fps) <= HIGHEST_FPS):
        raise InputError(
            f"{name} must be a number from {LOWEST_FPS:g} to {HIGHEST_FPS:g}, not {fps!r}"
        )
    return float(fps)


def expect_size(name: object, width: int, height: int, *, any_smaller: bool = False) -> None:
    """Ask it of a header, before any memory is taken for the pixels."""
    small = min(width, height) < SMALLEST_SIDE and not any_smaller
    if small or max(width, height) > LARGEST_SIDE or width * height > MOST_PIXELS:
        raise InputError(
            f"{name}: pictures of {width}x{height} are outside the limits, "
            f"{SMALLEST_SIDE}x{SMALLEST_SIDE} to {LARGEST_SIDE}x{MOST_PIXELS // LARGEST_SIDE}"
        )


class TimedFrame(NamedTuple):
    image: Pixels
    time: float
    """Seconds since the first frame; it always increases."""


class Source(ABC):
    """An input that has been opened and found usable."""

    name: str
    """Safe to show and to store."""
    path: Path | None = None
    fps: float
    """The usual rate. Each frame's own time is what counts."""
    timed = True
    """If not, nothing has told the rate, and `fps` is the default."""
    width = height = 0
    first = 1
    """The number of the first of `frames`."""
    photos = False
    """Whether its frames have nothing to do with each other. They may then differ in size."""
    pixel_aspect = 1.0
    """A pixel's width over its height. Frames keep their stored pixels, as other tools see them."""
    endless = False
    """Whether it runs until it is stopped, and does not wait for a slow reader."""
    interrupted: threading.Event | None = None
    """Setting it passes Ctrl-C on to a thread that waits for a frame."""
    _warned: frozenset[str] = frozenset()

    @abstractmethod
    def frames(self) -> Generator[TimedFrame]:
        """Every frame in order."""

    def describe(self) -> dict[str, Any]:
        """What run.json holds about it."""
        return {
            "path": self.path and str(self.path.absolute()),
            "name": self.name,
            "width": self.width,
            "height": self.height,
            "pixel_aspect": self.pixel_aspect,
            "fps": self.fps,
            "timed": self.timed,
            "photos": self.photos,
        }

    def shape_of(self, number: int) -> tuple[int, int]:
        """A frame's height and width."""
        return self.height, self.width

    def shapes(self) -> set[tuple[int, int]]:
        """Those that its frames have."""
        return {(self.height, self.width)}

    def warn_once(self, message: str) -> None:
        """A run may go over its input several times."""
        if message not in self._warned:
            self._warned |= {message}
            log.warning(message)

    def _set_size(self, height: int, width: int) -> None:
        expect_size(self.name, width, height)
        self.height, self.width = height, width


class Clip(Source):
    """A source of known length, which can be read more than once and out of order."""

    length: int

    @property
    def numbers(self) -> range:
        """Those of `frames`."""
        return range(self.first, self.length + 1)

    def times(self) -> Float[np.ndarray, " frames"]:
        """Of every frame, as `frames` gives them."""
        return np.arange(self.length) / self.fps

    @property
    def files(self) -> Sequence[Path]:
        return [self.path] if self.path else []

    @cached_property
    def fingerprint(self) -> str | None:
        """Tells a copy of the files from another recording, by the ends of the first and last."""
        crc = 0
        for path in (*self.files[:1], *self.files[-1:]):
            with path.open("rb") as file:
                for start in (0, max(path.stat().st_size - _SAMPLE, 0)):
                    file.seek(start)
                    crc = zlib.crc32(file.read(_SAMPLE), crc)
        return f"{crc:08x}" if self.files else None

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"length": self.length, "fingerprint": self.fingerprint}

    def at(self, index: int) -> Pixels:
        for image in self.pick([index] if index < self.length else []):
            return image
        raise InputError(f"{self.name} ends before frame {index + 1}")

    def sample(self, count: int, start: int = 0) -> UInt8[np.ndarray, "count height width 3"]:
        """The frame at index `start`, then others at even steps to the last; some may repeat."""
        indices = np.linspace(0, self.length - 1, count).round().astype(int)
        indices[0] = start
        frames = np.empty((count, self.height, self.width, 3), np.uint8)
        wanted = np.unique(indices).tolist()
        for index, image in zip(wanted, self.pick(wanted), strict=False):
            frames[indices == index] = image
        frames[indices > index] = image  # A damaged file can end before its index does.
        return frames

    def frames(self) -> Generator[TimedFrame]:
        for index, image in enumerate(self.pick(range(self.length))):
            yield TimedFrame(image, index / self.fps)

    @abstractmethod
    def pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        """The frames at increasing indices."""


def with_intervals(
    frames: Iterable[TimedFrame], fps: float
) -> Iterator[tuple[TimedFrame, np.float32]]:
    """Each frame with the seconds since the one before; the first gets the usual interval."""
    before = None
    for frame in frames:
        yield frame, np.float32(1 / fps if before is None else frame.time - before)
        before = frame.time


class Clock:
    """Turns time stamps, which may start anywhere, restart or be missing, into frame times."""

    def __init__(self, fps: float) -> None:
        self._period = 1 / fps
        self._origin: float | None = None
        self._time = -self._period

    def time_of(self, stamp: float | None) -> float:
        if stamp is not None and self._origin is not None and stamp - self._origin > self._time:
            self._time = stamp - self._origin
        else:
            self._time += self._period
            self._origin = None if stamp is None else stamp - self._time
        return self._time
