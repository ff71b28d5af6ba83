"""How a frame differs from the model's view, in aim and in exposure."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Plane, Point, barrier
from jaxpedseg.background.alignment import CELL, align
from jaxpedseg.background.colours import BLACK, CLIPPED, Colours, to_rgb, to_ycc
from jaxpedseg.background.settings import Config, Params
from jaxpedseg.image.blocks import shrink
from jaxpedseg.image.stencils import extend, translate

GAIN_LIMIT = 4.0
"""Beyond this the lights have gone out, and undoing that would only magnify noise."""
COVERED_WEIGHT = 0.05
"""The weight in registration of a pixel under the foreground."""
GAIN_WIDTHS = np.array([16, 4, 2, 1, 1], np.float32)
"""In `exposure_noise`s: how far from the gain a ratio still counts, in each round."""
WELL_LIT = 0.3
"""Darker values have less weight in the gain."""
FLAT = 1e-5
"""A cell whose luma has less variance is of one colour."""
SHAKE_SHARE = 0.1  # of the longer side: a larger offset is no shake
GAIN_STRIDE = 6  # the gain is measured on every so many pixels


class Viewpoint(NamedTuple):
    """The scenery at x in the model is at x + offset in the frame, and `gain` times as bright."""

    offset: Point
    gain: Float[Array, "3"]


class Registration(NamedTuple):
    """A frame in the model's view."""

    view: Viewpoint
    colour: Colours
    """YCbCr."""
    lost: Bool[Array, ""]
    """The frame is further off than can be undone, or does not show the picture's scenery."""
    blank_frame: Bool[Array, ""]
    """It shows next to nothing of any scenery, as a black frame or a flash does."""
    blank_picture: Bool[Array, ""]
    """The picture was learned from such frames, and this is not one."""


def home() -> Viewpoint:
    """The model's own view."""
    return Viewpoint(jnp.zeros(2, jnp.float32), jnp.ones(3, jnp.float32))


def margin(shape: tuple[int, ...]) -> int:
    """The largest offset that is still shake, in pixels."""
    return int(SHAKE_SHARE * max(shape[-2:])) + 2


def register(
    config: Config,
    params: Params,
    last: Viewpoint,
    rgb: Colours,
    picture: Colours,
    covered: Plane,
    gradient_variance: Plane,
) -> Registration:
    """Bring a frame into the view of the background `picture`, starting from the `last` view.

    Pixels lately `covered` by foreground have less weight, as have those whose slopes vary.
    """
    offset, gain = last
    lost = blank_frame = blank_picture = jnp.array(False)
    clear = 1 - (1 - COVERED_WEIGHT) * shrink(covered, 2)
    pair = lax.stop_gradient(shrink(jnp.stack([to_ycc(rgb)[0], picture[0]]), 2))
    if config.exposure:
        blank_frame, blank_picture = _blank(params, pair)
    if config.align:
        pair = barrier(
            pair / jnp.stack([to_ycc(gain[:, None, None])[0], jnp.ones((1, 1), jnp.float32)])
        )
        reach = margin(rgb.shape)
        offset, lost = align(
            *lax.stop_gradient((params, offset, pair, clear, shrink(gradient_variance, 2))), reach
        )
        lost |= jnp.abs(offset).max() > reach - 1
        rgb = _moved(rgb, offset, 0.0)
    if config.exposure:
        scenery = to_rgb(picture)
        gain = _gain(*lax.stop_gradient((params, gain, rgb, scenery, clear, gradient_variance)))
        rgb = _expose(rgb, scenery, gain[:, None, None])
    colour = to_ycc(barrier(rgb))
    if config.align:
        colour = jnp.where(overlap(offset, colour.shape), colour, picture)
    view = jax.tree.map(
        lambda old, new: jnp.where(blank_frame, old, new), last, Viewpoint(offset, gain)
    )
    return Registration(view, barrier(colour), lost | blank_frame, blank_frame, blank_picture)


