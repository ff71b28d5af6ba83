"""What one pixel says for the foreground, from its colour and the slopes around it."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxpedseg.arrays import Plane, Scalar
from jaxpedseg.background.density import TINY, Modes, density
from jaxpedseg.background.planes import Colours, keep, per_channel, slopes
from jaxpedseg.background.settings import Config, Params
from jaxpedseg.image import box_planes

BLACK = 0.02
"""Added to both sides of a ratio of lumas, which is mere noise in the dark."""


class Edges(NamedTuple):
    """Products of the luma gradients of the frame and of the background picture."""

    frame: Plane
    picture: Plane
    shared: Plane


class Sight(NamedTuple):
    """One frame beside the model."""

    colour: Colours
    edges: Edges
    unrest: Plane
    """The usual `mismatch` around each pixel."""
    speed: Scalar
    """How far the camera moved during the frame, in pixels."""
    brightness: Scalar
    """The scenery's mean luma."""


def compare_edges(luma: Plane, scenery: Plane) -> Edges:
    """The squared length of each gradient, and their dot product."""
    (fx, fy), (px, py) = slopes(luma), slopes(scenery)
    return keep(Edges(fx**2 + fy**2, px**2 + py**2, fx * px + fy * py))


def mismatch(edges: Edges) -> Plane:
    """The squared difference of the gradients. Its mean on the scenery is a pixel's unrest."""
    return jnp.maximum(edges.frame + edges.picture - 2 * edges.shared, 0)


def look(colour: Colours, picture: Colours, unrest: Plane, speed: Scalar) -> Sight:
    """Gather what the evidence is made from."""
    edges, around = compare_edges(colour[0], picture[0]), keep(box_planes(unrest, 2))
    return Sight(colour, edges, around, speed, picture[0, ::4].mean())


def evidence(config: Config, params: Params, modes: Modes, sight: Sight) -> tuple[Plane, Plane]:
    """The log of the likelihood ratio in Eq. 17, and how much the colour alone looks like shade."""
    colour, picture = sight.colour, modes.mean[0]
    # In a dim scene all contrasts are small, and so must the thresholds be.
    scale = jnp.clip(sight.brightness / params.full_brightness, 0.25, 1)
    sway = params.sway**2 + (params.motion_blur * sight.speed) ** 2
    slack = keep(
        sway * sight.edges.picture
        + params.colour_unrest * sight.unrest
        + (params.flicker * picture[0]) ** 2
    )
    noise = (scale * per_channel(params.luma_noise, params.chroma_noise)) ** 2
    noise += per_channel(1, params.chroma_slack) * slack
    weight = modes.weight**2 / (modes.weight + params.rare_weight + 1e-6)
    likelihood = keep(density(Modes(weight, modes.mean, modes.variance + noise), colour))

    ratio = keep((colour[0] + BLACK) / (picture[0] + BLACK))
    changed, kept = _texture(params, sight, ratio, scale) if config.texture else (0.0, 0.0)
    shade = _shade(params, modes, colour, ratio) if config.shadows else jnp.zeros_like(ratio)

    odds = params.colour_weight * _against_foreground(params, colour, likelihood)
    # Light alone can make a colour very unlikely, so no colour is conclusive.
    odds /= 1 + jax.nn.relu(odds) / params.colour_ceiling
    return keep(odds + params.texture_changed * changed - params.texture_kept * kept), shade


def _against_foreground(params: Params, colour: Colours, likelihood: Plane) -> Plane:
    """The log of a colour's density as foreground, over its `likelihood` as background.

    Foreground is more often dark than light, and mostly near grey, with long tails of chroma. So
    a match of two greys says little, and grey video needs no setting of its own.
    """
    luma, blue, red = colour
    spread = params.foreground_tint**2
    rarity = (spread + blue**2 + red**2) ** 2 / spread
    level = params.foreground_level + params.foreground_dark * (1 - 2 * luma)
    return level - jnp.log(likelihood * rarity + TINY)


def _texture(params: Params, sight: Sight, ratio: Plane, scale: Scalar) -> tuple[Plane, Plane]:
    """How surely the texture differs from the picture's, and how surely it is the same."""
    light = jnp.clip(ratio, params.shadow_ratio, 1 / jnp.sqrt(params.shadow_ratio))
    noise = (scale * params.texture_noise) ** 2 + params.texture_unrest * sight.unrest
    energy = sight.edges.frame + light**2 * sight.edges.picture
    shared = 2 * light * sight.edges.shared
    changed, kept = keep(((energy - shared) / (energy + noise), shared / (energy + noise)))
    return keep((box_planes(changed, 1), box_planes(kept, 1)))


def _shade(params: Params, modes: Modes, colour: Colours, ratio: Plane) -> Plane:
    """From 0 to 1, how well a colour passes for the picture in shade: of its hue, and not black."""
    tint = sum((colour[c] - ratio * modes.mean[0, c]) ** 2 for c in (1, 2))
    hue = jnp.exp(-tint / (modes.variance[0, 1] + params.shade_tint**2) / 2)
    depth = jax.nn.sigmoid((ratio - params.shadow_ratio) / params.shadow_softness)
    return keep(hue * depth * (ratio < params.shade_ratio))
