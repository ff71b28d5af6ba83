"""Unrelated photos, each as a clip of its own."""

from collections.abc import Generator, Iterable, Iterator

from jaxpedseg.io.video.source import Clip, Pixels, TimedFrame


class Photo(Clip):
    """It keeps the number and the time that it has among the others."""

    def __init__(self, name: str, number: int, frame: TimedFrame, fps: float) -> None:
        self.name, self.first, self.fps, self.length, self._frame = name, number, fps, 1, frame
        self._set_size(*frame.image.shape[:2])

    def frames(self) -> Generator[TimedFrame]:
        yield self._frame

    def pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        return (self._frame.image for _ in indices)
