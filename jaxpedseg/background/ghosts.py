"""Telling a real object from a ghost, the hole left in the picture by something that has gone.

The contour of a real object is an edge in the frame, and that of a ghost is an edge in the
picture. Swaying leaves have edges in both.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool

from jaxpedseg.arrays import Plane, barrier
from jaxpedseg.background.colours import Colours
from jaxpedseg.background.settings import Params
from jaxpedseg.image import box_planes
from jaxpedseg.image.blocks import repeat, shrink
from jaxpedseg.image.stencils import slopes

CELL = 8
"""Side, in pixels, of the cells through which a blob shares its contour's votes."""
CHROMA_WEIGHT = 4  # of a slope in Cb or Cr, over one in luma
LEAST_AREA = 0.1  # of a cell, for it to be part of a blob
SPREADS, FLOODS = 6, 16  # cells over which votes are averaged, and over which the best one travels


class Verdict(NamedTuple):
    """Where the ghosts are, and the real objects, each with a margin around it."""

    ghost: Bool[Array, "rows columns"]
    real: Bool[Array, "rows columns"]


def judge(
    params: Params, mask: Plane, colour: Colours, picture: Colours, gradient_variance: Plane
) -> Verdict:
    """Sort the blobs of `mask` by their contours."""
    mask, colour, picture, gradient_variance = lax.stop_gradient(
        (mask, colour, picture, gradient_variance)
    )
    # At half size, where fine texture has averaged out and the step at a contour has not.
    mask, gradient_variance = shrink(mask, 2), shrink(gradient_variance, 2)
    nx, ny = barrier(slopes(mask))
    contour = nx**2 + ny**2

    # On water or leaves an edge of luma is nothing unusual, so it is left to chroma to decide.
    luma_weight = 1 - params.contour_luma_share * gradient_variance / (
        gradient_variance + params.contour_gradient_noise**2
    )

    def across(colours: Colours) -> Plane:
        dx, dy = slopes(shrink(colours, 2))
        luma, blue, red = ((nx * dx[c] + ny * dy[c]) ** 2 for c in range(3))
        return luma_weight * luma + CHROMA_WEIGHT * (blue + red)

    seen, known = (
        across(colour),
        across(picture)
        + luma_weight * params.contour_gradient_variance * gradient_variance * contour,
    )
    votes = contour * (seen - known) / (seen + known + params.contour_noise**2 * contour + 1e-12)
    votes, voters, area = shrink(barrier(jnp.stack([votes, contour, mask])), CELL // 2)
    inside = barrier(area > LEAST_AREA)

    # Spreading through a blob's own cells stands in for labelling connected components.
    def spread(tally: Array, _: None) -> tuple[Array, None]:
        return box_planes(tally * inside, 1), None

    def flood(best: Plane, _: None) -> tuple[Plane, None]:
        return lax.reduce_window(best * inside, -jnp.inf, lax.max, (3, 3), (1, 1), "SAME"), None

    votes, voters, cells = lax.scan(
        spread, jnp.stack([votes, voters, inside.astype(jnp.float32)]), length=SPREADS
    )[0]
    local = lax.stop_gradient(
        barrier(votes / (voters + params.contour_abstentions * cells + 1e-30))
    )
    # Camouflage makes part of a person look like a ghost, so their best part vouches for the rest.
    best = lax.scan(flood, jnp.maximum(local, 0), length=FLOODS)[0]
    ghost = local + best < params.ghost_contour
    code = repeat(barrier(jnp.where(ghost, -1.0, best)), CELL, colour.shape)
    return Verdict(ghost=code < 0, real=code > params.object_contour)
