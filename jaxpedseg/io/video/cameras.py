"""Cameras and streams, which run until they are stopped."""

import errno
import math
import time
from abc import abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer

from jaxpedseg.io.addresses import shown
from jaxpedseg.io.errors import InputError, LoginRefused, log
from jaxpedseg.io.video.arrivals import Arrivals
from jaxpedseg.io.video.certificates import objection, trusted_file
from jaxpedseg.io.video.decoding import Decoder, open_container
from jaxpedseg.io.video.live import Feed
from jaxpedseg.io.video.playlists import is_secure_playlist, open_playlist
from jaxpedseg.io.video.source import DEFAULT_FPS, Clock, Pixels, TimedFrame

TIMEOUT = 15.0
"""Seconds of silence after which a stream counts as lost."""
RETRY = (0.25, 5.0)
"""The first and the longest wait, in seconds, before a lost source is opened again."""
_SIZE_SAYS_NOTHING = ("hls", "dash", "sdp", "mpjpeg")  # It is a playlist's, or made up.
_PLAYLIST_SLACK = 6.0  # seconds for which a server surely keeps the segments that it has listed


class Connected(Feed):
    """A source that can be lost, and is then opened again until it is back or the reader stops."""

    reconnections = 0
    _latest = -math.inf

    def __init__(self, name: str, fps: float | None) -> None:
        self.name, self._given_fps = name, fps
        self._start(self._read())

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"reconnections": self.reconnections}

    @abstractmethod
    def _connect(self) -> Generator[tuple[Pixels, float | None]]:
        """Frames with their seconds since connecting, if known. Sets `fps` and `endless`."""

    def _read(self) -> Generator[TimedFrame]:
        wait = RETRY[0]
        while True:
            before, cause = self._latest, f"{self.name} closed the connection"
            try:
                yield from self._one_connection()
            except InputError as error:
                if not (self.endless and self.width) or isinstance(error, LoginRefused):
                    raise
                cause = str(error)
            if not (self.endless and self.width):
                return
            if self._latest > before:
                log.warning(f"{cause}; opening it again")
                wait = RETRY[0]
            if self._stop.wait(wait):
                return
            wait = min(2 * wait, RETRY[1])

    def _one_connection(self) -> Generator[TimedFrame]:
        """Within a connection the source's clock counts, and between two, this machine's."""
        opened, clock = time.monotonic(), None
        with closing(self._connect()) as shots:
            for image, stamp in shots:
                if clock is None:
                    clock, start = Clock(self.fps), self._resume(opened + (stamp or 0))
                self._latest = start + clock.time_of(None if self._given_fps else stamp)
                yield TimedFrame(self._at_first_size(image), self._latest)

    def _resume(self, now: float) -> float:
        """The time of a connection's first frame, which was taken `now`."""
        if not self.width:
            self._began = now
            return 0.0
        start = max(now - self._began, self._latest + 1 / self.fps)
        self.reconnections += 1
        log.warning(f"{self.name} is back after {start - self._latest:.1f} s")
        return start

    def _at_first_size(self, image: Pixels) -> Pixels:
        if self.width and image.shape[:2] != (self.height, self.width):
            return np.asarray(cv2.resize(image, (self.width, self.height)), np.uint8)
        return image


class StreamURL(Connected):
    """RTSP, HTTP or whatever else FFmpeg can open."""

    def __init__(self, url: str, fps: float | None = None) -> None:
        self._url = url
        super().__init__(shown(url), fps)

    def _connect(self) -> Generator[tuple[Pixels, float | None]]:
        connected = False
        try:
            with self._open() as media:
                connected, decoder = True, Decoder(media, self.name, TIMEOUT)
                self.fps = self._given_fps or decoder.fps
                sized = (media.size or 0) > 0 and media.format.name not in _SIZE_SAYS_NOTHING
                self.endless |= media.duration is None and not sized  # Or else a recording.
                self.slack = _PLAYLIST_SLACK * (media.format.name in ("hls", "dash"))
                for frame, stamp in self._stamped(decoder):
                    image, self.pixel_aspect = decoder.upright(frame), decoder.pixel_aspect
                    yield image, stamp
                if decoder.damaged:
                    log.warning(f"{self.name} sent damaged frames, which were left out")
        # FFmpeg's own messages hold the whole URL.
        except av.ExitError:
            raise InputError(f"{self.name} sent nothing for {TIMEOUT:g} s") from None
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError) as error:
            raise LoginRefused(f"{self.name}: {error.strerror}") from None
        except av.FFmpegError as error:
            if (
                error.errno == errno.EIO
                and not connected
                and (why := objection(self._url, TIMEOUT))
            ):
                raise why from None
            if error.errno != errno.EIO or not self.width:  # That is how an HTTP stream ends.
                raise InputError(f"{self.name}: {error.strerror}") from None
            if not self.endless:
                log.warning(f"{self.name} closed the connection")

    def _open(self) -> InputContainer:
        if is_secure_playlist(self._url):
            return open_playlist(self._url, TIMEOUT)
        options = {"rtsp_flags": "prefer_tcp"}  # Lost UDP packets smear the picture.
        options |= {"tls_verify": "1", "ca_file": trusted_file()}
        return open_container(self._url, options=options, timeout=TIMEOUT)

    def _stamped(self, decoder: Decoder) -> Iterator[tuple[av.VideoFrame, float | None]]:
        if self.endless and not decoder.has_times and not self._given_fps:
            arrivals = Arrivals(decoder.packets(), self.fps)
            self.fps = arrivals.fps
            for packet, seconds in arrivals:
                yield from ((frame, seconds) for frame in decoder.decode(packet))
            return
        start = float((decoder.stream.start_time or 0) * (decoder.stream.time_base or 0))
        for frame in decoder.frames():
            stamp = decoder.stamp(frame)
            yield frame, None if stamp is None else stamp - start


class Camera(Connected):
    """A camera by its index. OpenCV opens it, since FFmpeg names devices anew on each system."""

    endless = True

    def __init__(self, index: int, fps: float | None = None) -> None:
        self._index = index
        super().__init__(f"camera {index}", fps)

    def _connect(self) -> Generator[tuple[Pixels, float | None]]:
        opened, capture = time.monotonic(), cv2.VideoCapture(self._index)
        try:
            if not capture.isOpened():
                raise InputError(f"{self.name} cannot be opened: it is absent, busy or forbidden")
            self.fps = self._given_fps or max(capture.get(cv2.CAP_PROP_FPS), 0) or DEFAULT_FPS
            while (shot := capture.read())[0]:
                yield cv2.cvtColor(shot[1], cv2.COLOR_BGR2RGB), time.monotonic() - opened
            raise InputError(f"{self.name} stopped sending frames")
        finally:
            capture.release()
