"""The particle filter over gaits (Li 2013, Sec. 5): resample, predict, weigh, average."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from jaxpedseg.arrays import Point, Scalar
from jaxpedseg.pose import dynamics, heatmaps, likelihoods
from jaxpedseg.pose.body import limbs
from jaxpedseg.pose.dynamics import Stride
from jaxpedseg.pose.likelihoods import LegColours, Sight
from jaxpedseg.pose.marks import misfits
from jaxpedseg.pose.particles import LogWeights, resample, reweigh
from jaxpedseg.pose.placement import styled
from jaxpedseg.pose.settings import Config, Params
from jaxpedseg.pose.skeleton import Pose, joints


class Swarm(NamedTuple):
    strides: Stride
    log_weights: LogWeights
    legs: Float[Array, "particles points 2"]
    """Each particle's `leg_points`, for the next frame's motion likelihood."""
    mean: Stride


def init(
    config: Config, params: Params, key: PRNGKeyArray, phase: Scalar, heading: Scalar
) -> Swarm:
    """Particles about a first guess."""
    count = config.particles
    strides = dynamics.scatter(params.dynamics, key, count, phase, heading)
    log_weights = jnp.full(count, -jnp.log(count))
    legs = jnp.zeros((count, likelihoods.LEG_POINTS, 2))
    return Swarm(strides, log_weights, legs, dynamics.mean_stride(strides, jnp.exp(log_weights)))


def predicted(
    params: Params, swarm: Swarm, key: PRNGKeyArray, velocity: Point, dt: Scalar
) -> Swarm:
    """The particles `dt` seconds on, before that frame is seen."""
    # In one call, since each takes ten loops to compile.
    draws = jax.random.uniform(key, (dynamics.NOISES + 2, len(swarm.log_weights)))
    draws = jax.lax.optimization_barrier(draws)
    (rows, legs), log_weights = resample(
        draws[0, 0], (jnp.stack(swarm.strides, 1), swarm.legs), swarm.log_weights
    )
    strides = dynamics.advance(params.dynamics, draws[1:], Stride(*rows.T), velocity, dt)
    strides = dynamics.fold(strides, swarm.mean.phase + swarm.mean.cadence / 2 * dt)
    return Swarm(strides, log_weights, legs, swarm.mean)


def corrected(
    config: Config,
    params: Params,
    swarm: Swarm,
    sight: Sight,
    expected: Pose,
    colours: LegColours,
    travelled: LogWeights,
) -> Swarm:
    """Weigh each particle by Eq. 6, as a pose that differs from `expected` by its gait.

    `travelled` is each one's log likelihood of the person's velocity.
    """
    terms, coarse = params.likelihoods, sight.halved()

    def judge(stride: Stride, legs_before: Array) -> tuple[Array, Array]:
        body = limbs(styled(expected, stride))
        legs = likelihoods.leg_points(body)
        colour = likelihoods.colour(terms, likelihoods.leg_histogram(sight, legs), colours)
        motion = likelihoods.motion(terms, sight, legs_before, legs, expected.height)
        silhouette = likelihoods.silhouette(terms, coarse, body, expected.height)
        # The first two compare with an earlier frame.
        return jnp.stack([colour * colours.seen, motion * colours.seen, silhouette]), legs

    scores, legs = jax.vmap(judge)(swarm.strides, swarm.legs)
    weights = jnp.stack([terms.colour_weight, terms.motion_weight, terms.silhouette_weight])
    if config.fusion == "product":
        fused = scores @ weights
    else:
        fused = jnp.log(jnp.exp(scores - scores.max(0)) @ weights + 1e-30)
    if sight.heatmaps is not None:
        posed = jax.vmap(lambda stride: joints(styled(expected, stride)))(swarm.strides)
        fused += heatmaps.log_likelihoods(params.heat, sight.heatmaps, posed).max(1)
    if (marks := sight.marks) is not None:
        # Which leg is which is no business of the particles'.
        fused -= jax.vmap(
            lambda stride: misfits(marks, styled(expected, stride), terms.mark_spread).min()
        )(swarm.strides)
    log_weights, _ = reweigh(swarm.log_weights, fused + travelled)
    return Swarm(
        swarm.strides, log_weights, legs, dynamics.mean_stride(swarm.strides, jnp.exp(log_weights))
    )


def half_a_stride_on(swarm: Swarm, turn: Scalar) -> Swarm:
    """The same particles with left and right exchanged, and turned by `turn` radians."""
    strides, mean = (
        stride._replace(phase=stride.phase + 0.5, heading=stride.heading + turn)
        for stride in (swarm.strides, swarm.mean)
    )
    return Swarm(strides, swarm.log_weights, likelihoods.other_legs(swarm.legs), mean)
