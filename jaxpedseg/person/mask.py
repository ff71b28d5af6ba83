"""A soft mask that can be drawn at any resolution."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Num

from jaxpedseg.arrays import Frame, Image, Plane, Point
from jaxpedseg.image import Window, apply_coefficients, sample_window, to_grey, window_inside

_NOBODY = -20.0  # log odds outside the window


class Mask(NamedTuple):
    """The guided filter's linear model, from a pixel's colour to the person's log odds there."""

    window: Window
    coefficients: Image

    def bounds(self) -> tuple[Point, Point]:
        """The window's top left and bottom right corners in the source."""
        rows, columns, _ = self.coefficients.shape
        return self.window.to_source(jnp.full(2, -0.5)), self.window.to_source(
            jnp.array([columns, rows]) - 0.5
        )

    def guide(self, rgb: Image) -> Image | Plane:
        """What the coefficients apply to: colours in [0, 1], or their grey."""
        return rgb if self.coefficients.shape[-1] == 4 else to_grey(rgb)


def lift(mask: Mask, frame: Frame, corner: Num[Array, "2"] | None = None) -> Plane:
    """The person's log odds at each pixel of a frame, with edges as sharp as the frame's.

    `frame` may be a crop, whose top left pixel lies at `corner` of the whole.
    """
    shape = (frame.shape[0], frame.shape[1])
    origin = mask.window.from_source(jnp.zeros(2) if corner is None else corner)
    window = Window(origin, 1 / mask.window.step)
    coefficients = sample_window(mask.coefficients, window, shape)
    inside = window_inside(window, shape, mask.coefficients.shape)
    return jnp.where(inside > 0, apply_coefficients(coefficients, mask.guide(frame / 255)), _NOBODY)
