"""The input of a result, opened again for its pixels."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from jaxpedseg.io.addresses import is_url
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.video.images import IMAGE_SUFFIXES, ImageFiles
from jaxpedseg.io.video.reader import Video, open_video
from jaxpedseg.io.video.source import Clip, Pixels
from jaxpedseg.results.frames import FrameResult

_NO_VIDEO = ("", *IMAGE_SUFFIXES)


@dataclass(frozen=True)
class Footage:
    about: Mapping[str, Any]
    """The `input` of run.json."""
    video: Video | None = None
    """Stands in for the file that run.json names."""

    def open(self) -> Clip:
        """The input, if it is still what the run saw."""
        return self._clip

    @cached_property
    def _clip(self) -> Clip:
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

    def image_files(self) -> Sequence[Path]:
        """The input's files, if it was images. A video is not needed, and may be gone."""
        path = self.about.get("path")
        were_images = path and (Path(path).is_dir() or Path(path).suffix.lower() in _NO_VIDEO)
        clip = self.open() if were_images or self.video is not None else None
        return clip.files if isinstance(clip, ImageFiles) else ()

    def behind(self, frames: Iterable[FrameResult]) -> Generator[FrameResult]:
        """The frames with their images. An input that cannot be used is refused at once."""
        clip = self.open()

        def pictured() -> Generator[FrameResult]:
            wanted: list[int] = []
            images = clip.pick(iter(wanted.pop, None))
            for frame in frames:
                wanted.append(frame.number - 1)
                if (image := next(images, None)) is None:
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
        photos = bool(self.about.get("photos"))
        if live or not isinstance(clip := open_video(video, photos=photos), Clip):
            raise InputError("the input must be a file, a folder of images or an array")
        return clip


class _Stretched(Clip):
    """A video as release 0.1.0 read it, with its pixels made square."""

    def __init__(self, clip: Clip, width: int, height: int) -> None:
        self.name, self.path, self.fps, self.length = clip.name, clip.path, clip.fps, clip.length
        self._clip = clip
        self._set_size(height, width)

    def pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        for image in self._clip.pick(indices):
            yield np.asarray(cv2.resize(image, (self.width, self.height)), np.uint8)
