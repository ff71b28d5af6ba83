"""A Kalman filter on a body's centre and height, and their rates of change."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Point, Scalar
from jaxpedseg.parameters import Weight

_IDENTITY = np.eye(3, dtype=np.float32)


class Params(NamedTuple):
    """Spreads are standard deviations, and those of a drift are reached after one second."""

    speed_x: Weight = 0.8  # heights/s: spread of a new person's speed across the image
    speed_y: Weight = 0.25  # heights/s: up and down the image
    speed_height: Weight = 0.1  # heights/s: of their growth
    turn_x: Weight = 0.38  # heights/s: drift of `speed_x`
    turn_y: Weight = 0.11  # heights/s: drift of `speed_y`
    turn_height: Weight = 0.04  # heights/s: drift of `speed_height`
    sway: Weight = 0.03  # heights: drift of the body around its steady path
    birth: Weight = 0.08  # heights: spread of a new body
    growth: Weight = 0.4  # heights: further drift of a height that is not yet known
    shake: Weight = 3.0  # factor on every drift under a moving camera


class Gaussian(NamedTuple):
    """Over (x, y, height) in source pixels, followed by their rates per second."""

    mean: Float[Array, "*people 6"]
    covariance: Float[Array, "*people 6 6"]

    @property
    def body(self) -> Float[Array, "*people 3"]:
        return self.mean[..., :3]

    @property
    def spread(self) -> Float[Array, "*people 3 3"]:
        return self.covariance[..., :3, :3]


def start(params: Params, body: Float[Array, "3"]) -> Gaussian:
    """Someone just found, who may be going anywhere."""
    place = [params.birth, params.birth, 2 * params.birth]
    deviation = jnp.array([*place, params.speed_x, params.speed_y, params.speed_height]) * body[2]
    return Gaussian(jnp.concatenate([body, jnp.zeros(3)]), jnp.diag(deviation**2))


def predict(
    params: Params, prior: Gaussian, dt: Scalar, shift: Point, trust: Scalar, unknown: Scalar
) -> Gaussian:
    """Move on at constant speed, and with the scenery. `unknown` is 1 for an unsettled height."""
    transition = jnp.eye(6, k=3) * dt + np.eye(6, dtype=np.float32)
    sway = [params.sway, params.sway, params.sway + params.growth * unknown]
    drift = jnp.array([*sway, params.turn_x, params.turn_y, params.turn_height])
    drift *= prior.mean[2] * (trust + (1 - trust) * params.shake)
    covariance = prior.covariance + jnp.diag(drift**2 * dt)
    mean = transition @ prior.mean + jnp.pad(shift, (0, 4))
    # Extrapolation must not shrink anyone to nothing.
    mean = mean.at[2].max(jnp.maximum(prior.mean[2] / 2, 1.0))
    return Gaussian(mean, transition @ covariance @ transition.T)


def revise(
    prior: Gaussian, body: Float[Array, "3"], spread: Float[Array, "3 3"], agility: Scalar
) -> Gaussian:
    """Adopt a posterior over the body; the rates follow through their covariance with it.

    A large correction shows that the motion is not steady, so `agility` times its square is added
    to the covariance.
    """
    gain = prior.covariance[:, :3] @ inverse(prior.spread)[0]
    covariance = prior.covariance + gain @ (spread - prior.spread) @ gain.T
    correction = gain @ (body - prior.body)
    covariance += agility * jnp.outer(correction, correction)
    return Gaussian(prior.mean + correction, (covariance + covariance.T) / 2)


def observe(
    prior: Gaussian,
    values: Float[Array, "3"],
    deviation: Float[Array, "3"],
    weights: Float[np.ndarray, "3 3"] = _IDENTITY,
) -> Gaussian:
    """The Kalman update for measurements of `weights @ body` with independent errors."""
    cross = prior.covariance[:, :3] @ weights.T
    gain = cross @ inverse(weights @ cross[:3] + jnp.diag(deviation**2))[0]
    covariance = prior.covariance - gain @ cross.T
    mean = prior.mean + gain @ (values - weights @ prior.body)
    return Gaussian(mean, (covariance + covariance.T) / 2)


def mix(share: Scalar, first: Gaussian, second: Gaussian) -> Gaussian:
    """The Gaussian with the moments of a mixture that has this share of the first."""
    apart = first.mean - second.mean
    covariance = second.covariance + share * (first.covariance - second.covariance)
    covariance += share * (1 - share) * jnp.outer(apart, apart)
    return Gaussian(second.mean + share * apart, covariance)


def inverse(matrix: Float[Array, "3 3"]) -> tuple[Float[Array, "3 3"], Float[Array, ""]]:
    """The inverse of a symmetric matrix and its determinant, in closed form."""
    cofactors = jnp.cross(matrix[np.array([1, 2, 0])], matrix[np.array([2, 0, 1])])
    determinant = matrix[0] @ cofactors[0]
    return cofactors / determinant, determinant
