"""Video files."""

from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from jaxpedseg.io.decoding import Decoder, open_container
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.source import Clip, Clock, Pixels, TimedFrame


class VideoFile(Clip):
    """Anything that FFmpeg decodes. `fps` replaces the file's own timing."""

    path: Path

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.name, self.path, self._retimed = str(path), path, fps is not None
        with self._open() as decoder:
            first = next(decoder.frames(), None)
            if first is None:
                raise InputError(f"{path} holds no frame that can be decoded")
            self._set_size(*decoder.upright(first).shape[:2])
            self.fps = fps or decoder.fps

        # Headers often lack the count or get it wrong, and reading packets costs next to nothing.
        self.length, self._keyframes = 0, [0]
        with self._open() as decoder:
            for packet in filter(None, decoder.packets()):
                if packet.is_keyframe and self.length:
                    self._keyframes.append(self.length)
                self.length += not packet.is_discard

    def frames(self) -> Generator[TimedFrame]:
        clock, count = Clock(self.fps), 0
        with self._open() as decoder:
            for frame in decoder.frames():
                stamp = None if self._retimed else decoder.stamp(frame)
                yield TimedFrame(decoder.upright(frame), clock.time_of(stamp))
                count += 1
            if decoder.damaged:
                log.warning(f"{self.name} is cut short or damaged; {count} frames could be read")

    def _pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        """Decodes only from the key frame before each index, so a long file costs no more."""
        with self._open() as decoder:
            decoder.stream.codec_context.thread_type = "AUTO"  # All else waits for these frames.
            packets = decoder.packets()
            stored = shown = 0  # The index of the next packet, and of the next frame to come out.
            ready: list[av.VideoFrame] = []
            drained = False
            for index in indices:
                keyframe = self._keyframes[bisect_right(self._keyframes, index) - 1]
                if keyframe > stored:
                    while stored < keyframe and (packet := next(packets, None)):
                        stored += not packet.is_discard
                    decoder.stream.codec_context.flush_buffers()
                    shown, ready = keyframe, []
                while shown + len(ready) <= index:
                    if drained:
                        return
                    packet = next(packets, None)
                    drained = packet is None
                    stored += packet is not None and not packet.is_discard
                    shown, ready = shown + len(ready), decoder.decode(packet)
                yield decoder.upright(ready[index - shown])

    @contextmanager
    def _open(self) -> Iterator[Decoder]:
        try:
            # FFmpeg would read the start of a relative path such as "12:30.mp4" as a protocol.
            with open_container(str(self.path.absolute())) as container:
                yield Decoder(container, self.name)
        except (av.InvalidDataError, av.EOFError):
            raise InputError(f"{self.name} {self._diagnosis()}") from None
        except av.FFmpegError as error:
            raise InputError(f"{self.name}: {error.strerror}") from None

    def _diagnosis(self) -> str:
        with self.path.open("rb") as file:
            start = file.read(12)
        if not start:
            return "is empty"
        if b"ftyp" in start:
            return "has no index (moov atom): the recording or the copy was cut short"
        return "is not a video or an image"
