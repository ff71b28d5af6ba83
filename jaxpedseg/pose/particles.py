"""Weights and resampling for a particle filter that can be differentiated."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar

LogWeights = Float[Array, " particles"]


def reweigh(
    log_weights: LogWeights, log_likelihoods: LogWeights
) -> tuple[LogWeights, Float[Array, ""]]:
    """Bayes' rule (Li 2013, Eq. 4): the new weights, and the observation's log probability.

        p(Δₜ | I₁..ₜ) ∝ p(Iₜ | Δₜ) ∫ p(Δₜ | Δₜ₋₁) p(Δₜ₋₁ | I₁..ₜ₋₁) dΔₜ₋₁

    >>> log_weights, _ = reweigh(jnp.log(jnp.array([0.5, 0.5])), jnp.log(jnp.array([1.0, 3.0])))
    >>> print(jnp.exp(log_weights).round(2))
    [0.25 0.75]
    """
    joint = log_weights + log_likelihoods
    evidence = jax.nn.logsumexp(joint)
    return joint - evidence, evidence


def resample[Particles](
    draw: Scalar, particles: Particles, log_weights: LogWeights
) -> tuple[Particles, LogWeights]:
    """Systematic resampling of a pytree whose leaves have one row per particle.

    `draw` is uniform from 0 to 1. The weights come back equal, but each keeps the gradient of its
    parent's (Ścibior and Wood 2021). So the forward pass is the ordinary filter, and gradients
    estimate the true score.

    >>> log_weights = jnp.log(jnp.array([0.0, 0.75, 0.25, 0.0]))
    >>> resample(0.5, jnp.array([10, 20, 30, 40]), log_weights)[0].tolist()
    [20, 20, 20, 30]
    """
    count = len(log_weights)
    weights = jnp.exp(lax.stop_gradient(log_weights))
    starts = jnp.matmul(np.tri(count, k=-1), weights, precision="highest")
    positions = (np.arange(count) + draw) * ((starts[-1] + weights[-1]) / count)
    # The last that starts before each mark. However sums are rounded, it has some weight.
    passed = (starts <= positions[:, None]) & (weights > 0)
    parents = jnp.where(passed, np.arange(count), 0).max(1)
    inherited = log_weights[parents]
    return (
        jax.tree.map(lambda leaf: leaf[parents], particles),
        inherited - lax.stop_gradient(inherited) - jnp.log(count),
    )
