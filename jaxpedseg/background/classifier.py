"""From each pixel's evidence to a decision that heeds its neighbours (Zhu 2012, Eq. 16 to 19)."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxpedseg.arrays import Frame, Plane
from jaxpedseg.background import shadows
from jaxpedseg.background.evidence import evidence
from jaxpedseg.background.learning import Scenery
from jaxpedseg.background.planes import (
    dilate,
    enlarge,
    extend,
    keep,
    shrink,
    upsample,
    whole_blocks,
)
from jaxpedseg.background.settings import Config, Params
from jaxpedseg.background.sight import Sight
from jaxpedseg.image import box_planes

LIMIT = 8.0
"""The bound on the final log odds."""


def classify(
    config: Config, params: Params, scenery: Scenery, sight: Sight, before: Plane
) -> Plane:
    """The log odds of the foreground. `before` is the last frame's probability."""
    odds = bayes(params, evidence(config, params, scenery.modes, scenery.covariance, sight))
    if config.context:
        shade = shadows.shade(params, scenery.modes, sight) if config.shadows else jnp.float32(0)
        odds = in_context(params, odds, shade, before)
        if config.shadows:
            umbra = shadows.umbra(params, scenery.modes, sight, jax.nn.sigmoid(odds))
            odds -= params.umbra_weight * umbra
    return keep(LIMIT * jnp.tanh(odds / LIMIT))


def bayes(params: Params, evidence: Plane) -> Plane:
    """Log odds against the adaptive threshold of Eq. 19.

    The paper visits pixels in order. Here a first parallel pass labels every pixel by the fixed
    threshold (Eq. 17), softly, and a second counts those labels to set each pixel's own.
    """
    fixed = evidence - params.log_threshold
    rows, columns = evidence.shape
    background = extend(jax.nn.sigmoid(-fixed), 1, 0.5)

    def at(dx: int, dy: int) -> Plane:
        return background[1 + dy : 1 + dy + rows, 1 + dx : 1 + dx + columns]

    sides = at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)
    corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1)
    prior = jnp.exp(-sides * params.side_penalty - corners * params.corner_penalty)
    median = jnp.exp(-2 * (params.side_penalty + params.corner_penalty))
    return keep(fixed + params.balance * jnp.log(prior + (1 - median)))


def in_context(params: Params, odds: Plane, shade: Plane, before: Plane) -> Plane:
    """Add the say of what is above and below, of foreground on all sides, and of the last frame.

    Bodies are upright, whereas shadows lie flat. So a colour that could be `shade` is part of a
    body if something solid is below it, and otherwise a shadow.
    """
    vote = keep(jnp.tanh(odds / 2))
    near = keep(box_planes(vote, 2))
    solid = keep(box_planes(keep((1 + vote) / 2 * (1 - shade)), 2))
    beside = dilate(shrink(near, 2), 2)
    around = keep(params.beside_weight * beside - params.enclosed_weight * dilate(-beside, 2))
    above, below = _above_and_below(near)
    return keep(
        params.own_weight * odds
        + params.above_weight * above
        + params.below_weight * below
        - params.shade_weight * shade * (1 - _above_and_below(solid)[1])
        + upsample(around, 2, odds.shape)
        + params.past_weight * (2 * before - 1)
        + params.context_bias
    )


def _above_and_below(plane: Plane) -> tuple[Plane, Plane]:
    """The mean of the values 3 and 7 rows up, and of those 3 and 7 rows down."""
    rows = len(plane)
    tall = keep(plane[np.clip(np.arange(-7, rows + 7), 0, rows - 1)])
    return (tall[:rows] + tall[4 : 4 + rows]) / 2, (tall[10 : 10 + rows] + tall[14:]) / 2


def restore_edges(params: Params, odds: Plane, guide: Plane, frame: Frame, factor: int) -> Plane:
    """The probability at the frame's size, by the guided filter's coefficients (He 2015).

    `guide` is the sum of the frame's channels at the working size.
    """
    probability = keep(jax.nn.sigmoid(odds))
    if factor == 1:
        return probability
    mean, level = keep((box_planes(guide, 1), box_planes(probability, 1)))
    variance = box_planes(guide**2, 1) - mean**2
    covariance = box_planes(guide * probability, 1) - mean * level
    slope = keep(covariance / (jnp.maximum(variance, 0) + 9 * params.edge_epsilon))
    base = keep(probability - slope * guide)
    sharp = keep(sum(frame[..., c].astype(jnp.float32) for c in range(3)))
    sharp = whole_blocks(sharp, factor).reshape(len(odds), factor, -1)
    lifted = enlarge(slope / 255, factor) * sharp + enlarge(base, factor)
    height, width = frame.shape[:2]
    return jnp.clip(keep(lifted).reshape(-1, sharp.shape[-1])[:height, :width], 0, 1)