def to_frame(planes: Array, offset: Point) -> Array:
    """Move planes from the model's pixels to the frame's."""
    return _moved(planes, -offset, None)


def _moved(planes: Array, offset: Point, fill: float | None) -> Array:
    """The planes at x + offset. A fixed camera is spared the work."""
    reach = margin(planes.shape)
    return lax.cond(
        offset.any(), lambda: translate(extend(planes, reach, fill), reach, offset), lambda: planes
    )


def overlap(offset: Point, shape: tuple[int, ...]) -> Array:
    """Where x + offset is inside the planes.

    Many videos have a dark line along their rim, which must not be moved into the scenery.
    """
    return beyond(offset, shape, rim=jnp.minimum(jnp.abs(offset), 2)) == 0


def beyond(offset: Point, shape: tuple[int, ...], rim: Point | float = 0.0) -> Plane:
    """By how many pixels x + offset is outside the planes, less their `rim`."""
    last = jnp.array(shape[:-3:-1], jnp.float32) - 1 - rim
    first = jnp.zeros(2, jnp.float32) + rim
    x, y = (jnp.arange(shape[-1 - axis], dtype=jnp.float32) + offset[axis] for axis in range(2))
    x, y = barrier((x - jnp.clip(x, first[0], last[0]), y - jnp.clip(y, first[1], last[1])))
    return jnp.abs(x) + jnp.abs(y)[:, None]


def _blank(params: Params, pair: Float[Array, "2 rows columns"]) -> Bool[Array, "2"]:
    """Whether each of two lumas is, over most of its area, far darker or flatter than the other."""
    mean, square = shrink(barrier(jnp.stack([pair, pair**2])), CELL)
    variance = square - mean**2
    darker = GAIN_LIMIT * mean + BLACK < mean[::-1]
    flatter = (variance < FLAT) & (variance[::-1] > GAIN_LIMIT**2 * jnp.maximum(variance, FLAT / 4))
    return (darker | flatter).mean((1, 2)) > params.exposure_faded_share


def _gain(
    params: Params,
    gain: Array,
    rgb: Colours,
    scenery: Colours,
    clear: Plane,
    gradient_variance: Plane,
) -> Array:
    """The commonest ratio of frame to picture in each channel, by ever narrower reweighting."""
    seen, known = barrier(
        tuple(jnp.maximum(x[:, ::GAIN_STRIDE, ::GAIN_STRIDE], BLACK / 2) for x in (rgb, scenery))
    )
    # Alike in frame and picture: to favour the picture's glints would make water seem to darken.
    light = jnp.minimum(jnp.sqrt(seen * known), WELL_LIT) - BLACK / 2
    usable = (
        (jnp.maximum(seen, known) < CLIPPED)
        * clear[:: GAIN_STRIDE // 2, :: GAIN_STRIDE // 2]
        * light
    )
    ratio, usable, scatter = barrier(
        (
            jnp.log(seen / known),
            usable,
            gradient_variance[::GAIN_STRIDE, ::GAIN_STRIDE] / (seen * known),
        )
    )

    def improve(level: Array, width: Array) -> tuple[Array, None]:
        error = ratio - level[:, None, None]
        weight = usable / (1 + (error**2 + scatter) / width**2)
        return level + (weight * error).sum((1, 2)) / (weight.sum((1, 2)) + 1e-3), None

    widths = params.exposure_noise * jnp.asarray(GAIN_WIDTHS)
    level = lax.scan(improve, jnp.log(gain), widths)[0] * (1 - params.exposure_leak)
    return jnp.clip(jnp.exp(level), 1 / GAIN_LIMIT, GAIN_LIMIT)


def _expose(rgb: Colours, scenery: Colours, gain: Array) -> Colours:
    """Undo the gain. A clipped value only bounds the truth, so it agrees wherever it can."""
    level = rgb / gain
    level = jnp.where(rgb > CLIPPED, jnp.maximum(level, scenery), level)
    return jnp.where(scenery > CLIPPED, jnp.minimum(level, jnp.maximum(scenery, rgb)), level)
