"""Bayesian matting (Chuang, Curless, Salesin and Szeliski 2001).

A pixel's colour is C = α F + (1 - α) B + noise. Nearby pixels give clusters of likely foreground
and background colours, and the most probable α is found for each pair of clusters.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Image, Plane, Scalar
from jaxpedseg.image.checks import expect_float, expect_shape
from jaxpedseg.image.clusters import kmeans, nearest_centre, seed_centres
from jaxpedseg.image.symmetric import UPPER, solve_symmetric

_TINY = 1e-12


class MattingParams(NamedTuple):
    """Colours are RGB from 0 to 1."""

    noise: Scalar = 0.015  # deviation of a pixel's colour from the mixture: the paper's σ_C
    falloff: Scalar = 3.0  # pixels; deviation of the Gaussian that weighs neighbours
    doubt: Scalar = 0.17  # deviation of α from the first guess
    band_weight: Scalar = 0.02  # of an unknown pixel as a colour sample, where a known one has 1


class _Colours(NamedTuple):
    """A Gaussian over colour for each cluster, at each pixel."""

    log_share: Float[Array, "clusters height width"]
    mean: Float[Array, "3 clusters height width"]
    covariance: Float[Array, "6 clusters height width"]


def bayesian_matte(
    image: Image,
    guess: Plane,
    unknown: Bool[Array, "height width"],
    params: MattingParams,
    *,
    clusters: int = 2,
    iterations: int = 3,
) -> Plane:
    """Alpha in the `unknown` band of a float RGB image, and `guess` elsewhere.

    `guess` is a first alpha: 0 or 1 outside the band. It also decides where colour cannot. Colours
    are clustered over the whole image, so give a tile of some tens of pixels at a time.

    Each pixel's C = α F + (1 - α) B is solved for the likeliest F, B and α (Chuang et al. 2001).

    >>> alpha = jnp.tile(jnp.array([0, 0, 0, 0.3, 1, 1, 1]), (7, 1))
    >>> grey, unknown = jnp.dstack([alpha] * 3), alpha == 0.3
    >>> found = jax.jit(bayesian_matte)(grey, alpha.round(), unknown, MattingParams())
    >>> print(found[3, 3].round(1))
    0.3
    """
    expect_shape("image", image, ("height", "width", 3))
    expect_float("image", image)
    expect_shape("guess", guess, image.shape[:2])
    expect_shape("unknown", unknown, image.shape[:2])
    colour = jnp.moveaxis(image, -1, 0) - 0.5
    # The paper works inwards pixel by pixel, so that solved pixels become samples. Here the band's
    # pixels all join at once, faintly, which also serves limbs too thin to have a known core.
    weights = jnp.where(unknown, params.band_weight, 1) * jnp.stack([guess, 1 - guess]) ** 2
    both = jax.vmap(lambda side: _local_colours(colour, side, clusters, params.falloff))(weights)
    front = jax.tree.map(lambda field: field[0, ..., :, None, :, :], both)
    back = jax.tree.map(lambda field: field[1, ..., None, :, :, :], both)
    alpha, cost = _most_probable(colour, guess, front, back, params, iterations)
    best = cost.reshape(1, -1, *guess.shape).argmin(1)
    return jnp.where(
        unknown, jnp.take_along_axis(alpha.reshape(-1, *guess.shape), best, 0)[0], guess
    )


def _local_colours(colour: Array, weights: Plane, clusters: int, falloff: Scalar) -> _Colours:
    points, flat = colour.reshape(3, -1).T, weights.ravel()
    centres = kmeans(points, flat, seed_centres(points, flat, clusters), iterations=3)
    member = nearest_centre(points, centres).reshape(weights.shape)
    samples = weights * (member == jnp.arange(clusters)[:, None, None])
    powers = [jnp.ones_like(weights), *colour, *(colour[i] * colour[j] for i, j in UPPER)]
    sums = _blur(jnp.stack(powers)[:, None] * samples, falloff)
    mass = sums[0] + _TINY
    mean = sums[1:4] / mass
    covariance = sums[4:] / mass - jnp.stack([mean[i] * mean[j] for i, j in UPPER])
    return _Colours(jnp.log(mass / mass.sum(0)), mean, covariance)


def _blur(planes: Array, deviation: Scalar) -> Array:
    """Gaussian-weighted sums, as matrix products so that the deviation can be traced."""
    down, across = (
        jnp.exp(-0.5 * ((jnp.arange(size)[:, None] - jnp.arange(size)) / deviation) ** 2)
        for size in planes.shape[-2:]
    )
    return jnp.einsum("ij,...jk,kl->...il", down, planes, across, precision="highest")


def _most_probable(
    colour: Array,
    guess: Plane,
    front: _Colours,
    back: _Colours,
    params: MattingParams,
    iterations: int,
) -> tuple[Array, Array]:
    """Alpha and twice its negative log posterior, for each pair of clusters.

    The paper alternates a 6x6 solve for F and B with a projection for α. With F and B eliminated,
    C is Gaussian about α F̄ + (1 - α) B̄ with covariance α² Σ_F + (1 - α)² Σ_B + σ² I, and each step
    projects under that covariance: one 3x3 system, and far fewer steps.
    """
    contrast, offset = front.mean - back.mean, colour[:, None, None] - back.mean
    pull = 1 / params.doubt**2

    def weighed(alpha: Array, vector: Array) -> list[Array]:
        covariance = alpha**2 * front.covariance + (1 - alpha) ** 2 * back.covariance
        return solve_symmetric(list(covariance), list(vector), jnp.asarray(params.noise) ** 2)

    def dot(first: list[Array], second: Array) -> Array:
        return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]

    def project(alpha: Array, _: None) -> tuple[Array, None]:
        axis = weighed(alpha, contrast)
        return jnp.clip(
            (dot(axis, offset) + pull * guess) / (dot(axis, contrast) + pull), 0, 1
        ), None

    start = jnp.broadcast_to(guess, contrast.shape[1:]).astype(contrast.dtype)
    alpha = lax.scan(project, start, length=iterations)[0]
    residual = offset - alpha * contrast
    misfit = dot(weighed(alpha, residual), residual) + pull * (alpha - guess) ** 2
    return alpha, misfit - 2 * (front.log_share + back.log_share)
