"""Gauss-Newton steps through the soft body, from the gait's pose to this person's own."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.joints import JOINTS, pair
from jaxpedseg.parameters import Fixed, Positive, Weight
from jaxpedseg.pose.body import coverage, limbs_about
from jaxpedseg.pose.likelihoods import Observed
from jaxpedseg.pose.nearest import Ends, nearest_limb, sums_by_limb
from jaxpedseg.pose.skeleton import Angles, Pose, landmarks

_contract = partial(jnp.einsum, precision="highest")
Targets = tuple[Float[Array, "joints 2"], Float[Array, " joints"]]
"""A place for each joint, and its precision in 1 / pixels²."""
_KNEE, _ELBOW, _LEAST_LEG_SPREAD, _LEAST_ARM_SPREAD = (-0.05, 2.6), (0.0, 2.6), -0.2, -0.1  # rad
_ANKLE = (-1.0, 0.8)  # radians
_GIRTH = (0.7, 1.6)
# Shares of the way to the other naming: that the last unknown spans, and at which the two are even.
# That is under half, since the other joints make up for much of a wrong naming.
_PROBE, _UNDECIDED = 0.3, 0.18
_LEFTWARDS = np.zeros(len(JOINTS), np.float32)  # body heights
_LEFTWARDS[[pair(part) for part in ("knee", "ankle", "heel", "toe")]] = 0.05, -0.05


class PriorSigma(NamedTuple):
    """How far the fit may stray from the prediction, as standard deviations."""

    pelvis: Weight = 0.018  # body heights
    height: Weight = 0.008  # body heights
    trunk: Weight = 0.017  # radians
    hip: Weight = 0.16  # radians
    knee: Weight = 0.28  # radians
    leg_spread: Weight = 0.02  # radians
    shoulder: Weight = 0.145  # radians
    elbow: Weight = 0.27  # radians
    arm_spread: Weight = 0.041  # radians
    ankle: Weight = 0.12  # radians
    girth: Weight = 0.04  # share of an average adult's
    stiffness: Weight = 1310.0  # the image's weight, per squared body height of evidence
    draw: Weight = 75.0  # of person pixels that the body misses, per squared body height away
    reach: Positive = 0.27  # body heights, beyond which they draw less and less
    tails: Weight = 0.1  # of this prior: how much of a deviation, squared, widens it
    keypoint: Fixed[Positive] = 0.008  # body heights: the error of a given joint
    first_softness: Positive = 0.04  # body heights: the outline's softness in the first step
    last_softness: Positive = 0.021  # body heights: and in the last


class Fit(NamedTuple):
    pose: Pose
    joint_spread: Float[Array, " joints"]
    """What the image leaves open: each joint's standard deviation, in body heights."""
    near_foot: Float[Array, ""]
    """The log odds of the naming, from how much lower in the image the near foot is."""


