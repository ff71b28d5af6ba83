"""Writes video that any browser plays, and that stays readable if the writer is killed."""

from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from jaxpedseg.io.video.source import Pixels

_TICK = Fraction(1, 90000)
_LONGEST_FRAME = 3600 * 90000  # Longer pauses are cut to this hour; MP4 holds only a few.
# One fragment a second while writing; on closing, the file becomes an ordinary MP4.
_CONTAINER = {"movflags": "hybrid_fragmented", "frag_duration": "1000000", "flush_packets": "1"}
# Quick, with no frames held back; finer chroma keeps bright drawings from leaving trails.
_ENCODER = {"preset": "ultrafast", "tune": "zerolatency", "x264-params": "chroma-qp-offset=-7"}
# A constant quantiser, since holding a rate factor would take a third of the encoder's time.
_QUANTISER = "23"
_BT601 = 6  # The matrix that OpenCV converts with, by its number in H.264.


def may_be_own(path: Path) -> bool:
    """Whether a file is empty, or was encoded with these settings, which x264 writes into it."""
    with path.open("rb") as file:
        start = file.read(1 << 16)
    return not start or all(mark in start for mark in (b"chroma_qp_offset=-7 ", b" rc=cqp "))


class MovieWriter:
    """H.264 in yuv420p, timed from the first frame. An odd side grows by one pixel."""

    def __init__(
        self, path: Path, fps: float, crf: int | None = None, pixel_aspect: float = 1
    ) -> None:
        self._container = av.open(str(path.absolute()), "w", "mp4", container_options=_CONTAINER)
        rate = Fraction(min(max(fps, 0.001), 1000)).limit_denominator(1001)  # Only a hint.
        quality = {"qp": _QUANTISER} if crf is None else {"crf": str(crf)}
        self._stream = self._container.add_stream("libx264", rate, _ENCODER | quality)
        self._codec = self._stream.codec_context
        self._codec.thread_count = 1  # It runs beside the scan, which needs the other cores.
        self._codec.pix_fmt, self._codec.colorspace = "yuv420p", _BT601
        if pixel_aspect != 1:
            self._codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
        self._stream.time_base = self._codec.time_base = _TICK
        self._period, self._ticks = round(1 / rate / _TICK), -1
        self._skipped = 0

    def write(self, image: Pixels, time: float) -> None:
        height, width = image.shape[:2]
        if height % 2 or width % 2:
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        if self._ticks < 0:
            self._codec.height, self._codec.width = image.shape[:2]
            self._skipped = round(time / _TICK)
        planes = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420), np.uint8)
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        self._skipped = max(self._skipped, round(time / _TICK) - self._ticks - _LONGEST_FRAME)
        self._ticks = max(self._ticks + 1, round(time / _TICK) - self._skipped)
        frame.pts, frame.time_base = self._ticks, _TICK
        self._encode(frame)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._container:
            if self._ticks >= 0:
                self._encode(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._period  # Only the last one's is kept.
            self._container.mux(packet)
