"""Joint angles through a stride: the walker's legs, with knees, arms and running added."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.pose import walker
from jaxpedseg.pose.skeleton import LEG, Angles

TYPICAL_STEP = 0.39  # body heights
TYPICAL_CADENCE = 1.8  # steps a second
_METRES = walker.LEG_LENGTH / LEG  # the walker's height


@jax.jit
def gait_angles(
    phase: Scalar,
    step_length: Scalar = TYPICAL_STEP,
    cadence: Scalar = TYPICAL_CADENCE,
    running: Scalar = 0.0,
) -> Angles:
    """The angles at one moment of a steady gait.

    `phase` counts strides, of two steps each, from the left heel's strike. `step_length` is in body
    heights, and 0 stands still. `cadence` is in steps a second. `running` blends from 0 to 1.
    """
    phases = phase + jnp.array([0.0, 0.5])

    def bump(centre: Scalar, sharpness: Scalar) -> Float[Array, "2"]:
        return jnp.exp(sharpness * (jnp.cos(2 * jnp.pi * (phases - centre)) - 1))

    def blend(walk: Scalar, run: Scalar) -> Scalar:
        return walk + running * (run - walk)

    # The knee yields as the leg takes the weight, and folds to clear the ground in the swing.
    vigour = jnp.tanh(step_length / TYPICAL_STEP * 2.2)
    yielding = blend(0.3, 0.6) * bump(0.15, 4.0)
    folding = blend(1.08, 1.6) * bump(blend(0.725, 0.7), blend(2.5, 1.6))
    knee = 0.04 + vigour * (yielding + folding)
    swing = -jnp.cos(2 * jnp.pi * (phases - blend(0.0, -0.08))) * step_length / TYPICAL_STEP
    # Without the barrier, each angle that depends on these would compute them again.
    knee, leg = lax.optimization_barrier((knee, _walker_leg(phases, step_length, cadence)))
    return Angles(
        lean=jnp.asarray(blend(0.03, 0.14) * vigour),
        sway=jnp.zeros(()),
        nod=jnp.full((), 0.18),
        hip=0.85 * leg + blend(0.25, 0.36) * knee,
        knee=knee,
        leg_spread=jnp.full(2, -0.025) * vigour,
        shoulder=blend(-0.09, -0.3) + blend(0.2, 0.3) * swing,
        elbow=blend(0.48, 1.5) + 0.16 * swing,
        arm_spread=jnp.full(2, 0.14),
    )


def _walker_leg(
    phases: Float[Array, "2"], step_length: Scalar, cadence: Scalar
) -> Float[Array, "2"]:
    """Each leg's angle, from the table of periodic gaits. Steps shorter than any scale down."""
    table = np.pad(walker.leg_angle_table(), [(0, 0), (0, 0), (0, 1)], "wrap")
    step = step_length * _METRES

    def shares(value: Scalar, grid: np.ndarray) -> Array:
        """Of each of the grid's points in a linear interpolation."""
        gaps = (jnp.clip(value, grid[0], grid[-1]) - grid) / (grid[1] - grid[0])
        return jax.nn.relu(1 - jnp.abs(gaps))

    gaits = jnp.outer(shares(step * cadence, walker.SPEEDS), shares(step, walker.STEP_LENGTHS))
    angles = jnp.tensordot(gaits, table, 2, precision="highest")
    moments = shares(phases[:, None] % 1, np.linspace(0, 1, table.shape[-1]))
    legs = jnp.matmul(moments, angles, precision="highest")
    return legs * jnp.minimum(step / walker.STEP_LENGTHS[0], 1)
