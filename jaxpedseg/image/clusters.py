"""Weighted k-means, with a fixed number of steps so that it compiles and differentiates."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from jaxpedseg.image.checks import expect_shape

_EMPTY = 1e-9
"""A total weight below this is no weight at all."""


def kmeans(
    points: Float[Array, "points dims"],
    weights: Float[Array, " points"],
    centres: Float[Array, "clusters dims"],
    *,
    iterations: int,
) -> Float[Array, "clusters dims"]:
    """Move `centres` by Lloyd's steps. A cluster that wins no weight keeps its centre."""
    columns = _columns(points, weights)
    expect_shape("centres", centres, ("clusters", points.shape[1]))

    def lloyd(centres: Array, _: None) -> tuple[Array, None]:
        nearest = nearest_centre(columns.T, centres)
        members = jnp.where(nearest == jnp.arange(len(centres))[:, None], weights, 0)
        mass = members.sum(1, keepdims=True)
        sums = jnp.matmul(members, columns.T, precision="highest")
        return jnp.where(mass > _EMPTY, sums / jnp.maximum(mass, _EMPTY), centres), None

    return lax.scan(lloyd, jnp.asarray(centres, columns.dtype), length=iterations)[0]


def nearest_centre(
    points: Float[Array, "points dims"], centres: Float[Array, "clusters dims"]
) -> Int[Array, " points"]:
    """The cluster that each point belongs to."""
    return jnp.argmin(_squared_distances(points.T, centres), axis=0)


def seed_centres(
    points: Float[Array, "points dims"], weights: Float[Array, " points"], count: int
) -> Float[Array, "clusters dims"]:
    """Starting centres for `kmeans`, with no randomness.

    The first is the point nearest the weighted mean. Each next one is the point that k-means++
    would most likely draw: that with the largest weight times squared distance to those chosen.
    """
    columns = _columns(points, weights)
    if count < 1:
        raise ValueError(f"count must be 1 or more, not {count}")
    mean = (columns * weights).sum(1) / jnp.maximum(weights.sum(), _EMPTY)
    central = jnp.argmax(weights / (_squared_distances(columns, mean[None])[0] + _EMPTY))

    def choose(carry: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        index, gaps = carry
        centre = columns[:, index]
        gaps = jnp.minimum(gaps, _squared_distances(columns, centre[None])[0])
        return (jnp.argmax(weights * gaps), gaps), centre

    far = jnp.full(len(points), jnp.inf, columns.dtype)
    return lax.scan(choose, (central, far), length=count)[1]


def _columns(points: Array, weights: Array) -> Float[Array, "dims points"]:
    expect_shape("points", points, ("points", "dims"))
    expect_shape("weights", weights, (len(points),))
    return jnp.asarray(points, jnp.result_type(points, jnp.float32)).T


def _squared_distances(columns: Array, centres: Array) -> Float[Array, "clusters points"]:
    squares = [(column - centres[:, dim, None]) ** 2 for dim, column in enumerate(columns)]
    return sum(squares[1:], squares[0])
