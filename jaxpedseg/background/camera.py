"""How a frame differs from the model's view, in aim and in exposure."""

from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Plane, Point, Scalar
from jaxpedseg.background.planes import (
    Colours,
    extend,
    keep,
    shrink,
    slopes,
    to_rgb,
    to_ycc,
    translate,
)
from jaxpedseg.background.settings import Config, Params
from jaxpedseg.image import box_planes

CLIPPED = 0.96
"""A channel above this may have saturated the sensor."""
GAIN_LIMIT = 4.0
"""Beyond this the lights have gone out, and undoing that would only magnify noise."""


class View(NamedTuple):
    """The scenery at x in the model is at x + offset in the frame, and `gain` times as bright."""

    offset: Point
    gain: Float[Array, "3"]


def home() -> View:
    """The model's own view."""
    return View(jnp.zeros(2), jnp.ones(3))


def margin(shape: tuple[int, ...]) -> int:
    """The largest offset that is still shake, in pixels."""
    return max(shape[-2:]) // 10 + 2


def register(
    config: Config, params: Params, view: View, rgb: Colours, picture: Colours, covered: Plane
) -> tuple[View, Colours, Bool[Array, ""]]:
    """Bring a frame into the view of the background `picture`, starting from the last `view`.

    Returns the new view, the frame in YCbCr, and whether it is astray: further off than shake
    goes, or without the picture's edges. Pixels lately `covered` by foreground have less of a say.
    """
    (offset, gain), astray = view, jnp.array(False)
    clear = 1 - 0.95 * shrink(covered, 2)
    if config.align:
        luma = to_ycc(rgb / gain[:, None, None])[0]
        offset, agreement = _align(*lax.stop_gradient((params, offset, luma, picture[0], clear)))
        reach = margin(rgb.shape)
        astray = (jnp.abs(offset).max() > reach - 1) | (agreement < params.lost_agreement)
        rgb = translate(extend(rgb, reach, 0.0), reach, offset)
    if config.exposure:
        scenery = to_rgb(picture)
        gain = _gain(*lax.stop_gradient((params, gain, rgb, scenery, clear)))
        rgb = _expose(rgb, scenery, gain[:, None, None])
    colour = to_ycc(keep(rgb))
    if config.align:
        colour = jnp.where(overlap(offset, colour.shape), colour, picture)
    return View(offset, gain), keep(colour), astray


def to_frame(planes: Array, offset: Point) -> Array:
    """Move planes from the model's pixels to the frame's."""
    reach = margin(planes.shape)
    return translate(extend(planes, reach), reach, -offset)


def overlap(offset: Point, shape: tuple[int, ...]) -> Array:
    """Where x + offset is inside the planes.

    Many videos have a dark line along their rim, which must not be moved into the scenery.
    """
    return beyond(offset, shape, rim=jnp.minimum(jnp.abs(offset), 2)) == 0


def beyond(offset: Point, shape: tuple[int, ...], rim: Point | float = 0.0) -> Plane:
    """By how many pixels x + offset is outside the planes, less their `rim`."""
    last = jnp.array(shape[:-3:-1]) - 1 - rim
    first = jnp.zeros(2) + rim
    x, y = (jnp.arange(shape[-1 - axis]) + offset[axis] for axis in range(2))
    x, y = x - jnp.clip(x, first[0], last[0]), y - jnp.clip(y, first[1], last[1])
    return jnp.abs(x) + jnp.abs(y)[:, None]


