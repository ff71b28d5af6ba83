"""Images, folders of images, and arrays."""

import configparser
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, ImageOps

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import DEFAULT_FPS, Clip, Pixels, checked_fps, expect_size

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


class ImageFiles(Clip):
    """One image, a folder of them in natural order, or a MOTChallenge sequence."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.name, self.path = str(path), path
        folder, stated_fps = _sequence_info(path)
        self._files = images_in(folder) if path.is_dir() else [path]
        if not self._files:
            raise InputError(f"{folder} holds no images ({', '.join(IMAGE_SUFFIXES)})")
        self.length, self.fps = len(self._files), fps or stated_fps
        with open_image(self._files[0]) as image:
            self._set_size(*_pixels(image).shape[:2])
        for file in self._files:  # Headers only, so that an odd one out is refused at once.
            with open_image(file) as image:
                if sorted(image.size) != sorted([self.width, self.height]):
                    raise self._odd_size(file, *image.size)

    @property
    def files(self) -> Sequence[Path]:
        return self._files

    def _pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        for index in indices:
            with open_image(self._files[index]) as image:
                pixels = _pixels(image)
            if pixels.shape[:2] != (self.height, self.width):
                raise self._odd_size(self._files[index], *pixels.shape[1::-1])
            yield pixels

    def _odd_size(self, file: Path, width: int, height: int) -> InputError:
        first = f"{self._files[0].name} is {self.width}x{self.height}"
        return InputError(f"{file} is {width}x{height}, but {first}: images must be of one size")


class ArrayClip(Clip):
    """An array of frames, or a list of them."""

    def __init__(self, frames: Sequence[Any] | np.ndarray, fps: float | None = None) -> None:
        self.name, self.fps, self.length = "array", fps or DEFAULT_FPS, len(frames)
        if not self.length:
            raise InputError("the video must have at least one frame")
        self._frames = frames
        self._set_size(*checked_frame(frames[0]).shape[:2])

    def _pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        return (checked_frame(self._frames[i], (self.height, self.width)) for i in indices)


def checked_frame(frame: Any, size: tuple[int, int] | None = None) -> Pixels:
    """A frame that a caller gave, as a NumPy array."""
    pixels = np.asarray(frame)
    if pixels.dtype != np.uint8:
        hint = "; scale floats in [0, 1] by 255 and convert" if pixels.dtype.kind == "f" else ""
        raise TypeError(f"frames must be uint8 RGB in 0..255, not {pixels.dtype}{hint}")
    if pixels.ndim != 3 or pixels.shape[2] != 3:
        raise InputError(f"each frame must have shape (height, width, 3), not {pixels.shape}")
    if size and pixels.shape[:2] != size:
        raise InputError(f"each frame must have the first's shape {(*size, 3)}, not {pixels.shape}")
    return pixels


def images_in(folder: Path) -> list[Path]:
    """Sorted with digits read as numbers, so that 2.png comes before 10.png."""

    def order(file: Path) -> tuple[list[int | str], str]:
        parts = re.split(r"(\d+)", file.stem.lower())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)], file.name

    files = (file for file in folder.iterdir() if not file.name.startswith("."))
    return sorted((file for file in files if file.suffix.lower() in IMAGE_SUFFIXES), key=order)


@contextmanager
def open_image(file: Path | IO[bytes]) -> Iterator[Image.Image]:
    try:
        with Image.open(file) as image:
            expect_size(file, *image.size, any_smaller=True)
            yield image
    except InputError:
        raise
    except Image.UnidentifiedImageError:
        raise InputError(f"{file} is not an image") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from None


def _pixels(image: Image.Image) -> Pixels:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGB"))


def _sequence_info(path: Path) -> tuple[Path, float]:
    """The folder of the images and their rate, which a seqinfo.ini may give."""
    file, info = path / "seqinfo.ini", configparser.ConfigParser(interpolation=None)
    try:
        info.read(file, encoding="utf-8-sig")
        fps = info.getfloat("Sequence", "frameRate", fallback=DEFAULT_FPS)
    except (configparser.Error, ValueError) as error:
        raise InputError(f"{file}: {str(error).splitlines()[0]}") from None
    return path / info.get("Sequence", "imDir", fallback=""), checked_fps(fps, f"{file}: frameRate")
