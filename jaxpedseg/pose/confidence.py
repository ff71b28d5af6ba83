"""How far off each joint is likely to be."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxpedseg.image import sample_points
from jaxpedseg.parameters import Weight
from jaxpedseg.pose.dynamics import Stride
from jaxpedseg.pose.likelihoods import Observed
from jaxpedseg.pose.refine import Fit
from jaxpedseg.pose.skeleton import joints


class Uncertainty(NamedTuple):
    """What each source of uncertainty adds to a joint's expected error, in body heights."""

    least: Weight = 0.006  # body heights
    fit: Weight = 1.5  # per body height that the fit leaves open
    unsupported: Weight = 0.08  # where the image shows no person at the joint
    heading: Weight = 0.03  # when the particles face every way


def expected_errors(
    params: Uncertainty,
    observed: Observed,
    fit: Fit,
    strides: Stride,
    weights: Float[Array, " particles"],
) -> Float[Array, " joints"]:
    """Each joint's expected distance from the truth, in body heights."""
    support = sample_points(observed.evidence, observed.window.from_source(joints(fit.pose)))
    agreement = jnp.cos(strides.heading - fit.pose.heading) @ weights
    return (
        params.least
        + params.fit * fit.joint_spread
        + params.unsupported * (1 - support) / 2
        + params.heading * (1 - agreement)
    )
