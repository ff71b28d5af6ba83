"""Sources that can be read only once and may never end."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.images import checked_frame
from jaxpedseg.io.video.source import DEFAULT_FPS, Source, TimedFrame

BACKLOG = 4
"""Frames that may wait for the reader."""
MOST_EARLY = 30.0
"""Seconds by which a burst of frames, such as a playlist's segment, may be ahead of its time."""


class Feed(Source):
    """A source whose size is known only from its first frame."""

    dropped = 0
    """Frames passed over so far because the reader of `frames` fell behind."""
    slack = 0.0
    """Seconds by which the reader may fall behind at no loss, because the server keeps frames."""

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"dropped_frames": self.dropped}

    def _start(self, frames: Generator[TimedFrame]) -> None:
        self._stop = threading.Event()
        first = next(frames, None)
        if first is None:
            raise InputError(f"{self.name} gave no frame")
        self._set_size(*first.image.shape[:2])
        self._first, self._rest = first, frames

    def frames(self) -> Generator[TimedFrame]:
        return self._newest() if self.endless else self._all()

    def _all(self) -> Generator[TimedFrame]:
        with closing(self._rest):
            yield self._first
            yield from self._rest

    def _newest(self) -> Generator[TimedFrame]:
        """Keeps reading in a thread, and forgets the frames that nobody came for.

        A frame that arrives early is not late before its time, so the thread waits with it.
        """
        waiting: deque[TimedFrame] = deque(maxlen=BACKLOG)
        changed, stop = threading.Condition(), self._stop
        ending: list[Exception | None] = []

        def has_room() -> bool:
            return len(waiting) < BACKLOG or stop.is_set()

        def read() -> None:
            failure, early = None, self.slack
            before, asked = self._first.time, time.monotonic()
            try:
                with closing(self._rest):
                    for frame in itertools.takewhile(lambda _: not stop.is_set(), self._rest):
                        interval, before = frame.time - before, frame.time
                        due = asked + min(early + interval, MOST_EARLY)
                        with changed:
                            room = changed.wait_for(has_room, due - time.monotonic())
                            self.dropped += not room
                            waiting.append(frame)
                            changed.notify()
                        asked = time.monotonic()
                        # After a drop it hurries, so that a slow reader gets recent frames.
                        early = max(due - asked, 0) if room else -interval / 2
            except Exception as error:
                failure = error
            with changed:
                ending.append(failure)
                changed.notify()

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        try:
            yield self._first
            while True:
                with changed:
                    while not changed.wait_for(lambda: waiting or ending, 0.2):
                        if self.interrupted and self.interrupted.is_set():
                            raise KeyboardInterrupt
                    if not waiting:
                        break
                    frame = waiting.popleft()
                    changed.notify()
                yield frame
            if ending[0] is not None:
                raise ending[0]
        finally:
            with changed:
                stop.set()
                changed.notify()
            reader.join(timeout=1)


class FrameIterator(Feed):
    """A caller's own iterator of frames, which is asked for each only when it is needed."""

    def __init__(self, frames: Iterable[Any], fps: float | None = None) -> None:
        self.name, self.fps, self.timed = "iterator", fps or DEFAULT_FPS, bool(fps)
        self._start(self._read(iter(frames)))

    def _read(self, frames: Iterator[Any]) -> Generator[TimedFrame]:
        for index, frame in enumerate(frames):
            size = (self.height, self.width) if index else None
            yield TimedFrame(checked_frame(frame, size).copy(), index / self.fps)