def _align(
    params: Params, last: Point, luma: Plane, scenery: Plane, clear: Plane
) -> tuple[Point, Array]:
    """The offset, and the share of the scenery's edges that are then found in the frame.

    Lucas-Kanade at half size starts from the `last` offset and from that of a coarse search.
    """
    # Band-passed: smooth enough to interpolate, and blind to changes of light.
    smooth = keep(box_planes(shrink(jnp.stack([luma, scenery]), 2), 1))
    detail, wanted = keep(smooth - box_planes(smooth, 3))
    reach, factor = margin(luma.shape) // 2 + 2, 4 if luma.size > 40_000 else 2
    coarse = shrink(smooth, factor)
    guess = factor * _search(params, keep(coarse - box_planes(coarse, 1)), reach // factor)
    detail, noise = extend(detail, reach, 0.0), (params.align_noise / 4) ** 2
    descend = partial(_descend, params, extended=detail, reach=reach, wanted=wanted, clear=clear)
    found = lax.map(descend, jnp.stack([last / 2, guess]))
    # A blank wall says nothing about the camera, and whoever is before it must not speak for it.
    known = keep(_steps(wanted))
    telling = jnp.mean(jnp.abs(known) > params.align_noise / 2, axis=(1, 2)) > params.blank_share

    def misfit(offset: Point) -> Array:
        error = (translate(detail, reach, offset) - wanted) ** 2
        return jnp.mean(clear * error / (error + noise))

    # A fixed camera should not follow the crowd, nor the noise: staying put gets a head start.
    candidates = jnp.concatenate([jnp.zeros((1, 2)), found * telling])
    handicaps = 1 + params.align_gain * np.array([0, 1, 1.5])
    offset = candidates[jnp.argmin(lax.map(misfit, candidates) * handicaps)]
    shares = _agreement(keep(_steps(translate(detail, reach, offset))), known, noise / 2)
    # The lower of the two, since a pan keeps level edges.
    return 2 * offset, jnp.where(telling, shares, 1).min()


def _steps(plane: Plane) -> Float[Array, "2 rows columns"]:
    """The differences between neighbours, in x and in y."""
    return jnp.stack([plane[1:, 1:] - plane[1:, :-1], plane[1:, 1:] - plane[:-1, 1:]])


def _agreement(seen: Array, known: Array, noise: Scalar) -> Float[Array, "2"]:
    """For each axis, the share of the `known` steps that are seen again."""
    edges = known**2 / (known**2 + 4 * noise)
    kept = 2 * seen * known / (seen**2 + known**2 + noise)
    found, sought = keep(jnp.stack([edges * kept, edges])).mean((2, 3))
    return found / (sought + 1e-6)


def _search(params: Params, pair: Array, reach: int) -> Point:
    """The whole offset within `reach` at which the first plane best matches the second."""
    seen, wanted = pair
    rows, columns = wanted.shape
    extended, steps = extend(seen, reach, 0.0), range(2 * reach + 1)
    across = keep(jnp.stack([extended[:, i : i + columns] for i in steps], axis=1))
    moved = jnp.stack([across[i : i + rows] for i in steps])
    error = (moved - wanted[:, None]) ** 2
    cost = keep(error / (error + params.align_noise**2)).sum(1).sum(-1)
    # Ties, as on a blank wall, go to the smallest offset.
    offsets = np.indices(cost.shape).reshape(2, -1)[::-1].T.astype(np.float32) - reach
    return jnp.asarray(offsets)[jnp.argmin(cost.ravel() + 0.01 * np.hypot(*offsets.T))]


def _descend(
    params: Params, offset: Point, extended: Array, reach: int, wanted: Plane, clear: Plane
) -> Point:
    dx, dy = slopes(wanted)
    products, gradient = keep((jnp.stack([dx * dx, dx * dy, dy * dy]), jnp.stack([dx, dy])))

    def improve(carry: tuple[Point, Array, Array]) -> tuple[Point, Array, Array]:
        offset, _, count = carry
        error = translate(extended, reach, offset) - wanted
        weight = keep(clear / (1 + (error / params.align_noise) ** 2))
        xx, xy, yy = jnp.tensordot(products, weight) / weight.size
        xe, ye = jnp.tensordot(gradient, weight * error) / weight.size
        xx, yy = xx + 1e-8, yy + 1e-8
        change = jnp.stack([yy * xe - xy * ye, xx * ye - xy * xe]) / (xx * yy - xy**2)
        return offset - jnp.clip(change, -1.5, 1.5), jnp.abs(change).max(), count + 1

    start = offset, jnp.ones(()), jnp.zeros((), jnp.int32)
    return lax.while_loop(lambda carry: (carry[1] > 0.05) & (carry[2] < 5), improve, start)[0]


def _gain(params: Params, gain: Array, rgb: Colours, scenery: Colours, clear: Plane) -> Array:
    """The commonest ratio of frame to picture in each channel, by ever narrower reweighting."""
    seen, known = keep((rgb[:, ::6, ::6], scenery[:, ::6, ::6]))
    usable = (jnp.maximum(seen, known) < CLIPPED) * clear[::3, ::3] * jnp.clip(known, 0, 0.3)
    ratio, usable = keep((jnp.log(jnp.maximum(seen, 0.01) / jnp.maximum(known, 0.01)), usable))

    def improve(level: Array, width: Array) -> tuple[Array, None]:
        error = ratio - level[:, None, None]
        weight = usable / (1 + (error / width) ** 2)
        return level + (weight * error).sum((1, 2)) / (weight.sum((1, 2)) + 1e-3), None

    widths = params.exposure_noise * jnp.array([16.0, 4, 2, 1, 1])
    level = lax.scan(improve, jnp.log(gain), widths)[0] * (1 - params.exposure_leak)
    return jnp.clip(jnp.exp(level), 1 / GAIN_LIMIT, GAIN_LIMIT)


def _expose(rgb: Colours, scenery: Colours, gain: Array) -> Colours:
    """Undo the gain. A clipped value only bounds the truth, so it agrees wherever it can."""
    level = rgb / gain
    level = jnp.where(rgb > CLIPPED, jnp.maximum(level, scenery), level)
    return jnp.where(scenery > CLIPPED, jnp.minimum(level, jnp.maximum(scenery, rgb)), level)
