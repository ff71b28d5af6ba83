"""Joint angles through a stride: the walker's legs, with knees, feet, arms and running added."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Scalar, barrier
from jaxpedseg.pose import walker
from jaxpedseg.pose.skeleton import LEG, Angles

TYPICAL_STEP = 0.39  # body heights
TYPICAL_CADENCE = 1.8  # steps a second
_METRES = walker.LEG_LENGTH / LEG  # the walker's height
_VIGOUR = 2.2  # how soon, as steps lengthen, the knees and the trunk move in full


class _Gait(NamedTuple):
    """Angles are in radians, and phases in strides. A sharpness is that of a von Mises bump."""

    knee_at_rest: Scalar = 0.04
    knee_yield: Scalar = 0.3
    yield_phase: Scalar = 0.15
    yield_sharpness: Scalar = 4.0
    knee_fold: Scalar = 1.08
    fold_phase: Scalar = 0.725
    fold_sharpness: Scalar = 2.5
    ankle_bend: Scalar = 0.17
    bend_phase: Scalar = 0.42
    bend_sharpness: Scalar = 2.5
    ankle_push: Scalar = 0.35
    push_phase: Scalar = 0.65
    push_sharpness: Scalar = 5.0
    hip_by_leg: Scalar = 0.85
    hip_by_knee: Scalar = 0.25
    leg_spread: Scalar = -0.025
    lean: Scalar = 0.03
    nod: Scalar = 0.18
    arm_phase: Scalar = 0.0
    shoulder: Scalar = -0.09
    shoulder_swing: Scalar = 0.2
    elbow: Scalar = 0.48
    elbow_swing: Scalar = 0.16
    arm_spread: Scalar = 0.14


_WALK = _Gait()
_RUN = _Gait(
    knee_yield=0.6,
    knee_fold=1.6,
    fold_phase=0.7,
    fold_sharpness=1.6,
    ankle_bend=0.38,
    bend_phase=0.2,
    ankle_push=0.4,
    push_phase=0.5,
    push_sharpness=2.0,
    hip_by_knee=0.36,
    lean=0.14,
    arm_phase=-0.08,
    shoulder=-0.3,
    shoulder_swing=0.3,
    elbow=1.5,
)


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

    >>> left, right = gait_angles(0.0).hip
    >>> bool(left > 0 > right)
    True
    """
    phases = phase + jnp.array([0.0, 0.5])

    def bump(centre: Scalar, sharpness: Scalar) -> Float[Array, "2"]:
        return jnp.exp(sharpness * (jnp.cos(2 * jnp.pi * (phases - centre)) - 1))

    gait = _Gait(
        *(a if a == b else a + running * (b - a) for a, b in zip(_WALK, _RUN, strict=True))
    )
    # The knee yields as the leg takes the weight, and folds to clear the ground in the swing.
    vigour = jnp.tanh(step_length / TYPICAL_STEP * _VIGOUR)
    yielding = gait.knee_yield * bump(gait.yield_phase, gait.yield_sharpness)
    folding = gait.knee_fold * bump(gait.fold_phase, gait.fold_sharpness)
    knee = gait.knee_at_rest + vigour * (yielding + folding)
    # The shin rolls over the planted foot, which then pushes off.
    bending = gait.ankle_bend * bump(gait.bend_phase, gait.bend_sharpness)
    ankle = vigour * (bending - gait.ankle_push * bump(gait.push_phase, gait.push_sharpness))
    swing = -jnp.cos(2 * jnp.pi * (phases - gait.arm_phase)) * step_length / TYPICAL_STEP
    # Without the barrier, each angle that depends on these would compute them again.
    knee, ankle, leg = barrier((knee, ankle, _walker_leg(phases, step_length, cadence)))
    return Angles(
        lean=jnp.asarray(gait.lean * vigour),
        sway=jnp.zeros(()),
        nod=jnp.full((), gait.nod),
        hip=gait.hip_by_leg * leg + gait.hip_by_knee * knee,
        knee=knee,
        leg_spread=jnp.full(2, gait.leg_spread) * vigour,
        shoulder=gait.shoulder + gait.shoulder_swing * swing,
        elbow=gait.elbow + gait.elbow_swing * swing,
        arm_spread=jnp.full(2, gait.arm_spread),
        ankle=ankle,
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
