"""What one pixel says for the foreground, from its colour and the slopes around it."""

import jax
import jax.numpy as jnp

from jaxpedseg.arrays import Plane, Scalar, barrier
from jaxpedseg.background.colours import per_channel
from jaxpedseg.background.comparison import Comparison
from jaxpedseg.background.covariance import Covariance, mahalanobis
from jaxpedseg.background.density import TINY, Modes, density
from jaxpedseg.background.settings import Config, Params
from jaxpedseg.image import box_planes

DIMMEST = 0.25
"""The least share of the noise figures that a dim scene keeps."""


def evidence(
    config: Config, params: Params, modes: Modes, covariance: Covariance, comparison: Comparison
) -> Plane:
    """The log of the likelihood ratio in Eq. 17."""
    # In a dim scene all contrasts are small, and so must the thresholds be.
    scale = jnp.clip(comparison.brightness / params.full_brightness, DIMMEST, 1)
    sway = params.sway**2 + (params.motion_blur * comparison.speed) ** 2
    slack = barrier(
        sway * comparison.edges.picture
        + params.colour_gradient_variance * comparison.gradient_variance
        + (params.flicker * modes.mean[0, 0]) ** 2
    )
    floor = (scale * per_channel(params.luma_noise, params.chroma_noise)) ** 2
    floor += per_channel(params.luma_grain, params.chroma_grain) * comparison.grain
    shares = per_channel(1, params.chroma_slack)
    noise = [floor[c] + shares[c] * slack for c in range(3)]
    weight = modes.weight**2 / (modes.weight + params.rare_weight + TINY)
    likelihood = barrier(density(modes._replace(weight=weight), comparison.colour, noise))

    odds = params.colour_weight * _against_foreground(params, comparison, likelihood)
    # Light alone can make a colour very unlikely, so no colour is conclusive.
    odds /= 1 + jax.nn.relu(odds) / params.colour_ceiling
    if config.texture:
        odds += _texture(params, comparison, scale) + _patch(params, covariance, comparison, scale)
    return barrier(odds)


def _against_foreground(params: Params, comparison: Comparison, likelihood: Plane) -> Plane:
    """The log of a colour's density as foreground, over its `likelihood` as background.

    Foreground is more often dark than light, and mostly near grey, with long tails of chroma. So
    a match of two greys says little.
    """
    luma, blue, red = comparison.colour
    spread = params.foreground_tint**2 + params.chroma_grain * comparison.grain[1]
    rarity = (spread + blue**2 + red**2) ** 2 / spread
    level = params.foreground_level + params.foreground_dark * (1 - 2 * luma)
    return level - jnp.log(likelihood * rarity + TINY)


def _texture(params: Params, comparison: Comparison, scale: Scalar) -> Plane:
    """For slopes that differ from the picture's, and against those that match."""
    light = jnp.clip(comparison.ratio, params.shadow_ratio, 1 / jnp.sqrt(params.shadow_ratio))
    noise = (
        scale * params.texture_noise
    ) ** 2 + params.texture_gradient_variance * comparison.gradient_variance
    energy = comparison.edges.frame + light**2 * comparison.edges.picture
    shared = 2 * light * comparison.edges.shared
    compared = params.texture_changed * (energy - shared) - params.texture_kept * shared
    return barrier(box_planes(barrier(compared / (energy + noise)), 1))


def _patch(params: Params, covariance: Covariance, comparison: Comparison, scale: Scalar) -> Plane:
    """For a patch whose mean colour has left the directions in which it usually varies."""
    floor = (scale * per_channel(params.patch_luma_noise, params.patch_chroma_noise)) ** 2
    distance = mahalanobis(
        comparison.residual, covariance, floor + params.patch_grain * comparison.grain
    )
    odd = distance / (distance + params.patch_reach**2)
    return barrier(params.patch_changed * odd - params.patch_kept * (1 - odd))
