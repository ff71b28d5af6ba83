"""Where the scenery is in a frame, going by the parts of it that are rigid and lasting."""

from functools import partial

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Plane, Point, Scalar, barrier
from jaxpedseg.background.settings import Params
from jaxpedseg.image import box_planes
from jaxpedseg.image.blocks import shrink
from jaxpedseg.image.stencils import extend, slopes, translate

Steps = Float[Array, "2 rows columns"]

CELL = 8
"""Side, in half-size pixels, of the cells that vote on the camera."""
FAINT = 2e-6
"""Squared steps below this are rounding. Any stronger texture has an equal vote."""
HANDICAPS = np.array([0, 1, 1.5], np.float32)
"""In `align_gain`s: of staying put, of going on from the last offset, and of jumping."""
LARGE_PIXELS = 40_000
"""Larger planes are searched at an eighth of their size, and smaller ones at a quarter."""
TIE_BREAK = 0.01
"""Cost per pixel of offset, so that on a blank wall the smallest wins."""
MOST_STEPS, LONGEST_STEP, LAST_STEP = 5, 1.5, 0.05
"""Of Lucas-Kanade; the lengths are in half-size pixels."""
DAMPING = 1e-8


def align(
    params: Params,
    last: Point,
    pair: Float[Array, "2 rows columns"],
    clear: Plane,
    gradient_variance: Plane,
    margin: int,
) -> tuple[Point, Bool[Array, ""]]:
    """The offset of the first luma of `pair` from the second, and whether it is another view.

    The planes are at half size; the offsets and their `margin` are not. Lucas-Kanade starts from
    the `last` offset and from that of a coarse search, and heeds what is `clear` of foreground
    and has little `gradient_variance`.
    """
    # Band-passed: smooth enough to interpolate, and blind to changes of light.
    smooth = barrier(box_planes(pair, 1))
    detail, wanted = barrier(smooth - box_planes(smooth, 3))
    reach, factor = margin // 2 + 2, 4 if 4 * wanted.size > LARGE_PIXELS else 2
    coarse = shrink(smooth, factor)
    guess = factor * _search(params, barrier(coarse - box_planes(coarse, 1)), reach // factor)
    extended, noise = extend(detail, reach, 0.0), (params.align_noise / 4) ** 2
    say = barrier(clear / (1 + gradient_variance / params.align_gradient_noise**2))
    descend = partial(_descend, params, extended=extended, reach=reach, wanted=wanted, say=say)
    found = lax.map(descend, jnp.stack([last / 2, guess]))
    # A blank wall shows no camera motion, and people in front of it must not be taken for any.
    known = barrier(_steps(wanted))
    telling = (jnp.abs(known) > params.align_noise / 2).mean((1, 2)) > params.blank_share

    def misfit(offset: Point) -> Array:
        error = (translate(extended, reach, offset) - wanted) ** 2
        return barrier(say * error / (error + noise)).mean()

    # A fixed camera should not follow the crowd, nor the noise: staying put gets a head start.
    candidates = jnp.concatenate([jnp.zeros_like(found[:1]), found * telling])
    best = candidates[jnp.argmin(lax.map(misfit, candidates) * (1 + params.align_gain * HANDICAPS))]
    unmoved, moved = barrier((_steps(detail), _steps(translate(extended, reach, best))))
    stayed, followed = (_rigid(params, seen, known) for seen in (unmoved, moved))
    # A river or a crowd can move as one, but if the camera moves then nothing stays behind.
    anchored = (stayed & ~followed).mean() > jnp.maximum(
        params.align_rigid_share / 2, params.align_anchor_share * (followed & ~stayed).mean()
    )
    # The lower of the two axes, since a pan keeps level edges.
    shares = _agreement(
        moved, known, noise / 2, params.align_lasting_gradient * gradient_variance[1:, 1:]
    )
    agreement = jnp.where(telling, shares, 1).min()
    rigid = jnp.maximum(stayed.mean(), followed.mean()) > params.align_rigid_share
    matched = rigid | (agreement >= params.lost_agreement)
    # Open water matches nowhere, and its best offset is chance.
    rippling = ~matched & (_rippling(params, pair[0] - pair[1], noise) > params.align_ripple_share)
    return jnp.where(anchored | rippling, 0, 2 * best), ~(matched | rippling)


def _steps(plane: Plane) -> Steps:
    """The differences between neighbours, in x and in y."""
    return jnp.stack([plane[1:, 1:] - plane[1:, :-1], plane[1:, 1:] - plane[:-1, 1:]])


def _agreement(
    seen: Steps, known: Steps, noise: Scalar, gradient_variance: Plane
) -> Float[Array, "2"]:
    """For each axis, the share of the `known` steps, above their variance, that are seen again."""
    edges = known**2 / (known**2 + 4 * noise) * (known**2 > gradient_variance)
    kept = 2 * seen * known / (seen**2 + known**2 + noise)
    found, sought = barrier(jnp.stack([edges * kept, edges])).mean((2, 3))
    return found / (sought + FAINT)


def _rigid(params: Params, seen: Steps, known: Steps) -> Bool[Array, "cell_rows cell_columns"]:
    """The cells whose texture is in place along both axes, however faint it is."""
    surplus = barrier(2 * seen * known - params.align_rigid_match * (seen**2 + known**2 + FAINT))
    return (shrink(surplus, CELL) > 0).all(0)


def _rippling(params: Params, change: Plane, noise: Scalar) -> Float[Array, ""]:
    """The share of the changed cells whose mean has stayed.

    Ripples, rain and noise average out within a cell. Another view does not.
    """
    mean, energy = shrink(barrier(jnp.stack([change, change**2])), CELL)
    changed = energy / (energy + noise)
    return (changed * ((mean - mean.mean()) ** 2 < params.align_tone_share * energy)).sum() / (
        changed.sum() + FAINT
    )


def _search(params: Params, pair: Float[Array, "2 rows columns"], reach: int) -> Point:
    """The whole offset within `reach` at which the first plane best matches the second."""
    seen, wanted = pair
    rows, columns = wanted.shape
    extended, steps = extend(seen, reach, 0.0), range(2 * reach + 1)
    across = barrier(jnp.stack([extended[:, i : i + columns] for i in steps], axis=1))
    moved = jnp.stack([across[i : i + rows] for i in steps])
    error = (moved - wanted[:, None]) ** 2
    cost = barrier(error / (error + params.align_noise**2)).sum(1).sum(-1)
    offsets = np.indices(cost.shape).reshape(2, -1)[::-1].T.astype(np.float32) - reach
    return jnp.asarray(offsets)[jnp.argmin(cost.ravel() + TIE_BREAK * np.hypot(*offsets.T))]


def _descend(
    params: Params, offset: Point, extended: Array, reach: int, wanted: Plane, say: Plane
) -> Point:
    dx, dy = slopes(wanted)
    products, gradient = barrier((jnp.stack([dx * dx, dx * dy, dy * dy]), jnp.stack([dx, dy])))

    def improve(carry: tuple[Point, Array, Array]) -> tuple[Point, Array, Array]:
        offset, _, count = carry
        error = translate(extended, reach, offset) - wanted
        weight = barrier(say / (1 + (error / params.align_noise) ** 2))
        xx, xy, yy = jnp.tensordot(products, weight) / weight.size
        xe, ye = jnp.tensordot(gradient, weight * error) / weight.size
        xx, yy = xx + DAMPING, yy + DAMPING
        determinant = jnp.maximum(xx * yy - xy**2, DAMPING**2)
        change = jnp.stack([yy * xe - xy * ye, xx * ye - xy * xe]) / determinant
        step = jnp.clip(change, -LONGEST_STEP, LONGEST_STEP)
        return offset - step, jnp.abs(step).max(), count + 1

    def unsettled(carry: tuple[Point, Array, Array]) -> Array:
        return (carry[1] > LAST_STEP) & (carry[2] < MOST_STEPS)

    return lax.while_loop(unsettled, improve, (offset, jnp.float32(LONGEST_STEP), jnp.int32(0)))[0]
