"""The one way in for frames."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from jaxpedseg.io.addresses import is_address, is_url, shown
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.cameras import Camera, StreamURL
from jaxpedseg.io.video.files import VideoFile
from jaxpedseg.io.video.images import IMAGE_SUFFIXES, ArrayClip, ImageFiles
from jaxpedseg.io.video.live import FrameIterator
from jaxpedseg.io.video.source import Source, checked_fps

type Video = str | os.PathLike[str] | int | Iterable[Any] | Source
"""A file, a folder of images, a stream URL, a camera index, or uint8 RGB frames."""


def open_video(video: Video, fps: float | None = None, photos: bool = False) -> Source:
    """Open any input and check it. `fps` sets the rate, in place of the input's own or 25.

    `photos` takes a folder's images as unrelated, however alike they are.
    """
    source = _open(video, None if fps is None else checked_fps(fps), photos)
    if photos and not source.photos:
        raise InputError(f"photos needs a folder of images, and {source.name} is none")
    return source


def _open(video: Video, fps: float | None, photos: bool) -> Source:
    if isinstance(video, Source):
        return video
    if isinstance(video, Integral):
        return Camera(int(video), fps)
    if isinstance(video, str) and is_url(video):
        return StreamURL(video, fps)
    if isinstance(video, str | os.PathLike):
        return _open_path(Path(video), fps, photos)
    if hasattr(video, "__array__") or hasattr(video, "__array_interface__"):
        frames = np.asarray(video)
        if frames.ndim not in (3, 4) or frames.shape[-1] != 3:
            raise InputError(
                f"the video must have shape (frames, height, width, 3), not {frames.shape}"
            )
        return ArrayClip(frames if frames.ndim == 4 else frames[None], fps)
    if isinstance(video, Sequence):
        return ArrayClip(video, fps)
    if isinstance(video, Iterable):
        return FrameIterator(video, fps)
    raise TypeError(
        f"the video must be a path, a URL, a camera index or frames, not {type(video).__name__}"
    )


def _open_path(path: Path, fps: float | None, photos: bool) -> Source:
    if not os.path.exists(path):
        if is_address(str(path)):
            name = shown(str(path))
            raise InputError(
                f"{name} does not exist; a URL starts with its scheme, such as rtsp://"
            )
        raise InputError(f"{path} does not exist")
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return ImageFiles(path, fps, photos)
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device; give a file, a camera's index or a URL")
    return VideoFile(path, fps)
