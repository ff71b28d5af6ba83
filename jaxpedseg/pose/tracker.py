"""One person's pose through time: particles follow the gait, and a fit finds the rest."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from jaxpedseg.arrays import Box, Point, Scalar
from jaxpedseg.pose import heatmaps, likelihoods, placement, sides, swarm
from jaxpedseg.pose.body import limbs
from jaxpedseg.pose.confidence import expected_errors
from jaxpedseg.pose.keypoints import misfits
from jaxpedseg.pose.likelihoods import LegColours, Observed
from jaxpedseg.pose.refine import Fit, refine
from jaxpedseg.pose.settings import Config, Params
from jaxpedseg.pose.skeleton import Pose, joints
from jaxpedseg.pose.travel import Travel


class State(NamedTuple):
    particles: swarm.Particles
    style: placement.Style
    box: Box
    travel: Travel
    colours: LegColours
    naming: sides.Naming


class Observation(NamedTuple):
    observed: Observed
    box: Box
    """It may hug only the part of the body that shows."""
    frame_size: Point
    ground_shift: Point
    """How far the scenery about the feet has moved in the image since the last frame."""
    dt: Scalar


class Output(NamedTuple):
    pose: Pose
    joints: Float[Array, "joints 2"]
    """Those of the pose, each moved to where the heatmaps show it."""
    phase: Float[Array, ""]
    """Strides since a strike of the left heel."""
    errors: Float[Array, " joints"]
    """Each joint's expected error, in body heights."""
    naming: sides.Naming
    """As it stood before this frame."""
    sides_evidence: Float[Array, ""]
    """This frame's log odds that left and right have their true names."""


def init(
    config: Config, params: Params, key: PRNGKeyArray, box: Box, phase: Scalar, heading: Scalar
) -> State:
    """The state before the frame in which a template in `box` had this gait phase and heading."""
    return State(
        particles=swarm.init(config, params, key, phase, heading),
        style=placement.plain_style(),
        box=box,
        travel=Travel.unknown(),
        colours=LegColours.unseen(),
        naming=sides.Naming(jnp.zeros(()), jnp.array(False)),
    )


def step(
    config: Config, params: Params, state: State, key: PRNGKeyArray, observation: Observation
) -> tuple[State, Output]:
    """Follow the person into the next frame."""
    observed, box, frame_size, ground_shift, dt = observation
    dt = jnp.where(state.colours.seen, dt, 1e-4)  # no time has passed since the template
    least_height = state.box[3] * jnp.exp(-params.placement.shrinking * dt)
    box = placement.whole_body(box, frame_size, least_height)
    travel = state.travel.moved(params.travel, state.box, box, frame_size, ground_shift, dt)
    velocity = travel.velocity()

    expected = placement.placed(params.placement, state.style, observed, box, params.travel.tilt)
    particles = swarm.predicted(params, state.particles, key, velocity, dt)
    travelled = likelihoods.travel(
        params.likelihoods, particles.strides, velocity, dt * travel.known()
    )
    particles = swarm.corrected(
        config, params, particles, observed, expected, state.colours, travelled
    )

    mean = particles.mean
    observed, given = _keypoints_to_suit(params, observed, placement.styled(expected, mean))
    prior = placement.continued(
        params.placement, state.style, expected, state.particles.mean, mean, dt
    )
    fit = _fit(config, params, observed, prior)
    points, heard = joints(fit.pose), jnp.zeros(2)
    if observed.heatmaps is not None:
        as_named, *others = heatmaps.log_likelihoods(params.heatmaps, observed.heatmaps, points)
        heard = as_named - jnp.stack(others)
        points = heatmaps.drawn(
            params.heatmaps, observed.heatmaps, points, heard[0] < 0, fit.pose.height
        )
    for_limbs, for_sides = sides.evidence(params.sides, heard, fit.near_foot, dt)
    errors = expected_errors(
        params.uncertainty, observed, fit, particles.strides, jnp.exp(particles.log_weights)
    )

    style = placement.adapted(params.placement, state.style, fit.pose, mean, box, dt)
    colours = state.colours._replace(seen=jnp.array(True))
    if config.leg_likelihoods:
        legs = likelihoods.leg_points(limbs(fit.pose))
        colours = state.colours.updated(likelihoods.leg_histogram(observed, legs))
    naming = sides.reconsidered(params.sides, state.naming, for_limbs, given)
    turn = sides.heading_of_travel(params.sides, mean, velocity) - mean.heading
    particles, style = jax.tree.map(
        lambda kept, other: jnp.where(naming.exchanged == state.naming.exchanged, kept, other),
        (particles, style),
        (swarm.half_a_stride_on(particles, turn), style.legs_exchanged()),
    )
    output = Output(fit.pose, points, mean.phase, errors, state.naming, for_sides)
    return State(particles, style, box, travel, colours, naming), output


def _keypoints_to_suit(params: Params, observed: Observed, pose: Pose) -> tuple[Observed, Scalar]:
    """Given joints, named as the pose names its limbs, and the log odds that it is right."""
    if observed.keypoints is None:
        return observed, 0.0
    as_named, exchanged = misfits(observed.keypoints, pose, params.likelihoods.keypoint_spread)
    keypoints = jax.tree.map(
        partial(jnp.where, as_named <= exchanged),
        observed.keypoints,
        observed.keypoints.limbs_exchanged(),
    )
    return observed._replace(keypoints=keypoints), exchanged - as_named


def _fit(config: Config, params: Params, observed: Observed, prior: Pose) -> Fit:
    """To the outline, the heatmaps and any given joints."""
    targets = []
    if observed.keypoints is not None:
        precision = observed.keypoints.known / (params.prior_sigma.keypoint * prior.height) ** 2
        targets.append((observed.keypoints.points, precision))
    if observed.heatmaps is not None:
        posed = joints(prior)
        named, other, _ = heatmaps.log_likelihoods(params.heatmaps, observed.heatmaps, posed)
        targets.append(
            heatmaps.targets(params.heatmaps, observed.heatmaps, posed, other > named, prior.height)
        )
    return refine(params.prior_sigma, observed, prior, config.refinement_steps, targets)
