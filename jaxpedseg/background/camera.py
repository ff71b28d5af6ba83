"""How a frame differs from the model's view, in aim and in exposure."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Plane, Point
from jaxpedseg.background.alignment import CELL, align
from jaxpedseg.background.planes import (
    BLACK,
    CLIPPED,
    Colours,
    extend,
    keep,
    shrink,
    to_rgb,
    to_ycc,
    translate,
)
from jaxpedseg.background.settings import Config, Params

GAIN_LIMIT = 4.0
"""Beyond this the lights have gone out, and undoing that would only magnify noise."""
COVERED_SAY = 0.05
"""The say on the camera that is left to a pixel under the foreground."""
GAIN_WIDTHS = np.array([16, 4, 2, 1, 1], np.float32)
"""In `exposure_noise`s: how far from the gain a ratio still counts, in each round."""
WELL_LIT = 0.3
"""Darker values have less of a say on the gain."""
FLAT = 1e-5
"""A cell whose luma has less variance is of one colour."""


class View(NamedTuple):
    """The scenery at x in the model is at x + offset in the frame, and `gain` times as bright."""

    offset: Point
    gain: Float[Array, "3"]


class Registration(NamedTuple):
    """A frame in the model's view."""

    view: View
    colour: Colours
    """YCbCr."""
    lost: Bool[Array, ""]
    """The frame is further off than can be undone, or does not show the picture's scenery."""
    blank_frame: Bool[Array, ""]
    """It shows next to nothing of any scenery, as a black frame or a flash does."""
    blank_picture: Bool[Array, ""]
    """The picture was learned from such frames, and this is not one."""


def home() -> View:
    """The model's own view."""
    return View(jnp.zeros(2, jnp.float32), jnp.ones(3, jnp.float32))


def margin(shape: tuple[int, ...]) -> int:
    """The largest offset that is still shake, in pixels."""
    return max(shape[-2:]) // 10 + 2


def register(
    config: Config,
    params: Params,
    last: View,
    rgb: Colours,
    picture: Colours,
    covered: Plane,
    unrest: Plane,
) -> Registration:
    """Bring a frame into the view of the background `picture`, starting from the `last` view.

    Pixels lately `covered` by foreground have less of a say, and so have those with much `unrest`.
    """
    offset, gain = last
    lost = blank_frame = blank_picture = jnp.array(False)
    clear = 1 - (1 - COVERED_SAY) * shrink(covered, 2)
    pair = lax.stop_gradient(shrink(jnp.stack([to_ycc(rgb)[0], picture[0]]), 2))
    if config.exposure:
        blank_frame, blank_picture = _blank(params, pair)
    if config.align:
        pair = keep(
            pair / jnp.stack([to_ycc(gain[:, None, None])[0], jnp.ones((1, 1), jnp.float32)])
        )
        reach = margin(rgb.shape)
        offset, lost = align(
            *lax.stop_gradient((params, offset, pair, clear, shrink(unrest, 2))), reach
        )
        lost |= jnp.abs(offset).max() > reach - 1
        rgb = _moved(rgb, offset, 0.0)
    if config.exposure:
        scenery = to_rgb(picture)
        gain = _gain(*lax.stop_gradient((params, gain, rgb, scenery, clear, unrest)))
        rgb = _expose(rgb, scenery, gain[:, None, None])
    colour = to_ycc(keep(rgb))
    if config.align:
        colour = jnp.where(overlap(offset, colour.shape), colour, picture)
    view = jax.tree.map(lambda old, new: jnp.where(blank_frame, old, new), last, View(offset, gain))
    return Registration(view, keep(colour), lost | blank_frame, blank_frame, blank_picture)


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
    x, y = keep((x - jnp.clip(x, first[0], last[0]), y - jnp.clip(y, first[1], last[1])))
    return jnp.abs(x) + jnp.abs(y)[:, None]


def _blank(params: Params, pair: Float[Array, "2 rows columns"]) -> Bool[Array, "2"]:
    """Whether each of two lumas is, over most of its area, far darker or flatter than the other."""
    mean, square = shrink(keep(jnp.stack([pair, pair**2])), CELL)
    variance = square - mean**2
    darker = GAIN_LIMIT * mean + BLACK < mean[::-1]
    flatter = (variance < FLAT) & (variance[::-1] > GAIN_LIMIT**2 * jnp.maximum(variance, FLAT / 4))
    return (darker | flatter).mean((1, 2)) > params.exposure_faded_share


def _gain(
    params: Params, gain: Array, rgb: Colours, scenery: Colours, clear: Plane, unrest: Plane
) -> Array:
    """The commonest ratio of frame to picture in each channel, by ever narrower reweighting."""
    seen, known = keep(tuple(jnp.maximum(x[:, ::6, ::6], BLACK / 2) for x in (rgb, scenery)))
    # Alike in frame and picture: to favour the picture's glints would make water seem to darken.
    light = jnp.minimum(jnp.sqrt(seen * known), WELL_LIT) - BLACK / 2
    usable = (jnp.maximum(seen, known) < CLIPPED) * clear[::3, ::3] * light
    ratio, usable, scatter = keep(
        (jnp.log(seen / known), usable, unrest[::6, ::6] / (seen * known))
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
