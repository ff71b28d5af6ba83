"""Telling a real object from a ghost, the hole left in the picture by something that has gone.

The contour of a real object is an edge in the frame, and that of a ghost is an edge in the
picture. Swaying leaves have edges in both.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool

from jaxpedseg.arrays import Plane
from jaxpedseg.background.planes import Colours, keep, repeat, shrink, slopes
from jaxpedseg.background.settings import Params
from jaxpedseg.image import box_planes

CELL = 8
"""Side, in pixels, of the cells through which a blob shares its contour's votes."""


class Verdict(NamedTuple):
    """Where the ghosts are, and the real objects, each with a margin around it."""

    ghost: Bool[Array, "rows columns"]
    real: Bool[Array, "rows columns"]


def judge(params: Params, mask: Plane, colour: Colours, picture: Colours, unrest: Plane) -> Verdict:
    """Sort the blobs of `mask` by their contours."""
    mask, colour, picture, unrest = lax.stop_gradient((mask, colour, picture, unrest))
    # At half size, where fine texture has averaged out and the step at a contour has not.
    mask, unrest = shrink(mask, 2), shrink(unrest, 2)
    nx, ny = keep(slopes(mask))
    contour = nx**2 + ny**2

    # On water or leaves an edge of luma is nothing unusual, so it is left to chroma to decide.
    say = 1 - params.contour_luma_share * unrest / (unrest + params.contour_unrest_noise**2)

    def across(colours: Colours) -> Plane:
        dx, dy = slopes(shrink(colours, 2))
        luma, blue, red = ((nx * dx[c] + ny * dy[c]) ** 2 for c in range(3))
        return say * luma + 4 * (blue + red)

    seen, known = across(colour), across(picture) + say * params.contour_unrest * unrest * contour
    votes = contour * (seen - known) / (seen + known + params.contour_noise**2 * contour + 1e-12)
    votes, voters, area = shrink(keep(jnp.stack([votes, contour, mask])), CELL // 2)
    inside = keep(area > 0.1)

    # Spreading through a blob's own cells stands in for labelling connected components.
    def spread(tally: Array, _: None) -> tuple[Array, None]:
        return box_planes(tally * inside, 1), None

    def flood(best: Plane, _: None) -> tuple[Plane, None]:
        return lax.reduce_window(best * inside, -jnp.inf, lax.max, (3, 3), (1, 1), "SAME"), None

    votes, voters, cells = lax.scan(
        spread, jnp.stack([votes, voters, inside.astype(jnp.float32)]), length=6
    )[0]
    local = lax.stop_gradient(keep(votes / (voters + params.contour_doubt * cells + 1e-30)))
    # Camouflage makes part of a person look like a ghost, so their best part vouches for the rest.
    best = lax.scan(flood, jnp.maximum(local, 0), length=16)[0]
    ghost = local + best < params.ghost_contour
    code = repeat(keep(jnp.where(ghost, -1.0, best)), CELL, colour.shape)
    return Verdict(ghost=code < 0, real=code > params.object_contour)
