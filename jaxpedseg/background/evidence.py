"""What one pixel says for the foreground, from its colour and the slopes around it."""

import jax
import jax.numpy as jnp

from jaxpedseg.arrays import Plane, Scalar
from jaxpedseg.background.covariance import Covariance, mahalanobis
from jaxpedseg.background.density import TINY, Modes, density
from jaxpedseg.background.planes import keep, per_channel
from jaxpedseg.background.settings import Config, Params
from jaxpedseg.background.sight import Sight
from jaxpedseg.image import box_planes

DIMMEST = 0.25
"""The least share of the noise figures that a dim scene keeps."""


def evidence(
    config: Config, params: Params, modes: Modes, covariance: Covariance, sight: Sight
) -> Plane:
    """The log of the likelihood ratio in Eq. 17."""
    # In a dim scene all contrasts are small, and so must the thresholds be.
    scale = jnp.clip(sight.brightness / params.full_brightness, DIMMEST, 1)
    sway = params.sway**2 + (params.motion_blur * sight.speed) ** 2
    slack = keep(
        sway * sight.edges.picture
        + params.colour_unrest * sight.unrest
        + (params.flicker * modes.mean[0, 0]) ** 2
    )
    floor = (scale * per_channel(params.luma_noise, params.chroma_noise)) ** 2
    floor += per_channel(params.luma_grain, params.chroma_grain) * sight.grain
    shares = per_channel(1, params.chroma_slack)
    noise = [floor[c] + shares[c] * slack for c in range(3)]
    weight = modes.weight**2 / (modes.weight + params.rare_weight + TINY)
    likelihood = keep(density(modes._replace(weight=weight), sight.colour, noise))

    odds = params.colour_weight * _against_foreground(params, sight, likelihood)
    # Light alone can make a colour very unlikely, so no colour is conclusive.
    odds /= 1 + jax.nn.relu(odds) / params.colour_ceiling
    if config.texture:
        odds += _texture(params, sight, scale) + _patch(params, covariance, sight, scale)
    return keep(odds)


def _against_foreground(params: Params, sight: Sight, likelihood: Plane) -> Plane:
    """The log of a colour's density as foreground, over its `likelihood` as background.

    Foreground is more often dark than light, and mostly near grey, with long tails of chroma. So
    a match of two greys says little.
    """
    luma, blue, red = sight.colour
    spread = params.foreground_tint**2 + params.chroma_grain * sight.grain[1]
    rarity = (spread + blue**2 + red**2) ** 2 / spread
    level = params.foreground_level + params.foreground_dark * (1 - 2 * luma)
    return level - jnp.log(likelihood * rarity + TINY)


def _texture(params: Params, sight: Sight, scale: Scalar) -> Plane:
    """For slopes that differ from the picture's, and against those that match."""
    light = jnp.clip(sight.ratio, params.shadow_ratio, 1 / jnp.sqrt(params.shadow_ratio))
    noise = (scale * params.texture_noise) ** 2 + params.texture_unrest * sight.unrest
    energy = sight.edges.frame + light**2 * sight.edges.picture
    shared = 2 * light * sight.edges.shared
    compared = params.texture_changed * (energy - shared) - params.texture_kept * shared
    return keep(box_planes(keep(compared / (energy + noise)), 1))


def _patch(params: Params, covariance: Covariance, sight: Sight, scale: Scalar) -> Plane:
    """For a patch whose mean colour has left the directions in which it usually varies."""
    floor = (scale * per_channel(params.patch_luma_noise, params.patch_chroma_noise)) ** 2
    distance = mahalanobis(sight.residual, covariance, floor + params.patch_grain * sight.grain)
    odd = distance / (distance + params.patch_reach**2)
    return keep(params.patch_changed * odd - params.patch_kept * (1 - odd))
