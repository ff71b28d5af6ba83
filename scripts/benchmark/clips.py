"""The clip that is timed, and the inputs that are made from it."""

import itertools
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Self

import av
import cv2
import jax
import numpy as np

from jaxpedseg import open_video, scene
from jaxpedseg.io.boxes import BoxRow, read_boxes
from jaxpedseg.io.video.movie import MovieWriter
from jaxpedseg.pipeline.prompts.outside import Outside
from jaxpedseg.results.rows import track_row


class Clip(NamedTuple):
    name: str
    video: Path
    boxes: Path
    rows: list[BoxRow]
    length: int
    size: str
    fps: float

    @classmethod
    def read(cls, folder: Path, frames: int | None, scratch: Path) -> Self:
        name, video, boxes = folder.resolve().name, folder / "video.mp4", folder / "boxes.txt"
        rows = read_boxes(boxes)
        if frames:
            video, boxes = repeated(video, frames, scratch), scratch / "boxes.txt"
            rows = [row for row in rows if row.frame <= frames]
            boxes.write_text("".join(track_row(r.frame, r.id, np.array(r.box), 1) for r in rows))
        source = open_video(video)
        size = f"{source.width}x{source.height}"
        return cls(name, video, boxes, rows, source.length, size, source.fps)

    def images(self, count: int, size: str | None = None) -> np.ndarray:
        """The first frames, at another size if one is given."""
        with closing(open_video(self.video).frames()) as frames:
            first = itertools.islice(frames, count)
            return np.stack([cv2.resize(frame.image, sides(size or self.size)) for frame in first])

    def longest_track(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The first frames of one person, and their boxes."""
        ((longest, _),) = Counter(row.id for row in self.rows).most_common(1)
        boxes = dict([(row.frame, row.box) for row in self.rows if row.id == longest][:count])
        with closing(open_video(self.video).frames()) as frames:
            numbered = enumerate(itertools.islice(frames, max(boxes)), 1)
            images = [frame.image for number, frame in numbered if number in boxes]
        return np.stack(images), np.array(list(boxes.values()), np.float32)

    def observations(self, count: int, *, boxes: bool) -> scene.Observation:
        """The first frames as a scan takes them."""
        outside = Outside(open_video(self.video), 1, self.boxes if boxes else None)
        each = [
            scene.Observation(image, np.float32(1 / self.fps), *outside.at(number, image))
            for number, image in enumerate(self.images(count), 1)
        ]
        return jax.tree.map(lambda *leaves: np.stack(leaves), *each)

    def resized(self, size: str, count: int, scratch: Path) -> Path:
        with MovieWriter(path := scratch / f"{size}.mp4", self.fps, crf=18) as movie:
            for frame in itertools.islice(open_video(self.video).frames(), count):
                movie.write(cv2.resize(frame.image, sides(size)), frame.time)
        return path


def sides(size: str) -> tuple[int, int]:
    width, height = map(int, size.split("x"))
    return width, height


def repeated(video: Path, frames: int, scratch: Path) -> Path:
    """The video's own packets, over and over or cut short, to make so many frames."""
    path = scratch / f"{frames}-frames.mp4"
    with av.open(video) as original, av.open(path, "w") as copy:
        source = original.streams.video[0]
        stream, passed = copy.add_stream_from_template(source), 0
        while frames:
            original.seek(0)
            packets = (packet for packet in original.demux(source) if packet.size)
            shift = passed
            for packet in itertools.islice(packets, frames):
                packet.pts, packet.dts, packet.stream = (
                    packet.pts + shift,
                    packet.dts + shift,
                    stream,
                )
                passed, frames = passed + packet.duration, frames - 1
                copy.mux(packet)
    return path
