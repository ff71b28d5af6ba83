"""One person's window: the frame, and what the scene knows, resampled to a fixed size."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jax.nn import sigmoid
from jaxtyping import Array, Float

from jaxpedseg import background
from jaxpedseg.arrays import Box, Frame, Image, Plane, Point, Scalar, box_centre
from jaxpedseg.image import Window, from_planes, rgb_to_lab, sample_window, to_planes, window_inside
from jaxpedseg.pose.marks import Marks

MARGIN = 0.09  # of the box's height, on every side
LEAST_WIDTH = 0.5  # of the box's height, for limbs that a narrow box leaves out
ALIASING_STEP = 1.5  # source pixels per window pixel


class View(NamedTuple):
    """All that one step of one person sees."""

    window: Window
    box: Box
    frame_size: Point
    rgb: Image
    """In [0, 1]."""
    lab: Image
    inside: Plane
    """0 beyond the edge of the frame."""
    foreground: Plane
    """The background model's log odds that something stands here."""
    scenery: Image
    """The background model's picture, in Lab."""
    trust: Float[Array, ""]
    """From 1 under a fixed camera to 0 when the last two mean nothing."""
    shift: Point
    """How far the scenery has moved since the last frame, in source pixels."""
    nearer: Plane
    """How likely it is that someone nearer to the camera is here."""
    farther: Plane
    given: Plane | None = None
    """A mask from outside: 1 on the person, -1 off them, and 0 where it says nothing."""
    marks: Marks | None = None
    """Joints from outside."""
    body: Box | None = None
    """What the pose is fitted to, if `box` leaves room for the mask to grow."""

    def body_box(self) -> Box:
        return self.box if self.body is None else self.body

    def axes(self) -> tuple[Float[Array, "1 width"], Float[Array, "height 1"]]:
        """Source x of each column and source y of each row."""
        return self.window.axes(self.inside.shape)

    def pixels(self) -> Float[Array, "height width 2"]:
        """Where each pixel lies in the source."""
        return jnp.stack(jnp.broadcast_arrays(*self.axes()), -1)

    def beyond_box(self) -> Plane:
        """Each pixel's distance outside the box, in box heights; negative inside."""
        (x, y), centre, half = self.axes(), box_centre(self.box), self.box[2:] / 2
        reach = jnp.maximum(jnp.abs(x - centre[0]) - half[0], jnp.abs(y - centre[1]) - half[1])
        return reach / self.box[3]

    def central(self) -> Plane:
        """1 down the middle of the box, and 0 at its sides."""
        across = 2 * (self.axes()[0] - box_centre(self.box)[0]) / self.box[2]
        return jnp.broadcast_to(jnp.maximum(1 - across**2, 0) ** 2, self.inside.shape)

    def overruled(self, evidence: Plane, sure: Scalar) -> Plane:
        """Some evidence, but `sure` on a given mask and minus that off it."""
        if self.given is None:
            return evidence
        return evidence * (1 - jnp.abs(self.given)) + sure * self.given

    def flagged(self) -> Float[Array, ""]:
        """The share of the box's middle, where it is in sight, that shows foreground."""
        middle = self.central() * (self.beyond_box() < 0) * self.inside * (1 - self.nearer)
        return (middle * sigmoid(self.foreground)).sum() / (middle.sum() + 1)


def window_around(box: Box, shape: tuple[int, int]) -> Window:
    """The window of `shape` that holds a box with a margin. Its pixels need not be square."""
    size = jnp.maximum(box[2:] + 2 * MARGIN * box[3], LEAST_WIDTH * box[3])
    pixels = jnp.array(shape[::-1])
    step = size / pixels
    return Window(box_centre(box) - step * (pixels - 1) / 2, step)


def observe(
    shape: tuple[int, int],
    frame: Frame,
    box: Box,
    scene: background.Output,
    reduction: int,
    nearer: Scalar | Plane = 0.0,
    farther: Scalar | Plane = 0.0,
) -> View:
    """Cut the window about `box`. The background model works at 1 / `reduction` of the frame."""
    window = window_around(box, shape)
    reduced = Window((window.origin + 0.5) / reduction - 0.5, window.step / reduction)
    rgb = from_planes(_colour_planes(frame, window, shape) / 255)
    return View(
        window=window,
        box=box,
        frame_size=jnp.array([frame.shape[1], frame.shape[0]], float),
        rgb=rgb,
        lab=rgb_to_lab(rgb),
        inside=lax.optimization_barrier(window_inside(window, shape, frame.shape)),
        foreground=sample_window(scene.log_odds, reduced, shape),
        scenery=rgb_to_lab(sample_window(scene.picture, reduced, shape)),
        trust=scene.trust,
        shift=scene.shift,
        nearer=jnp.broadcast_to(nearer, shape),
        farther=jnp.broadcast_to(farther, shape),
    )


def _colour_planes(frame: Frame, window: Window, shape: tuple[int, int]) -> Array:
    """One sample a pixel aliases on people several times as tall as the window."""

    def sampled(taps: int) -> Array:
        return to_planes(sample_window(frame, window, shape, taps=taps))

    if frame.shape[0] <= 3 * shape[0]:
        return sampled(1)
    return lax.cond(window.step.max() > ALIASING_STEP, lambda: sampled(2), lambda: sampled(1))
