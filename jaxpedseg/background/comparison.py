"""How one frame differs from the background picture, in the model's view."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane, Scalar, barrier
from jaxpedseg.background.colours import BLACK, CLIPPED, Colours
from jaxpedseg.image import box_planes
from jaxpedseg.image.blocks import shrink
from jaxpedseg.image.stencils import slopes

STRIDE, CELL = 4, 6
"""Figures for the whole frame take every so many pixels, in cells of so many samples a side."""
GREY = 0.002
"""Scenery whose mean chroma is about this or less has no colour."""


class Edges(NamedTuple):
    """Products of the luma gradients of the frame and of the background picture."""

    frame: Plane
    picture: Plane
    shared: Plane


class Comparison(NamedTuple):
    """One frame beside the model."""

    colour: Colours
    residual: Colours
    """The frame less the picture, averaged over each pixel's neighbours."""
    ratio: Plane
    """Of the frame's luma to the picture's."""
    edges: Edges
    gradient_variance: Plane
    """The usual `mismatch` around each pixel."""
    grain: Float[Array, "3 1 1"]
    """The variance of the sensor's noise."""
    speed: Scalar
    """How far the camera moved during the frame, in pixels."""
    brightness: Scalar
    """The scenery's mean luma."""
    greyness: Scalar
    """1 for scenery without colour, and 0 for any other."""


def compare(
    colour: Colours, picture: Colours, gradient_variance: Plane, speed: Scalar
) -> Comparison:
    """Gather what the evidence is made from."""
    seen, known = barrier((colour[:, ::STRIDE, ::STRIDE], picture[:, ::STRIDE, ::STRIDE]))
    return Comparison(
        colour=colour,
        residual=barrier(box_planes(colour - picture, 1)),
        ratio=barrier((colour[0] + BLACK) / (picture[0] + BLACK)),
        edges=compare_edges(colour[0], picture[0]),
        gradient_variance=barrier(box_planes(gradient_variance, 2)),
        grain=_grain(*lax.stop_gradient((seen, known))),
        speed=speed,
        brightness=known[0].mean(),
        greyness=1 / (1 + (jnp.abs(known[1:]).mean() / GREY) ** 4),
    )


def compare_edges(luma: Plane, scenery: Plane) -> Edges:
    """The squared length of each gradient, and their dot product."""
    (fx, fy), (px, py) = slopes(luma), slopes(scenery)
    return barrier(Edges(fx**2 + fy**2, px**2 + py**2, fx * px + fy * py))


def mismatch(edges: Edges) -> Plane:
    """The gradients' squared difference. Its mean on the scenery is the gradient variance."""
    return jnp.maximum(edges.frame + edges.picture - 2 * edges.shared, 0)


def _grain(seen: Colours, known: Colours) -> Float[Array, "3 1 1"]:
    """The lower quartile of the cells' variances, since noise is everywhere and objects are not.

    Black bars and clipped highlights have no noise, and are left out.
    """
    change = seen - known
    cells = shrink(jnp.concatenate([known[:1], change, change**2]), CELL).reshape(7, -1)
    lit = (cells[0] > BLACK) & (cells[0] < CLIPPED)
    variance = jnp.maximum(cells[4:] - cells[1:4] ** 2, 0)
    quartile = jnp.sort(jnp.where(lit, variance, jnp.inf))[:, lit.sum() // 4]
    return barrier(jnp.where(lit.any(), quartile, 0)[:, None, None])
