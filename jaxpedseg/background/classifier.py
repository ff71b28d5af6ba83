"""From each pixel's evidence to a decision that heeds its neighbours (Zhu 2012, Eq. 16 to 19)."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxpedseg.arrays import Frame, Plane, barrier
from jaxpedseg.background import shadows
from jaxpedseg.background.comparison import Comparison
from jaxpedseg.background.evidence import evidence
from jaxpedseg.background.learning import Scenery
from jaxpedseg.background.settings import Config, Params
from jaxpedseg.image import box_planes
from jaxpedseg.image.blocks import enlarge, shrink, upsample, whole_blocks
from jaxpedseg.image.guided import window_fits
from jaxpedseg.image.stencils import dilate, extend

LIMIT = 8.0
"""The bound on the final log odds."""
NEAR_ROWS, FAR_ROWS = 3, 7  # above and below a pixel, where its context is read


def classify(
    config: Config, params: Params, scenery: Scenery, comparison: Comparison, before: Plane
) -> Plane:
    """The log odds of the foreground. `before` is the last frame's probability."""
    odds = bayes(params, evidence(config, params, scenery.modes, scenery.covariance, comparison))
    if config.context:
        shade = (
            shadows.shade(params, scenery.modes, comparison) if config.shadows else jnp.float32(0)
        )
        odds = in_context(params, odds, shade, before)
        if config.shadows:
            umbra = shadows.umbra(params, scenery.modes, comparison, jax.nn.sigmoid(odds))
            odds -= params.umbra_weight * umbra
    return barrier(LIMIT * jnp.tanh(odds / LIMIT))


def bayes(params: Params, evidence: Plane) -> Plane:
    """Log odds against the adaptive threshold of Eq. 19.

    The paper visits pixels in order. Here a first parallel pass labels every pixel by the fixed
    threshold (Eq. 17), softly, and a second counts those labels to set each pixel's own.

        foreground if  likelihood ratio > T (1 + P(neighbours) - P(median neighbours))^(-ε)

    where P = exp(-B sides - C corners) counts the background among the eight neighbours.

    >>> speck = jnp.full((5, 5), -9.0).at[2, 2].set(1)
    >>> bool((bayes(Params(), speck) < 0).all())
    True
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
    return barrier(fixed + params.balance * jnp.log(prior + (1 - median)))


def in_context(params: Params, odds: Plane, shade: Plane, before: Plane) -> Plane:
    """Add the votes of what is above and below, of foreground on all sides, and of the last frame.

    Bodies are upright, whereas shadows lie flat. So a colour that could be `shade` is part of a
    body if something solid is below it, and otherwise a shadow.
    """
    vote = barrier(jnp.tanh(odds / 2))
    near = barrier(box_planes(vote, 2))
    solid = barrier(box_planes(barrier((1 + vote) / 2 * (1 - shade)), 2))
    beside = dilate(shrink(near, 2), 2)
    around = barrier(params.beside_weight * beside - params.enclosed_weight * dilate(-beside, 2))
    above, below = _above_and_below(near)
    return barrier(
        params.own_weight * odds
        + params.above_weight * above
        + params.below_weight * below
        - params.shade_weight * shade * (1 - _above_and_below(solid)[1])
        + upsample(around, 2, odds.shape)
        + params.past_weight * (2 * before - 1)
        + params.context_bias
    )


def _above_and_below(plane: Plane) -> tuple[Plane, Plane]:
    """The mean of a near and a far value above each pixel, and the same below it."""
    rows = len(plane)
    tall = barrier(plane[np.clip(np.arange(-FAR_ROWS, rows + FAR_ROWS), 0, rows - 1)])
    above, below = (
        sum(tall[FAR_ROWS + way * reach :][:rows] for reach in (NEAR_ROWS, FAR_ROWS)) / 2
        for way in (-1, 1)
    )
    return jnp.asarray(above), jnp.asarray(below)


def restore_edges(params: Params, odds: Plane, guide: Plane, frame: Frame, factor: int) -> Plane:
    """The probability at the frame's size, by the guided filter's coefficients (He 2015).

    `guide` is the sum of the frame's channels at the working size.
    """
    probability = barrier(jax.nn.sigmoid(odds))
    if factor == 1:
        return probability
    slope = barrier(window_fits(guide[None] / 3, 1, params.edge_epsilon)(probability)[0] / 3)
    base = barrier(probability - slope * guide)
    sharp = barrier(sum(frame[..., c].astype(jnp.float32) for c in range(3)))
    sharp = whole_blocks(sharp, factor).reshape(len(odds), factor, -1)
    lifted = enlarge(slope / 255, factor) * sharp + enlarge(base, factor)
    height, width = frame.shape[:2]
    return jnp.clip(barrier(lifted).reshape(-1, sharp.shape[-1])[:height, :width], 0, 1)
