"""The oriented chamfer distance along normals (Li 2013, Eq. 2)."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import Scalar
from jaxpedseg.shape.templates import DIRECTIONS

_STEPS = np.arange(DIRECTIONS)
TURNS = np.abs((_STEPS[:, None] - _STEPS + DIRECTIONS // 2) % DIRECTIONS - DIRECTIONS // 2)
"""The angle between any two directions, in `DIRECTIONS`ths of a turn."""


def point_costs(
    edges: Float[Array, "directions height width"], *, reach: int, alpha: Scalar, turn: Scalar
) -> Float[Array, "directions height width"]:
    """What Eq. 2 charges a template's point at each pixel, for each direction of its normal.

    That is the least, over the edges within `reach` pixels along the normal, of
    distance + `alpha` (1 - strength + `turn` x the angle to the normal, in right angles).
    It is the same for every template, so it is found once, and matching is then a look-up.
    """
    penalty = turn * (TURNS * (4 / DIRECTIONS))[..., None, None]
    mismatch = alpha * (1 - edges + penalty).min(1)
    margin = ((0, 0), (reach, reach), (reach, reach))
    padded = jnp.pad(mismatch, margin, constant_values=alpha)  # no edge outside the image

    angles = _STEPS * (2 * np.pi / DIRECTIONS)
    normals = np.stack([np.sin(angles), np.cos(angles)], -1)
    along = np.arange(-reach, reach + 1)
    corners = reach + np.rint(along[:, None, None] * normals).astype(np.int32)

    def look(best: Array, place: tuple) -> tuple[Array, None]:
        distance, corners = place
        shift = jax.vmap(lambda plane, corner: lax.dynamic_slice(plane, corner, best.shape[1:]))
        return jnp.minimum(best, distance + shift(padded, corners)), None

    return lax.scan(look, mismatch, (np.abs(along), corners))[0]


def chamfer_distances(
    costs: Float[Array, "directions height width"],
    outline: Float[Array, "points 2"],
    inward: Int[Array, " points"],
    slack: tuple[int, int],
) -> Float[Array, "down across"]:
    """d(S, E, p) for every whole-pixel shift p of up to `slack` (rows, columns) either way.

        d(S, E, p) = 1/|S| Σ cost(s + p, normal of s)        over the points s of the outline S

    >>> edges = jnp.zeros((DIRECTIONS, 9, 9)).at[:, :, 5].set(1)  # in column 5
    >>> costs = point_costs(edges, reach=3, alpha=9.0, turn=0.0)
    >>> chamfer_distances(costs, jnp.array([[4.0, 4.0]]), jnp.array([0]), (0, 2)).tolist()
    [[3.0, 2.0, 1.0, 0.0, 1.0]]
    """
    size = (1, 2 * slack[0] + 1, 2 * slack[1] + 1)
    x, y = jnp.rint(outline).astype(jnp.int32).T

    def around(direction: Array, y: Array, x: Array) -> Array:
        corner = (direction, y - slack[0], x - slack[1])
        return lax.dynamic_slice(costs, corner, size, allow_negative_indices=False)[0]

    return jax.vmap(around)(inward, y, x).mean(0)
