"""A person's first stride: the phase and heading of a usual walk that best fit the heatmaps."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxpedseg.arrays import Box, Scalar
from jaxpedseg.pose import heatmaps as heat
from jaxpedseg.pose.gait import TYPICAL_CADENCE, TYPICAL_STEP, gait_angles
from jaxpedseg.pose.settings import Params
from jaxpedseg.pose.skeleton import HEAD, SPINE, Pose, joints

_PHASES, _HEADINGS = np.mgrid[0 : 1 : 1 / 12, 0 : 2 * np.pi : np.pi / 4].reshape(2, -1)


def first_stride(params: Params, heatmaps: heat.Heatmaps, box: Box) -> tuple[Scalar, Scalar]:
    """The phase and the heading. The choice is hard, so no gradient passes."""

    def of_unit_height(phase: Scalar, heading: Scalar) -> jax.Array:
        angles = gait_angles(phase, TYPICAL_STEP, TYPICAL_CADENCE, 0.0)
        return joints(Pose(jnp.array([0, HEAD + SPINE]), 1.0, heading, angles, jnp.ones(4)))

    phases, headings = jnp.asarray(_PHASES, jnp.float32), jnp.asarray(_HEADINGS, jnp.float32)
    top = box[:2] - 0.5 + box[2] * jnp.array([0.5, 0])
    placed = top + box[3] * jax.vmap(of_unit_height)(phases, headings)
    best = heat.log_likelihoods(*lax.stop_gradient((params.heatmaps, heatmaps, placed)))[
        :, 0
    ].argmax()
    return phases[best], headings[best]
