"""From a container's packets to upright RGB frames, for files and streams alike."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.source import DEFAULT_FPS, Pixels

# Before version 19, PyAV refuses a file whose title is not UTF-8 unless it is told otherwise.
_ANY_TITLE: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}


def open_container(place: str, **options: Any) -> InputContainer:
    return av.open(place, "r", **options | _ANY_TITLE)


class Decoder:
    """Decodes a container's first real video stream, passing over damage."""

    def __init__(self, container: InputContainer, name: str) -> None:
        cover = av.stream.Disposition.attached_pic
        streams = [s for s in container.streams.video if not s.disposition & cover]
        if not streams:
            raise InputError(f"{name} has no video stream")
        self.container, self.stream = container, streams[0]
        if self.stream.codec_context is None:
            raise InputError(f"{name}: there is no decoder for its kind of video")
        self.fps = float(self.stream.guessed_rate or DEFAULT_FPS)
        self.damaged = False
        self._reformatter = VideoReformatter()
        self._size: tuple[int, int] | None = None
        self._turn: tuple[int, ...] = 1, 0, 0, 1

    def packets(self) -> Iterator[av.Packet | None]:
        """The packets in stored order, then None, which drains the decoder."""
        try:
            for packet in self.container.demux(self.stream):
                self.damaged |= packet.is_corrupt
                if packet.size:  # A corrupt one often decodes, which keeps the frames' numbers.
                    yield packet
        except av.InvalidDataError:
            self.damaged = True
        except av.FFmpegError:
            yield None  # The frames that the decoder still holds come first.
            raise
        yield None

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return self.stream.decode(packet)
        except av.InvalidDataError:
            self.damaged = True
            return []

    def frames(self) -> Iterator[av.VideoFrame]:
        for packet in self.packets():
            yield from self.decode(packet)

    def stamp(self, frame: av.VideoFrame) -> float | None:
        # AVI stores no display times, and those made up for reordered frames come out of order.
        ticks = frame.dts if self.container.format.name == "avi" else frame.pts
        base = self.stream.time_base
        return None if ticks is None or base is None else float(ticks * base)

    def upright(self, frame: av.VideoFrame) -> Pixels:
        """The picture as a player shows it: square pixels, turned, at the first frame's size."""
        if self._size is None:
            self._size = round(frame.width * (self.stream.sample_aspect_ratio or 1)), frame.height
            # `frame.rotation` would take a mirror for a half turn. Only the first frame is asked,
            # as that makes a cycle of references, which keeps a frame in memory.
            if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
                self._turn = tuple(np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].tolist())
        image = self._reformatter.reformat(frame, *self._size, "rgb24", threads=1).to_ndarray()
        xx, xy, yx, yy = self._turn
        if abs(xy) > abs(xx):
            image, xx, yy = image.swapaxes(0, 1), yx, xy
        return np.ascontiguousarray(image[:: -1 if yy < 0 else 1, :: -1 if xx < 0 else 1], np.uint8)
