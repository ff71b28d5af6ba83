"""The average pedestrian: a few soft rectangles, each with its share of covered pixels.

Every part is a row profile times a column profile, so that scoring many placements of the template
is a product of small matrices.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from jaxpedseg.arrays import Plane

# In heights: top and bottom from the crown; the nearest and farthest distance from the body's axis.
_PARTS = np.array(
    [  # top, bottom, inner, outer, opacity, band
        [0.025, 0.18, 0.00, 0.060, 0.80, 0],  # head
        [0.18, 0.54, 0.00, 0.115, 0.95, 1],  # trunk
        [0.22, 0.57, 0.115, 0.17, 0.30, 1],  # arms
        [0.54, 0.77, 0.00, 0.100, 0.85, 2],  # thighs
        [0.77, 1.005, 0.00, 0.120, 0.45, 3],  # shins
        [0.72, 1.005, 0.12, 0.250, 0.15, 3],  # stride
    ],
    np.float32,
)
_TOP, _BOTTOM, _INNER, _OUTER, OPACITY = _PARTS.T[:5]
BAND = _PARTS[:, 5].astype(np.int32)
"""Head, upper body, thighs or shins: each band has its own colours."""
BANDS = 4
HALVES = slice(0, 3), slice(3, 6)
"""Which parts are above the hips, and which below."""
AREA = float((OPACITY * (_BOTTOM - _TOP) * 2 * (_OUTER - _INNER)).sum())
"""In square heights."""
ASPECT = 0.38
"""The width of the usual box, in heights."""
_REACH = 0.55  # heights above and below the centre, which hold any hair and shoes
_SOFTNESS = 0.03  # heights: the width of an edge


def between(position: Array, start: ArrayLike, stop: ArrayLike) -> Array:
    """1 from `start` to `stop` and 0 outside, with soft edges."""
    return _edge(position - start) - _edge(position - stop)


def rows(down: Float[Array, "*axes rows"]) -> Float[Array, "*axes parts rows"]:
    """Each part's profile, at distances below the body's centre in heights."""
    return between(down[..., None, :] + 0.5, _TOP[:, None], _BOTTOM[:, None])


def columns(across: Float[Array, "*axes columns"]) -> Float[Array, "*axes parts columns"]:
    """Each part's profile, at distances from the body's axis in heights."""
    distance = jnp.abs(across[..., None, :])
    return between(distance, np.where(_INNER > 0, _INNER, -1)[:, None], _OUTER[:, None])


def silhouette(body: Float[Array, "3"], x: Float[Array, " columns"], y: Array) -> Plane:
    """The chance that the body covers each point of a grid."""
    profile = rows((y - body[1]) / body[2]) * OPACITY[:, None]
    return profile.T @ columns((x - body[0]) / body[2])


def cover(
    bodies: Float[Array, "people 3"], weights: Array, x: ArrayLike, y: ArrayLike, half_width: Array
) -> Plane:
    """The weighted sum of a rectangle about each body, `half_width` heights to either side."""
    across, down = (x - bodies[:, :1]) / bodies[:, 2:], (y - bodies[:, 1:2]) / bodies[:, 2:]
    return (between(down, -_REACH, _REACH).T * weights) @ between(across, -half_width, half_width)


def band(body: Float[Array, "3"], y: Float[Array, " rows"]) -> Int[Array, " rows"]:
    """The band of the body that each row crosses."""
    down = (y - body[1]) / body[2] + 0.5
    return (down > _BOTTOM[0]).astype(jnp.int32) + (down > _BOTTOM[1]) + (down > _BOTTOM[3])


def _edge(distance: Array) -> Array:
    return jax.nn.hard_sigmoid(distance * (6 / _SOFTNESS))
