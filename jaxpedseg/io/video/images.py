"""Images, folders of images, and arrays."""

import configparser
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import DEFAULT_FPS, Clip, Pixels, checked_fps, expect_size

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
MOSTLY = (
    0.75  # the share of a video's images that are of one size, if some odd ones have strayed in
)
PAIRS, RELATED = 5, 0.55  # how many neighbours are compared, and the correlation of a video's
_TURNED = (5, 6, 7, 8)  # EXIF's orientations that exchange width and height


class ImageFiles(Clip):
    """One image, a folder of them in natural order, or a MOTChallenge sequence.

    Unless `photos` says so, their sizes and contents tell whether they are a video's frames.
    """

    def __init__(self, path: Path, fps: float | None = None, photos: bool = False) -> None:
        self.name, self.path = str(path), path
        folder, stated_fps = _sequence_info(path)
        self._files = images_in(folder) if path.is_dir() else [path]
        if not self._files:
            raise InputError(f"{folder} holds no images ({', '.join(IMAGE_SUFFIXES)})")
        self.length, self.fps = len(self._files), fps or stated_fps or DEFAULT_FPS
        self.timed = bool(fps or stated_fps)
        self._shapes = list(map(_upright_shape, self._files))
        self._set_size(*map(max, zip(*self._shapes, strict=True)))
        usual, count = Counter(self._shapes).most_common(1)[0]
        alike = [
            file for file, shape in zip(self._files, self._shapes, strict=True) if shape == usual
        ]
        self.photos = photos or not (
            self.timed or (count >= MOSTLY * self.length and _follow_on(alike))
        )
        if count < self.length and not self.photos:
            odd = next(i for i, shape in enumerate(self._shapes) if shape != usual)
            height, width = self._shapes[odd]
            raise InputError(
                f"{self._files[odd]} is {width}x{height}, but {alike[0].name} is "
                f"{usual[1]}x{usual[0]}: a video's images must be of one size; "
                "for unrelated ones, use --photos"
            )

    @property
    def files(self) -> Sequence[Path]:
        return self._files

    def shape_of(self, number: int) -> tuple[int, int]:
        return self._shapes[number - 1]

    def shapes(self) -> set[tuple[int, int]]:
        return set(self._shapes)

    def pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
        for index in indices:
            with open_image(self._files[index]) as image:
                pixels = _pixels(image)
            if pixels.shape[:2] != self._shapes[index]:
                raise InputError(f"{self._files[index]} has changed its size since it was opened")
            yield pixels


class ArrayClip(Clip):
    """An array of frames, or a list of them."""

    def __init__(self, frames: Sequence[Any] | np.ndarray, fps: float | None = None) -> None:
        self.name, self.fps, self.length = "array", fps or DEFAULT_FPS, len(frames)
        if not self.length:
            raise InputError("the video must have at least one frame")
        self._frames, self.timed = frames, bool(fps)
        self._set_size(*checked_frame(frames[0]).shape[:2])

    def pick(self, indices: Iterable[int]) -> Iterator[Pixels]:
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


def _upright_shape(file: Path) -> tuple[int, int]:
    """From the header alone."""
    with open_image(file) as image:
        expect_size(file, *image.size)
        # Pillow decodes a PNG to look for EXIF data behind its pixels, and turns a TIFF's size.
        has_exif = image.format != "TIFF" and "exif" in image.info
        turned = has_exif and image.getexif().get(ExifTags.Base.Orientation) in _TURNED
        return image.size if turned else image.size[::-1]


def _follow_on(files: Sequence[Path]) -> bool:
    """Whether most of a few pairs of neighbours show the same things in the same places."""
    starts = {int(start) for start in np.linspace(0, len(files) - 2, PAIRS) if files[1:]}
    correlations = []
    for start in starts:
        before, after = map(_detail, files[start : start + 2])
        # A flat image agrees with any other.
        correlations.append(
            (before @ after + 1) / (np.sqrt((before @ before) * (after @ after)) + 1)
        )
    return not correlations or bool(np.quantile(correlations, 0.75) > RELATED)


def _detail(file: Path) -> np.ndarray:
    """Coarse differences from left to right. Unrelated photos often share a sky and a ground."""
    with open_image(file) as image:
        image.draft("RGB", (64, 48))
        small = Image.fromarray(_pixels(image)).convert("L").resize((16, 12), Image.Resampling.BOX)
    return np.diff(np.asarray(small, float)).ravel()


def _pixels(image: Image.Image) -> Pixels:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGB"))


def _sequence_info(path: Path) -> tuple[Path, float | None]:
    """The folder of the images and their rate, which a seqinfo.ini may give."""
    file, info = path / "seqinfo.ini", configparser.ConfigParser(interpolation=None)
    try:
        info.read(file, encoding="utf-8-sig")
        fps = info.getfloat("Sequence", "frameRate", fallback=None)
    except (configparser.Error, ValueError) as error:
        raise InputError(f"{file}: {str(error).splitlines()[0]}") from None
    folder = path / info.get("Sequence", "imDir", fallback="")
    return folder, None if fps is None else checked_fps(fps, f"{file}: frameRate")
