"""How far off each joint is likely to be."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.image import sample_points
from jaxpedseg.pose.dynamics import Stride
from jaxpedseg.pose.likelihoods import Sight
from jaxpedseg.pose.refine import Fit
from jaxpedseg.pose.skeleton import joints


class Doubt(NamedTuple):
    """What each kind of doubt adds to a joint's expected error, in body heights."""

    least: Scalar = 0.006
    fit: Scalar = 1.5  # per body height that the fit leaves open
    unsupported: Scalar = 0.08  # where the image shows no person at the joint
    heading: Scalar = 0.03  # when the particles face every way


def expected_errors(
    params: Doubt, sight: Sight, fit: Fit, strides: Stride, weights: Float[Array, " particles"]
) -> Float[Array, " joints"]:
    """Each joint's expected distance from the truth, in body heights."""
    support = sample_points(sight.evidence, sight.window.from_source(joints(fit.pose)))
    agreement = jnp.cos(strides.heading - fit.pose.heading) @ weights
    return (
        params.least
        + params.fit * fit.joint_spread
        + params.unsupported * (1 - support) / 2
        + params.heading * (1 - agreement)
    )
