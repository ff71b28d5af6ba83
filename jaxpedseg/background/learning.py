"""Which pixels learn from a frame, and how fast."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, PyTree

from jaxpedseg.arrays import Plane, Scalar, barrier
from jaxpedseg.background.colours import Colours, per_channel
from jaxpedseg.background.comparison import Comparison, mismatch
from jaxpedseg.background.covariance import Covariance, diagonal, mahalanobis, outer
from jaxpedseg.background.density import Modes, observe, single_mode
from jaxpedseg.background.ghosts import judge
from jaxpedseg.background.meanshift import merge
from jaxpedseg.background.settings import Config, Params
from jaxpedseg.image import box_planes
from jaxpedseg.image.blocks import repeat, shrink
from jaxpedseg.image.stencils import dilate

NEAR = 0.35
"""A block of 2x2 pixels with more foreground than this has an object in it."""
UNCOVERING = 4  # how much faster time as background takes from `Recent.covered`


class Scenery(NamedTuple):
    """Everything that has been learned."""

    modes: Modes
    gradient_variance: Plane
    """How much the slopes at each pixel usually differ from the picture's."""
    samples: Plane
    """How many frames each pixel has learned from."""
    covariance: Covariance
    """Of `Comparison.residual`."""


class Recent(NamedTuple):
    """What each pixel did lately."""

    luma: Plane
    """As it was when it last changed."""
    mask: Plane
    """The last foreground probability."""
    still: Plane
    """Seconds since the luma last changed."""
    covered: Plane
    """Seconds spent as foreground, less several times those spent as background."""


class Sample(NamedTuple):
    """What is learned from one frame."""

    colour: Colours
    residual: Colours
    mismatch: Plane


def bandwidth(params: Params) -> Float[Array, "3 1 1"]:
    """The variance of one sample's kernel."""
    return per_channel(params.luma_bandwidth, params.chroma_bandwidth) ** 2


def first_sight(config: Config, params: Params, colour: Colours) -> Scenery:
    """Scenery seen once. Until it is known whether it sways, it is as wide as its surroundings."""
    around = barrier(jnp.maximum(box_planes(colour**2, 1) - box_planes(colour, 1) ** 2, 0))
    modes = single_mode(config.slots, colour, bandwidth(params) + params.first_sway**2 * around)
    covariance = diagonal(params.first_patch_share * around)
    return Scenery(
        modes, params.first_gradient_variance * around[0], jnp.ones_like(colour[0]), covariance
    )


def sample_of(comparison: Comparison) -> Sample:
    return Sample(comparison.colour, comparison.residual, mismatch(comparison.edges))


def add_sample(
    params: Params,
    grain: Float[Array, "3 1 1"],
    old: Scenery,
    sample: Sample,
    usual: Plane,
    least_rate: Scalar = 0.0,
    least_share: Plane | float = 0.0,
) -> Scenery:
    """Each pixel learns its `usual` share of one sample. The density may be told to take more.

    A pixel's first samples count equally, and later ones at the `least_rate`.
    """
    rate = barrier(usual * jnp.maximum(least_rate, 1 / (old.samples + 1)))
    kernel = bandwidth(params) + params.grain_bandwidth_share * grain
    share = jnp.maximum(rate, least_share)
    # Bounded, so that an object that went unnoticed does not widen the patch for good.
    distance = barrier(mahalanobis(sample.residual, old.covariance, kernel))
    spread = outer(sample.residual) / (1 + distance / params.patch_limit**2)
    return Scenery(
        modes=observe(old.modes, sample.colour, share, kernel, params.match_reach),
        gradient_variance=old.gradient_variance + rate * (sample.mismatch - old.gradient_variance),
        samples=old.samples + usual,
        covariance=old.covariance + rate * (spread - old.covariance),
    )


def remember(params: Params, recent: Recent, luma: Plane, mask: Plane, dt: Scalar) -> Recent:
    """Advance each pixel's clocks."""
    same = jnp.abs(luma - recent.luma) < params.still_change
    luma, still = jnp.where(same, recent.luma, luma), jnp.where(same, recent.still + dt, 0)
    covered = jnp.maximum(recent.covered + jnp.where(mask > 0.5, dt, -UNCOVERING * dt), 0)
    return barrier(Recent(luma, mask, still, covered))


def select(
    params: Params, recent: Recent, comparison: Comparison, picture: Colours
) -> tuple[Array, Array]:
    """Each pixel's share of the usual learning, and whether it is to be absorbed at once."""
    ghost, real = judge(
        params, recent.mask, comparison.colour, picture, comparison.gradient_variance
    )
    stale = (ghost & (recent.still > params.ghost_seconds)) | (recent.covered > params.patience)
    near = repeat(dilate(shrink(recent.mask, 2), 1), 2, real.shape) > NEAR
    # Beside an object there may be a camouflaged part of it, but in traffic there is little else.
    return jnp.where(real | ghost, params.beside_share * ~near, 1), stale & near


def learn(
    config: Config,
    params: Params,
    scenery: Scenery,
    comparison: Comparison,
    usual: Plane,
    absorbed: Plane,
    dt: Scalar,
    turn: Int[Array, ""],
) -> Scenery:
    """Add the frame to one strip of the scenery, and merge the modes of a thinner one.

    `usual` and `absorbed` are the two results of `select`, as shares.
    """
    interval = dt * _strip_count(usual.shape, config.learning_pixels)
    steady = -jnp.expm1(-params.learning_rate * interval)

    def add(old: Scenery, sample: Sample, usual: Plane, absorbed: Plane) -> Scenery:
        at_once = params.absorption * absorbed
        return add_sample(params, comparison.grain, old, sample, usual, steady, at_once)

    def tidy(modes: Modes) -> Modes:
        merged = merge(modes, config.mean_shift_steps, params.merge_tolerance, bandwidth(params))
        return jax.tree.map(lambda a, b: jnp.where(params.learning_rate > 0, a, b), merged, modes)

    frame = sample_of(comparison), usual, absorbed
    scenery = _in_strip(add, config.learning_pixels, turn, scenery, *frame)
    return scenery._replace(modes=_in_strip(tidy, config.merging_pixels, turn, scenery.modes))


def _strip_count(shape: tuple[int, ...], pixels: int) -> int:
    rows, columns = shape[-2:]
    return -(-rows // max(1, pixels // columns))


def _in_strip[Tree](
    update: Callable[..., Tree], pixels: int, turn: Array, whole: Tree, *planes: PyTree
) -> Tree:
    """Apply `update` to the strip of rows, of about `pixels`, whose turn it is."""
    shape = jax.tree.leaves(whole)[0].shape
    rows, count = shape[-2], _strip_count(shape, pixels)
    height = -(-rows // count)
    top = jnp.minimum(turn % count * height, rows - height)

    def cut(field: Array) -> Array:
        return lax.dynamic_slice_in_dim(
            field, top, height, field.ndim - 2, allow_negative_indices=False
        )

    def paste(field: Array, strip: Array) -> Array:
        return lax.dynamic_update_slice_in_dim(
            field, strip, top, field.ndim - 2, allow_negative_indices=False
        )

    return jax.tree.map(
        paste, whole, barrier(update(*barrier(jax.tree.map(cut, (whole, *planes)))))
    )
