"""Which changes of colour are shadows: soft ones by their hue, and hard ones by their shape."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane, barrier
from jaxpedseg.background.comparison import Comparison
from jaxpedseg.background.density import Modes
from jaxpedseg.background.settings import Params
from jaxpedseg.image.blocks import shrink, upsample
from jaxpedseg.image.stencils import dilate

CELL = 4
"""Side, in pixels, of the cells in which a blob's shape is measured."""
DOUBLINGS = 5
"""Runs of cells are followed to a length of two to this power."""


def shade(params: Params, modes: Modes, comparison: Comparison) -> Plane:
    """From 0 to 1, how well a colour passes for the picture in shade: of its hue, and not black."""
    tint = sum(chroma**2 for chroma in _tint(modes, comparison))
    spread = modes.variance[0, 1] + params.shade_tint**2 + params.shade_grain * comparison.grain[1]
    depth = jax.nn.sigmoid((comparison.ratio - params.shadow_ratio) / params.shadow_softness)
    # In grey video everything has the scenery's hue.
    telling = (1 - params.grey_shade_share * comparison.greyness) / _restlessness(
        params, comparison
    )
    return barrier(
        telling * jnp.exp(-tint / spread / 2) * depth * (comparison.ratio < params.shade_ratio)
    )


def umbra(params: Params, modes: Modes, comparison: Comparison, mask: Plane) -> Plane:
    """From 0 to 1, how well a pixel of `mask` passes for a shadow in full sun.

    That is as dark as black clothes, but it is smooth, is lit by the sky alone, and lies at the
    foot of a blob where that is wide for its height. Legs are narrow for theirs.
    """
    blue, red = _tint(modes, comparison)
    oddness = (
        (comparison.ratio / params.umbra_ratio) ** 4
        + ((blue - params.umbra_blue) ** 2 + (red + params.umbra_red) ** 2)
        / (params.umbra_tint**2 + params.shade_grain * comparison.grain[1])
        + comparison.edges.frame
        / (params.umbra_slope**2 + params.umbra_grain * comparison.grain[0])
    )
    core = shrink(barrier(mask / ((1 + oddness) * _restlessness(params, comparison))), 2)
    place = _at_foot(params, barrier(jnp.minimum(shrink(mask, CELL) / params.umbra_fill, 1)))
    core = barrier(core * upsample(place, CELL // 2, core.shape))
    # The penumbra is neither dark nor smooth, but lies along the umbra's lower rim and its sides.
    rim = dilate(core, 1)
    rim = jnp.minimum(rim, jnp.concatenate([rim[:1], rim[:-1]]))
    return upsample(barrier(core + params.penumbra_weight * rim), 2, mask.shape)


def _at_foot(params: Params, cells: Plane) -> Plane:
    """From 0 to 1, how far each cell is low in its blob, and the blob wide there for its height."""
    # What the frame's lower edge cuts off has no foot in view.
    up, down = _runs(cells, beyond=1.0)
    width, height = jnp.add(*_runs(cells.T, beyond=0.0)).T + 1, up + down + 1
    flat = width**2 / (width**2 + (params.umbra_aspect * height) ** 2)
    low = jax.nn.sigmoid((params.umbra_share * up - down) / params.umbra_softness)
    return barrier(flat**2 * low)


def _restlessness(params: Params, comparison: Comparison) -> Plane:
    """1 or more. Water and leaves show no shadows, so what is dark on them is an object."""
    return 1 + (params.shade_gradient_variance * comparison.gradient_variance) ** 2


def _tint(modes: Modes, comparison: Comparison) -> list[Plane]:
    """The Cb and Cr that less light on the picture does not explain."""
    return [comparison.colour[c] - comparison.ratio * modes.mean[0, c] for c in (1, 2)]


def _runs(cells: Plane, beyond: float) -> Float[Array, "2 rows columns"]:
    """How many cells in an unbroken line are set above each cell, and how many below it.

    The cells past the last row have the value `beyond`.
    """
    edge = np.array([0, beyond], np.float32)[:, None, None]

    def earlier(planes: Array, rows: int, fill: np.ndarray) -> Array:
        border = jnp.broadcast_to(fill, (2, rows, cells.shape[1]))
        return jnp.concatenate([border, planes], axis=1)[:, : len(cells)]

    length = unbroken = barrier(earlier(jnp.stack([cells, cells[::-1]]), 1, edge))
    for rows in (2**power for power in range(DOUBLINGS)):
        further, whole = earlier(length, rows, rows * edge), earlier(unbroken, rows, edge)
        length, unbroken = barrier((length + unbroken * further, unbroken * whole))
    return jnp.stack([length[0], length[1, ::-1]])