def refine(
    params: PriorSigma, observed: Observed, prior: Pose, steps: int, targets: Sequence[Targets] = ()
) -> Fit:
    """The pose near `prior` whose outline best fits the evidence, and joints the `targets`."""
    if steps == 0:
        return Fit(prior, jnp.full(len(JOINTS), params.pelvis), jnp.zeros(()))
    centre, unravel = ravel_pytree(prior)
    spread, _ = ravel_pytree(_spread(params, prior))
    x, y, evidence = observed.chequered()
    weight = 2 * params.stiffness * observed.window.step.prod() / prior.height**2
    identity = jnp.eye(len(centre) + 1)
    # One more unknown moves each leg towards the other's depth, and so up or down in the image.
    lower = 2 * _PROBE * _LEFTWARDS * prior.tilt * prior.height * jnp.cos(prior.heading)

    def moved(offset: Array) -> Pose:
        """A foot keeps its pitch when the leg bends, as one on the ground does."""
        pose = unravel(centre + spread * offset[:-1])
        now, then = pose.angles, prior.angles
        ankle = now.ankle + (now.knee - then.knee) - (now.hip - then.hip)
        return pose._replace(angles=now._replace(ankle=ankle))

    def geometry(offset: Array) -> tuple[tuple[Ends, Array], tuple[Ends, Array]]:
        pose = moved(offset)
        points = landmarks(pose) + offset[-1] * lower[:, None] * np.array([0, 1, 0])
        start, end, radii = limbs_about(points, pose)
        both = jnp.hstack([start[:, :2], end[:, :2], radii]).T, points[:, :2]
        return both, both

    def improve(offset: Array, softness: Array) -> tuple[Array, tuple[Array, Array]]:
        (by_offset, moves), (ends, posed) = jax.jacfwd(geometry, has_aux=True)(offset)
        nearest, distance, by_ends = nearest_limb(ends, x, y)
        pull, curvature = _energy(params, distance, evidence, softness, prior.height)
        # A pixel moves only its nearest limb, so pixels are summed by limb before the chain rule.
        sums = weight * sums_by_limb(nearest, jnp.vstack([by_ends * curvature, pull]), by_ends)
        sums = _contract("lef,flo->elo", sums, by_offset)
        information = _contract("elo,elp->op", sums[:-1], by_offset)
        gradient = sums[-1].sum(0)
        for points, precision in targets:
            firmly = moves * precision[:, None, None]
            information += _contract("jxo,jxp->op", firmly, moves)
            gradient += _contract("jxo,jx->o", firmly, posed - points)
        # The gait is the prior only while it explains the image.
        firmness = 1 / (1 + params.tails * offset.at[-1].set(0) ** 2)
        covariance = _inverse(information + firmness * identity)
        better = offset - covariance @ (gradient + firmness * offset)
        return better, (((moves @ covariance) * moves).sum((1, 2)), covariance[-1, -1])

    schedule = jnp.linspace(params.last_softness, params.first_softness, steps)[::-1] * prior.height
    offset, history = lax.scan(improve, jnp.zeros(len(identity)), schedule)
    variances, doubt = (values[-1] for values in history)
    precision, pulled = (1 / doubt - 1) / _PROBE**2, offset[-1] / (doubt * _PROBE)
    near_foot = _UNDECIDED * precision - pulled
    pose = _within_limits(moved(offset))
    return Fit(pose, jnp.sqrt(variances + 1e-8) / prior.height, near_foot)


def _energy(
    params: PriorSigma, distance: Array, evidence: Array, softness: Scalar, height: Scalar
) -> tuple[Array, Array]:
    """The energy's first two derivatives by each pixel's distance from the body."""
    covered, slope = jax.jvp(lambda d: coverage(d, softness), [distance], [jnp.ones_like(distance)])
    # Least squares between the coverage and the evidence's sign, weighted by its strength.
    strength = jnp.abs(evidence)
    pull = slope * (strength * (covered - 0.5) - evidence / 2)
    # The outline feels only what is near, so parts that it misses also draw the nearest limb.
    missed = jax.nn.relu(evidence) * (distance > 0)
    draw = params.draw * missed / (height + distance**2 / (params.reach**2 * height)) ** 2
    return pull + draw * distance, strength * slope**2 + draw


def _inverse(matrix: Float[Array, "size size"]) -> Float[Array, "size size"]:
    """Of a positive definite matrix, by sweeps. At this size LAPACK is slower, and slow to load."""
    index = jnp.arange(len(matrix))

    def sweep(matrix: Array, pivot: Array) -> tuple[Array, None]:
        chosen = index == pivot
        row = jnp.where(chosen, -1, matrix[pivot])
        rest = jnp.where(chosen | chosen[:, None], 0, matrix)
        return rest - jnp.outer(row, row / matrix[pivot, pivot]), None

    return -lax.scan(sweep, matrix, index)[0]


def _spread(params: PriorSigma, prior: Pose) -> Pose:
    trunk = jnp.asarray(params.trunk)
    pairs = (jnp.full(2, getattr(params, name)) for name in Angles._fields[3:])
    return Pose(
        pelvis=jnp.full(2, params.pelvis * prior.height),
        height=params.height * prior.height,
        heading=0.0,
        angles=Angles(trunk, trunk / 2, 2 * trunk, *pairs),
        girth=jnp.full(4, params.girth),
        tilt=0.0,
    )


def _within_limits(pose: Pose) -> Pose:
    angles = pose.angles._replace(
        knee=jnp.clip(pose.angles.knee, *_KNEE),
        ankle=jnp.clip(pose.angles.ankle, *_ANKLE),
        elbow=jnp.clip(pose.angles.elbow, *_ELBOW),
        leg_spread=jnp.maximum(pose.angles.leg_spread, _LEAST_LEG_SPREAD),
        arm_spread=jnp.maximum(pose.angles.arm_spread, _LEAST_ARM_SPREAD),
    )
    return pose._replace(angles=angles, girth=jnp.clip(pose.girth, *_GIRTH))
