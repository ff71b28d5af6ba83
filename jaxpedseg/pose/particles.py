"""Weights and resampling for a particle filter that can be differentiated."""

from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

Particles = TypeVar("Particles")
LogWeights = Float[Array, " particles"]


def reweigh(
    log_weights: LogWeights, log_likelihoods: LogWeights
) -> tuple[LogWeights, Float[Array, ""]]:
    """Bayes' rule (Li 2013, Eq. 4): the new weights, and the observation's log probability."""
    joint = log_weights + log_likelihoods
    evidence = jax.nn.logsumexp(joint)
    return joint - evidence, evidence


def resample(
    key: PRNGKeyArray, particles: Particles, log_weights: LogWeights
) -> tuple[Particles, LogWeights]:
    """Systematic resampling of a pytree whose leaves have one row per particle.

    The weights come back equal, but each keeps the gradient of its parent's (Ścibior and Wood
    2021). So the forward pass is the ordinary filter, and gradients estimate the true score.
    """
    count = len(log_weights)
    weights = jnp.exp(lax.stop_gradient(log_weights))
    totals = jnp.cumsum(weights)
    marks = (jnp.arange(count) + jax.random.uniform(key)) * (totals[-1] / count)
    parents = jnp.searchsorted(totals, marks, side="right", method="compare_all")
    # Rounding can put a mark past the last total, or let a total rise at a weight of zero.
    alive = lax.cummax(jnp.where(weights > 0, jnp.arange(count), jnp.argmax(weights > 0)))
    parents = alive[jnp.minimum(parents, count - 1)]
    inherited = log_weights[parents]
    return (
        jax.tree.map(lambda leaf: leaf[parents], particles),
        inherited - lax.stop_gradient(inherited) - jnp.log(count),
    )
