"""One person's window: the frame, and what the scene knows, resampled to a fixed size."""

from typing import NamedTuple

import jax.numpy as jnp
from jax.nn import sigmoid
from jaxtyping import Array, Float

from jaxpedseg import background, network
from jaxpedseg.arrays import Box, Frame, Image, Plane, Point, Scalar, barrier, box_centre
from jaxpedseg.image import (
    Raster,
    Window,
    as_raster,
    rgb_to_lab,
    sample_colours,
    sample_window,
    window_inside,
)
from jaxpedseg.pose.heatmaps import Heatmaps
from jaxpedseg.pose.keypoints import Keypoints

MARGIN = 0.09  # of the box's height, on every side
LEAST_WIDTH = 0.5  # of the box's height, for limbs that a narrow box leaves out
SURELY = 1.0  # the network's log odds from which a pixel is taken to be the person's
AS_SCENERY, AS_FOREGROUND = 0.3, 0.65  # shares of such pixels that show foreground
FEW_PIXELS = 0.01  # of the window: too few to tell by, as when someone is hidden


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
    network: Plane
    """The network's log odds of this person."""
    heatmaps: Heatmaps
    stands_out: Float[Array, ""]
    """`trust`, but 0 for someone so still that the background model takes them for scenery."""
    given: Plane | None = None
    """A mask from outside: 1 on the person, -1 off them, and 0 where it says nothing."""
    keypoints: Keypoints | None = None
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
    frame: Frame | Raster,
    box: Box,
    scene: background.Output,
    reduction: Scalar | Point,
    nearer: Scalar | Plane = 0.0,
    farther: Scalar | Plane = 0.0,
    prediction: network.Prediction | None = None,
) -> View:
    """Cut the window about `box`. The background model works at 1 / `reduction` of the frame.

    Unless its `prediction` is at hand, the network looks at the box.
    """
    if prediction is None:
        prediction = network.predict(network.default_weights(), frame, box)
    frame, window = as_raster(frame), window_around(box, shape)
    reduced = window.within(Window.reduced(reduction))
    rgb = sample_colours(frame, window, shape)
    inside = barrier(window_inside(window, shape, frame.shape))
    foreground, odds = (
        sample_window(scene.log_odds, reduced, shape),
        prediction.mask_in(window, shape),
    )
    return View(
        window=window,
        box=box,
        frame_size=frame.size.astype(float),
        rgb=rgb,
        lab=rgb_to_lab(rgb),
        inside=inside,
        foreground=foreground,
        scenery=rgb_to_lab(sample_window(scene.picture, reduced, shape)),
        trust=scene.trust,
        shift=scene.shift,
        nearer=jnp.broadcast_to(nearer, shape),
        farther=jnp.broadcast_to(farther, shape),
        network=odds,
        stands_out=scene.trust * _agreement(inside * (odds > SURELY), foreground),
        heatmaps=Heatmaps.from_logits(prediction.heatmap_window, prediction.heatmaps),
    )


def _agreement(person: Plane, foreground: Plane) -> Float[Array, ""]:
    """From 0 to 1, as the foreground shows more of the person."""
    share = ((person * (foreground > 0)).mean() + FEW_PIXELS) / (person.mean() + FEW_PIXELS)
    return jnp.clip((share - AS_SCENERY) / (AS_FOREGROUND - AS_SCENERY), 0, 1)
