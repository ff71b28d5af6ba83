"""Sources that can be read only once and may never end: cameras, streams and iterators."""

import errno
import itertools
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

import av
import cv2

from jaxpedseg.io.decoding import Decoder, open_container
from jaxpedseg.io.errors import InputError, log, without_secrets
from jaxpedseg.io.images import checked_frame
from jaxpedseg.io.source import DEFAULT_FPS, Clock, Source, TimedFrame

TIMEOUT = 15.0
"""Seconds of silence after which a stream counts as lost."""
BACKLOG = 4
"""Frames that may wait, since a network delivers them in bursts."""


class Feed(Source):
    """A source whose size is known only from its first frame."""

    dropped = 0
    """Frames passed over so far because the reader of `frames` fell behind."""

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"dropped_frames": self.dropped}

    def _start(self, frames: Generator[TimedFrame]) -> None:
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
        """Keeps reading in a thread, and forgets the frames that nobody came for."""
        waiting: deque[TimedFrame] = deque(maxlen=BACKLOG)
        changed, stop = threading.Condition(), threading.Event()
        ending: list[Exception | None] = []

        def read() -> None:
            failure = None
            try:
                with closing(self._rest):
                    for frame in itertools.takewhile(lambda _: not stop.is_set(), self._rest):
                        with changed:
                            self.dropped += len(waiting) == BACKLOG
                            waiting.append(frame)
                            changed.notify()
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
                    changed.wait_for(lambda: waiting or ending)
                    if not waiting:
                        break
                    frame = waiting.popleft()
                yield frame
            if ending[0] is not None:
                raise ending[0]
        finally:
            stop.set()
            reader.join(timeout=1)


class StreamURL(Feed):
    """RTSP, HTTP or whatever else FFmpeg can open."""

    def __init__(self, url: str, fps: float | None = None) -> None:
        self.name = without_secrets(url.replace(" ", "%20"))
        self._start(self._read(url, fps))

    def _read(self, url: str, fps: float | None) -> Generator[TimedFrame]:
        options = {"rtsp_flags": "prefer_tcp"}  # Lost UDP packets smear the picture.
        try:
            with open_container(url, options=options, timeout=TIMEOUT) as media:
                decoder = Decoder(media, self.name)
                self.fps = fps or decoder.fps
                self.endless = media.duration is None  # Or else a recording, served as a file.
                clock = Clock(self.fps)
                for frame in decoder.frames():
                    stamp = None if fps else decoder.stamp(frame)
                    yield TimedFrame(decoder.upright(frame), clock.time_of(stamp))
                if decoder.damaged:
                    log.warning(f"{self.name} sent damaged frames, which were left out")
        # FFmpeg's own messages hold the whole URL.
        except av.ExitError:
            raise InputError(f"{self.name} sent nothing for {TIMEOUT:g} s") from None
        except av.FFmpegError as error:
            if error.errno != errno.EIO or not self.width:
                raise InputError(f"{self.name}: {error.strerror}") from None
            log.warning(f"{self.name} closed the connection")  # How an HTTP stream ends.


class Camera(Feed):
    """A camera by its index. OpenCV opens it, since FFmpeg names devices anew on each system."""

    endless = True

    def __init__(self, index: int, fps: float | None = None) -> None:
        self.name = f"camera {index}"
        self._start(self._read(index, fps))

    def _read(self, index: int, fps: float | None) -> Generator[TimedFrame]:
        capture = cv2.VideoCapture(index)
        try:
            if not capture.isOpened():
                raise InputError(f"{self.name} cannot be opened: it is absent, busy or forbidden")
            self.fps = fps or max(capture.get(cv2.CAP_PROP_FPS), 0) or DEFAULT_FPS
            clock = Clock(self.fps)
            while (shot := capture.read())[0]:
                stamp = None if fps else time.monotonic()
                yield TimedFrame(cv2.cvtColor(shot[1], cv2.COLOR_BGR2RGB), clock.time_of(stamp))
            raise InputError(f"{self.name} stopped sending frames")
        finally:
            capture.release()


class FrameIterator(Feed):
    """A caller's own iterator of frames, which is asked for each only when it is needed."""

    def __init__(self, frames: Iterable[Any], fps: float | None = None) -> None:
        self.name, self.fps = "iterator", fps or DEFAULT_FPS
        self._start(self._read(iter(frames)))

    def _read(self, frames: Iterator[Any]) -> Generator[TimedFrame]:
        for index, frame in enumerate(frames):
            size = (self.height, self.width) if index else None
            yield TimedFrame(checked_frame(frame, size).copy(), index / self.fps)
