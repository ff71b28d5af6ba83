"""Pictures with transparency, and a pen that draws them without jagged edges."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

_FINE = 3  # drawn pixels per finished pixel, each way
_SUBPIXEL_BITS = 4


class Sprite(NamedTuple):
    """RGB in 0..255 premultiplied by alpha, then alpha in 0..1, at a place in the frame."""

    pixels: np.ndarray
    left: int
    top: int

    def moved(self, x: float, y: float) -> "Sprite":
        """Shifted by a number of pixels that need not be whole."""
        (left, across), (top, down) = divmod(float(x), 1), divmod(float(y), 1)
        pixels = self.pixels
        if across or down:
            shift = np.array([[1, 0, across], [0, 1, down]])
            pixels = cv2.warpAffine(pixels, shift, (pixels.shape[1] + 1, pixels.shape[0] + 1))
        return Sprite(pixels, self.left + int(left), self.top + int(top))

    def within(self, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], np.ndarray]:
        """The region of a frame of this shape that the sprite covers, and its pixels there."""
        top, bottom = np.clip([self.top, self.top + self.pixels.shape[0]], 0, shape[0])
        left, right = np.clip([self.left, self.left + self.pixels.shape[1]], 0, shape[1])
        pixels = self.pixels[max(top - self.top, 0) :, max(left - self.left, 0) :]
        return np.s_[top:bottom, left:right], pixels[: bottom - top, : right - left]


class Pen:
    """Draws an upright thing in metres: x to the right of where it stands, y above the ground."""

    def __init__(self, left: float, right: float, bottom: float, top: float, scale: float) -> None:
        self._scale = scale
        self._corner = np.floor([left * scale, -top * scale]).astype(int) - 1
        self._size = np.ceil([right * scale, -bottom * scale]).astype(int) + 2 - self._corner
        self._canvas = np.zeros((*(self._size[::-1] * _FINE), 4), np.uint8)

    def polygon(self, points: ArrayLike, colour: ArrayLike) -> None:
        """Fill the outline through `points` with an RGB colour."""
        pixels = np.asarray(points) * [self._scale, -self._scale] - self._corner
        fine = ((pixels + 0.5) * _FINE - 0.5) * 2**_SUBPIXEL_BITS
        ink = [*np.clip(colour, 0, 255).tolist(), 255]
        cv2.fillPoly(self._canvas, [fine.round().astype(np.int32)], ink, shift=_SUBPIXEL_BITS)

    def block(self, left: float, right: float, low: float, high: float, colour: ArrayLike) -> None:
        """Fill a rectangle."""
        self.polygon([(left, low), (right, low), (right, high), (left, high)], colour)

    def disc(self, x: float, y: float, radius: float, colour: ArrayLike) -> None:
        """Fill a circle."""
        turn = np.linspace(0, 2 * np.pi, 24)
        self.polygon(np.stack([x + radius * np.cos(turn), y + radius * np.sin(turn)], -1), colour)

    def finish(self) -> Sprite:
        """The drawing, standing at pixel (0, 0)."""
        pixels = cv2.resize(self._canvas, self._size.tolist(), interpolation=cv2.INTER_AREA)
        return Sprite(pixels * np.array([1, 1, 1, 1 / 255], np.float32), *self._corner.tolist())


def paste(frame: np.ndarray, sprite: Sprite) -> None:
    """Lay a sprite over a float RGB frame."""
    region, pixels = sprite.within(frame.shape)
    frame[region] = frame[region] * (1 - pixels[..., 3:]) + pixels[..., :3]
