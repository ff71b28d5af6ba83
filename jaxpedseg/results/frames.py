"""What the user gets for each frame, and its picture."""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import UInt8, UInt16
from PIL import Image

from jaxpedseg.io.errors import InputError
from jaxpedseg.results.overlay import Canvas, overlaid
from jaxpedseg.results.person import Person

LONGEST_SIDE = 960  # of a picture in a notebook, which stores what it shows
_BLANK = 48  # the grey that stands in for an input that is gone


@dataclass(frozen=True, eq=False)
class FrameResult:
    """Everything about one frame."""

    number: int
    """From 1, as in the result files."""
    time: float
    """Seconds since the first frame."""
    mask: UInt16[np.ndarray, "height width"] | UInt8[np.ndarray, "height width"] = field(repr=False)
    """Each visible pixel's person by their `label`, and 0 elsewhere. The background model alone
    gives uint8, with 255 on the foreground."""
    people: tuple[Person, ...] = ()
    overflow: int = 0
    """How many more people were seen than there was room for."""
    image: UInt8[np.ndarray, "height width 3"] | None = field(default=None, repr=False)
    """The frame itself, while streaming; a stored result does not keep it."""
    _reread: Callable[[], UInt8[np.ndarray, "height width 3"]] | None = field(
        default=None, repr=False
    )

    def _repr_png_(self) -> bytes:
        image = self.image
        if image is None and self._reread:
            with suppress(InputError):
                image = self._reread()
        thumbnail(self, image).save(file := io.BytesIO(), "PNG")
        return file.getvalue()


def draw(frame: FrameResult, image: Canvas | None = None) -> Canvas:
    """A copy of `image`, by default the frame's own, with the frame's results drawn on it.

    Each id keeps its colour. Left limbs are orange and right limbs blue; hidden ones are thin.
    """
    image = frame.image if image is None else image
    if image is None:
        raise ValueError("a stored result keeps no pixels: pass the frame as `image`")
    if image.shape != (*frame.mask.shape, 3) or image.dtype != np.uint8:
        raise ValueError(
            f"image must be uint8 of shape {(*frame.mask.shape, 3)}, "
            f"not {image.dtype} of shape {image.shape}"
        )
    return overlaid(image, frame.mask, frame.people)


def thumbnail(frame: FrameResult, image: Canvas | None) -> Image.Image:
    image = np.full((*frame.mask.shape, 3), _BLANK, np.uint8) if image is None else image
    picture = Image.fromarray(draw(frame, image))
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return picture
