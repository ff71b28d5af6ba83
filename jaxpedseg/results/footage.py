"""The input of a result, opened again for its pixels."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from jaxpedseg.io.addresses import is_url
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.video.reader import Video, open_video
from jaxpedseg.io.video.source import Clip, Pixels
from jaxpedseg.results.frames import FrameResult


@dataclass(frozen=True)
class Footage:
    about: Mapping[str, Any]
    """The `input` of run.json."""
    video: Video | None = None
    """Stands in for the file that run.json names."""

    def open(self) -> Clip:
        """The input, if it is still what the run saw."""
        clip = self._find()
        if clip.pixel_aspect != 1 and "pixel_aspect" not in self.about:
            clip = _Stretched(clip, self.about["width"], self.about["height"])
        size, known = f"{clip.width}x{clip.height}", f"{self.about['width']}x{self.about['height']}"
        if size != known:
            raise InputError(f"{clip.name} is {size}, but the run's input was {known}")
        if clip.length != (length := self.about.get("length", clip.length)):
            raise InputError(f"{clip.name} has {clip.length} frames; the run's input had {length}")
        if self.about.get("fingerprint") and clip.fingerprint != self.about["fingerprint"]:
            if self.video is None:
                raise InputError(f"{clip.name} has changed since the run; give --input")
            log.warning(f"{clip.name} is not an exact copy of the run's input")
        return clip

    def image(self, frame: int) -> Pixels:
        return self.open().at(frame - 1)

    def behind(self, frames: Iterable[FrameResult]) -> Generator[FrameResult]:
        """The frames with their images. An input that cannot be used is refused at once."""
        clip = self.open()

        def pictured() -> Generator[FrameResult]:
            with closing(clip.frames()) as shots:
                numbered = enumerate(shots, 1)
                for frame in frames:
                    image = next((shot.image for n, shot in numbered if n == frame.number), None)
                    if image is None:
                        raise InputError(f"{clip.name} ends before frame {frame.number}")
                    yield replace(frame, image=image)

        return pictured()

    def _find(self) -> Clip:
        path, name = self.about.get("path"), self.about.get("name")
        if self.about.get("dropped_frames"):
            raise InputError(f"frames of {name} were dropped, so no recording matches the result")
        if self.video is None and not path:
            raise InputError(f"the run's input ({name}) was not a file; give it with --input")
        if self.video is None and not Path(str(path)).exists():
            raise InputError(f"the run's input, {path}, is gone; give its new place with --input")
        video = Path(str(path)) if self.video is None else self.video
        live = isinstance(video, int) or (isinstance(video, str) and is_url(video))
        if live or not isinstance(clip := open_video(video), Clip):
            raise InputError("the input must be a file, a folder of images or an array")
        return clip


class _Stretched(Clip):
    """A video as release 0.1.0 read it, with its pixels made square."""

    def __init__(self, clip: Clip, width: int, height: int) -> None:
        self.name, self.path, self.fps, self.length = clip.name, clip.path, clip.fps, clip.length
        self._clip = clip
        self._set_size(height, width)

    def _pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        for image in self._clip._pick(indices):
            yield np.asarray(cv2.resize(image, (self.width, self.height)), np.uint8)
