"""The particle filter over gaits (Li 2013, Sec. 5): resample, predict, weigh, average."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from jaxpedseg.arrays import Point, Scalar, barrier
from jaxpedseg.pose import dynamics, heatmaps, likelihoods
from jaxpedseg.pose.body import limbs
from jaxpedseg.pose.dynamics import Stride
from jaxpedseg.pose.keypoints import misfits
from jaxpedseg.pose.likelihoods import LegColours, Observed
from jaxpedseg.pose.particles import LogWeights, resample, reweigh
from jaxpedseg.pose.placement import styled
from jaxpedseg.pose.settings import Config, Params
from jaxpedseg.pose.skeleton import Pose, joints


class Particles(NamedTuple):
    strides: Stride
    log_weights: LogWeights
    legs: Float[Array, "particles points 2"] | None
    """Each particle's `leg_points`, for the next frame's motion likelihood."""
    mean: Stride


def init(
    config: Config, params: Params, key: PRNGKeyArray, phase: Scalar, heading: Scalar
) -> Particles:
    """Particles about a first guess."""
    count = config.particles
    strides = dynamics.scatter(params.dynamics, key, count, phase, heading)
    log_weights = jnp.full(count, -jnp.log(count))
    legs = jnp.zeros((count, likelihoods.LEG_POINTS, 2)) if config.leg_likelihoods else None
    return Particles(
        strides, log_weights, legs, dynamics.mean_stride(strides, jnp.exp(log_weights))
    )


def predicted(
    params: Params, particles: Particles, key: PRNGKeyArray, velocity: Point, dt: Scalar
) -> Particles:
    """The particles `dt` seconds on, before that frame is seen."""
    # In one call, since each takes ten loops to compile.
    draws = jax.random.uniform(key, (dynamics.NOISES + 2, len(particles.log_weights)))
    draws = barrier(draws)
    (rows, legs), log_weights = resample(
        draws[0, 0], (jnp.stack(particles.strides, 1), particles.legs), particles.log_weights
    )
    strides = dynamics.advance(params.dynamics, draws[1:], Stride(*rows.T), velocity, dt)
    strides = dynamics.fold(strides, particles.mean.phase + particles.mean.cadence / 2 * dt)
    return Particles(strides, log_weights, legs, particles.mean)


def corrected(
    config: Config,
    params: Params,
    particles: Particles,
    observed: Observed,
    expected: Pose,
    colours: LegColours,
    travelled: LogWeights,
) -> Particles:
    """Weigh each particle by Eq. 6, as a pose that differs from `expected` by its gait.

    `travelled` is each one's log likelihood of the person's velocity.
    """
    terms, coarse = params.likelihoods, observed.halved()

    def judge(stride: Stride, legs_before: Array | None) -> tuple[Array, Array | None]:
        body = limbs(styled(expected, stride))
        silhouette = likelihoods.silhouette(terms, coarse, body, expected.height)
        if legs_before is None:
            return silhouette[None], None
        legs = likelihoods.leg_points(body)
        colour = likelihoods.colour(terms, likelihoods.leg_histogram(observed, legs), colours)
        motion = likelihoods.motion(terms, observed, legs_before, legs, expected.height)
        # The last two compare with an earlier frame.
        return jnp.stack([silhouette, colour * colours.seen, motion * colours.seen]), legs

    scores, legs = jax.vmap(judge)(particles.strides, particles.legs)
    weights = jnp.stack([terms.silhouette_weight, terms.colour_weight, terms.motion_weight])
    weights = weights[: scores.shape[1]]
    if config.fusion == "product":
        fused = scores @ weights
    else:
        fused = jnp.log(jnp.exp(scores - scores.max(0)) @ weights + 1e-30)
    if observed.heatmaps is not None:
        posed = jax.vmap(lambda stride: joints(styled(expected, stride)))(particles.strides)
        fused += heatmaps.log_likelihoods(params.heatmaps, observed.heatmaps, posed)[:, :2].max(1)
    if (keypoints := observed.keypoints) is not None:
        # Which leg is which is no business of the particles'.
        fused -= jax.vmap(
            lambda stride: misfits(keypoints, styled(expected, stride), terms.keypoint_spread).min()
        )(particles.strides)
    log_weights, _ = reweigh(particles.log_weights, fused + travelled)
    return Particles(
        particles.strides,
        log_weights,
        legs,
        dynamics.mean_stride(particles.strides, jnp.exp(log_weights)),
    )


def half_a_stride_on(particles: Particles, turn: Scalar) -> Particles:
    """The same particles with left and right exchanged, and turned by `turn` radians."""
    strides, mean = (
        stride._replace(phase=stride.phase + 0.5, heading=stride.heading + turn)
        for stride in (particles.strides, particles.mean)
    )
    legs = jax.tree.map(likelihoods.other_legs, particles.legs)
    return Particles(strides, particles.log_weights, legs, mean)
