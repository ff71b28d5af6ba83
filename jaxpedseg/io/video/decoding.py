"""From a container's packets to upright RGB frames, for files and streams alike."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.colours import as_rgb
from jaxpedseg.io.video.source import DEFAULT_FPS, HIGHEST_FPS, LOWEST_FPS, Pixels, expect_size

# Before version 19, PyAV refuses a file whose title is not UTF-8 unless it is told otherwise.
_ANY_TITLE: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
_ASPECTS = 1 / 4, 4  # A pixel's, beyond which the tag is taken for a mistake.


def open_container(place: str, **options: Any) -> InputContainer:
    return av.open(place, "r", **options | _ANY_TITLE)


class Layout(NamedTuple):
    size: tuple[int, int]
    """The width and the height, as stored."""
    turn: tuple[int, ...] = (1, 0, 0, 1)


class Decoder:
    """Decodes a container's first real video stream, passing over damage.

    It gives up if packets keep coming for `patience` seconds, and no frame with them.
    """

    def __init__(self, container: InputContainer, name: str, patience: float | None = None) -> None:
        cover = av.stream.Disposition.attached_pic
        streams = [s for s in container.streams.video if not s.disposition & cover]
        if not streams:
            raise InputError(f"{name} has no video stream")
        self.container, self.stream = container, streams[0]
        if self.stream.codec_context is None:
            raise InputError(f"{name}: there is no decoder for its kind of video")
        expect_size(
            name,
            self.stream.codec_context.width,
            self.stream.codec_context.height,
            any_smaller=True,
        )
        rate = float(self.stream.guessed_rate or 0)
        self.fps = rate if LOWEST_FPS <= rate <= HIGHEST_FPS else DEFAULT_FPS
        format = container.format
        # FFmpeg makes up the times of bare pictures and bitstreams, at 25 frames a second.
        self.has_times = not (
            format.flags & av.format.Flags.no_timestamps.value or format.name.endswith("_pipe")
        )
        # AVI stores no display times, and those made up for reordered frames come out of order.
        self.has_display_times = self.has_times and format.name != "avi"
        self._name, self._patience = name, patience
        self._starved_since: float | None = None
        self.damaged = False
        self._reformatter = VideoReformatter()
        self.layout: Layout | None = None
        """That of the first frame. One that starts further on must be told it."""

    def packets(self) -> Iterator[av.Packet | None]:
        """The packets in stored order, then None, which drains the decoder."""
        try:
            watched = tuple(self.container.streams) if self._patience else (self.stream,)
            for packet in self.container.demux(watched):
                self._expect_progress()
                if packet.size and packet.stream_index == self.stream.index:
                    self.damaged |= packet.is_corrupt
                    yield packet  # A corrupt one often decodes, which keeps the frames' numbers.
        except av.InvalidDataError:
            self.damaged = True
        except av.FFmpegError:
            yield None  # The frames that the decoder still holds come first.
            raise
        yield None

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            frames = self.stream.decode(packet)
        except av.InvalidDataError:
            self.damaged = True
            return []
        if frames:
            self._starved_since = None
        return frames

    def frames(self) -> Iterator[av.VideoFrame]:
        for packet in self.packets():
            yield from self.decode(packet)

    def stamp(self, frame: av.VideoFrame) -> float | None:
        ticks = frame.dts if self.container.format.name == "avi" else frame.pts
        base = self.stream.time_base
        return None if ticks is None or base is None else float(ticks * base)

    @property
    def pixel_aspect(self) -> float:
        """A pixel's width over its height, in the frames that `upright` has given."""
        aspect = float(self.stream.sample_aspect_ratio or 1)
        if self.layout and abs(self.layout.turn[1]) > abs(self.layout.turn[0]):
            aspect = 1 / aspect
        return aspect if _ASPECTS[0] <= aspect <= _ASPECTS[1] else 1.0

    def upright(self, frame: av.VideoFrame) -> Pixels:
        """Turned and coloured as a player shows it, at the first frame's stored size."""
        if self.layout is None:
            self.layout = Layout((frame.width, frame.height))
            # `frame.rotation` would take a mirror for a half turn. Only the first frame is asked,
            # as that makes a cycle of references, which keeps a frame in memory.
            if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
                turn = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]
                self.layout = self.layout._replace(turn=tuple(turn.tolist()))
        image = as_rgb(frame, self._reformatter, self.layout.size).to_ndarray()
        xx, xy, yx, yy = self.layout.turn
        if abs(xy) > abs(xx):
            image, xx, yy = image.swapaxes(0, 1), yx, xy
        return np.ascontiguousarray(image[:: -1 if yy < 0 else 1, :: -1 if xx < 0 else 1], np.uint8)

    def _expect_progress(self) -> None:
        if self._starved_since is None:
            self._starved_since = time.monotonic()
        elif self._patience and time.monotonic() - self._starved_since > self._patience:
            raise InputError(
                f"{self._name} sent no frame that can be decoded for {self._patience:g} s"
            )
