"""Video files."""

import itertools
from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from jaxtyping import Float

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.decoding import Decoder, open_container
from jaxpedseg.io.video.seeking import (
    Keyframe,
    decoded,
    display_stamps,
    placed,
    read_index,
    recounted,
)
from jaxpedseg.io.video.source import Clip, Clock, Pixels, TimedFrame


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
            self.fps, self.pixel_aspect = fps or decoder.fps, decoder.pixel_aspect
            self._layout = decoder.layout
            self._reorders = decoder.stream.codec_context.has_b_frames

        # Headers often lack the count or get it wrong, and reading packets costs next to nothing.
        with self._open() as decoder:
            index = read_index(decoder, self._reorders)
        if not index.starts_whole:
            with self._open() as decoder:
                index = recounted(decoder, index)
        self.length, self._keyframes = index.length, index.keyframes

    def frames(self) -> Generator[TimedFrame]:
        clock, count = Clock(self.fps), 0
        with self._open() as decoder:
            for frame in decoder.frames():
                stamp = None if self._retimed else decoder.stamp(frame)
                yield TimedFrame(decoder.upright(frame), clock.time_of(stamp))
                count += 1
            if decoder.damaged:
                self.warn_once(f"{self.name} is cut short or damaged; {count} frames could be read")

    def times(self) -> Float[np.ndarray, " frames"]:
        """From the packets, where they tell. Otherwise the file must be decoded."""
        if self._retimed:
            return super().times()
        with self._open() as decoder:
            stamps = display_stamps(decoder, self._reorders)
        if stamps is None or len(stamps) != self.length:
            with self._open() as decoder:
                stamps = list(map(decoder.stamp, decoder.frames()))
        return np.fromiter(map(Clock(self.fps).time_of, stamps), float)

    def pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        """Decodes only from the key frame before each index, so a long file costs no more."""
        indices = iter(indices)
        with self._open() as decoder:
            decoder.stream.codec_context.thread_type = "AUTO"  # All else waits for these frames.
            decoder.layout = self._layout
            stored = -1

            def counted() -> Iterator[av.Packet | None]:
                nonlocal stored
                for packet in placed(decoder):
                    stored += 1
                    yield packet

            packets = counted()
            frames = enumerate(decoded(decoder, packets))
            for index in indices:
                before = bisect_right(self._keyframes, index, key=lambda key: key.frame)
                if before and (key := self._keyframes[before - 1]).packet > stored + 1:
                    rest = itertools.islice(packets, key.packet - stored - 1, None)
                    if (found := _from_keyframe(decoder, rest, key)) is None:
                        break
                    frames = enumerate(found, key.frame)
                if (frame := next((f for n, f in frames if n == index), None)) is None:
                    return
                yield decoder.upright(frame)
            else:
                return
        self._keyframes = []  # They are no whole pictures, as with intra refresh.
        yield from self.pick(itertools.chain([index], indices))

    @contextmanager
    def _open(self) -> Iterator[Decoder]:
        try:
            # FFmpeg would read the start of a relative path such as "12:30.mp4" as a protocol.
            with open_container(str(self.path.absolute())) as container:
                yield Decoder(container, self.name)
        except av.InvalidDataError, av.EOFError:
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


def _from_keyframe(
    decoder: Decoder, packets: Iterator[av.Packet | None], key: Keyframe
) -> Iterator[av.VideoFrame] | None:
    """The frames from this one on, if it comes out. Those that lead it lack their references."""
    decoder.stream.codec_context.flush_buffers()
    frames = decoded(decoder, packets)
    for frame in itertools.islice(frames, key.leading + 1):
        if frame.pts == key.packet:
            return itertools.chain([frame], frames)
    return None
