"""The anthropomorphic walker (Kuo 2002; Brubaker, Fleet and Hertzmann 2010) and its periodic gaits.

Two straight legs on rolling feet carry a trunk. A spring pulls the legs together, and the trailing
foot pushes off just before the other strikes. Leg angles are from the vertical, positive with the
foot ahead of the hip. Units are metres and seconds for legs 1 m long, and masses sum to 1.

This is NumPy because the gaits are constants, solved once.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

LEG_LENGTH, LEG_CENTRE, FOOT_RADIUS, GRAVITY = 1.0, 0.645, 0.3, 9.8
TRUNK_MASS, TRUNK_INERTIA, LEG_MASS, LEG_INERTIA = 0.678, 0.167, 0.161, 0.017

SPEEDS = np.linspace(0.6, 2.0, 6)
STEP_LENGTHS = np.linspace(0.45, 0.95, 6)
SAMPLES_PER_STEP = 16

_HIP = LEG_LENGTH - FOOT_RADIUS  # above the centre of the foot's arc
_SWING_MOMENT = LEG_MASS * (LEG_LENGTH - LEG_CENTRE)
_SWING_INERTIA = LEG_INERTIA + _SWING_MOMENT * (LEG_LENGTH - LEG_CENTRE)
_STANCE_MOMENT = _HIP - _SWING_MOMENT
_STANCE_INERTIA = (
    TRUNK_INERTIA
    + LEG_INERTIA
    + FOOT_RADIUS**2
    + (1 - LEG_MASS) * _HIP**2
    + LEG_MASS * (LEG_CENTRE - FOOT_RADIUS) ** 2
)

Values = Float[np.ndarray, "*gaits"]
Pair = Float[np.ndarray, "2 *gaits"]  # the stance leg, then the swing leg
_SWING_TURN = 4.3  # radians of its own oscillation that the swing leg covers in a step


class Gait(NamedTuple):
    """A periodic gait."""

    half_angle: Values
    """Of each leg at heel strike (α)."""
    rates: Pair
    """Just after heel strike."""
    spring: Values
    """Stiffness between the legs (κ)."""
    impulse: Values
    """Of the push-off (ι)."""


def accelerations(angles: Pair, rates: Pair, spring: Values) -> Pair:
    """The equations of motion between heel strikes."""
    stance, swing = angles
    between = stance - swing
    on_stance = (
        -spring * between
        + _STANCE_MOMENT * np.sin(stance) * (GRAVITY + FOOT_RADIUS * rates[0] ** 2)
        + _SWING_MOMENT * rates[1] ** 2 * (_HIP * np.sin(between) - FOOT_RADIUS * np.sin(swing))
    )
    on_swing = spring * between - _SWING_MOMENT * (
        GRAVITY * np.sin(swing) + _HIP * rates[0] ** 2 * np.sin(between)
    )
    return _divide_by_mass(angles, on_stance, on_swing)


def heel_strike(half_angle: Values, rates: Pair, impulse: Values) -> Pair:
    """The rates after push-off and an inelastic impact, with the legs' roles exchanged.

    The legs and the trunk collide as three bodies. Brubaker's Eq. 21 and 22 keep the trunk's mass
    with the old stance leg, and so add energy.
    """
    arc, reach = FOOT_RADIUS * np.cos(half_angle), _HIP * np.cos(2 * half_angle)
    coupling = _SWING_INERTIA - _SWING_MOMENT * (arc + _HIP)
    carried = (
        FOOT_RADIUS**2
        + _HIP * (2 * arc + reach)
        - 2 * _SWING_MOMENT * (arc + reach)
        + TRUNK_INERTIA
    )
    push = impulse * (FOOT_RADIUS * np.sin(half_angle) + _HIP * np.sin(2 * half_angle))
    return _divide_by_mass(
        np.stack([half_angle, -half_angle]),
        carried * rates[0] + coupling * rates[1] - push,
        coupling * rates[0],
    )


def swing_through(
    gait: Gait, seconds: Values, samples: int
) -> Float[np.ndarray, "time 2 2 *gaits"]:
    """Angles and rates at `samples` + 1 even times from heel strike, by Runge-Kutta."""

    def slope(state: np.ndarray) -> np.ndarray:
        return np.stack([state[1], accelerations(state[0], state[1], gait.spring)])

    dt = seconds / samples
    states = [np.stack([np.stack([gait.half_angle, -gait.half_angle]), gait.rates])]
    for _ in range(samples):
        state = states[-1]
        first = slope(state)
        second = slope(state + dt / 2 * first)
        third = slope(state + dt / 2 * second)
        fourth = slope(state + dt * third)
        states.append(state + dt / 6 * (first + 2 * second + 2 * third + fourth))
    return np.stack(states)


def periodic_gait(speed: Values, step_length: Values) -> Gait:
    """The gait that repeats itself at this speed and step length, by Newton's method.

    There are several. This is the one that is symmetric in time, so that both legs are upright at
    mid-step and heel strike restores the rates that it meets.
    """
    half_angle, seconds = step_length / 2, step_length / speed
    for _ in range(4):
        covered = 2 * (FOOT_RADIUS * half_angle + _HIP * np.sin(half_angle))
        half_angle = half_angle + (step_length - covered) / 2

    def gait_of(unknowns: np.ndarray) -> Gait:
        return Gait(half_angle, unknowns[:2], unknowns[2], unknowns[3])

    def mismatch(unknowns: np.ndarray) -> np.ndarray:
        gait = gait_of(unknowns)
        mid_step = swing_through(gait, seconds / 2, SAMPLES_PER_STEP // 2)[-1, 0]
        restored = heel_strike(half_angle, gait.rates, gait.impulse)
        return np.concatenate([mid_step, restored - gait.rates])

    # The swing leg is nearly a pendulum that completes a little over half a cycle in a step.
    spring = (_SWING_INERTIA * (_SWING_TURN / seconds) ** 2 - _SWING_MOMENT * GRAVITY) / 2
    unknowns = np.stack([-1.2 * speed, -0.9 * speed, spring, speed * np.tan(half_angle)])
    nudges = 1e-6 * np.eye(4).reshape(4, 4, *[1] * np.ndim(speed))
    for _ in range(6):
        error = mismatch(unknowns)
        jacobian = np.stack([mismatch(unknowns + nudge) - error for nudge in nudges]) / 1e-6
        unknowns = unknowns - np.linalg.solve(jacobian.T, error.T[..., None])[..., 0].T
    return gait_of(unknowns)


@cache
def leg_angle_table() -> Float[np.ndarray, "speeds step_lengths phases"]:
    """One leg's angle through a stride, from its heel strike, for `SPEEDS` by `STEP_LENGTHS`."""
    speed, step_length = np.meshgrid(SPEEDS, STEP_LENGTHS, indexing="ij")
    gait = periodic_gait(speed, step_length)
    angles = swing_through(gait, step_length / speed, SAMPLES_PER_STEP)[:-1, 0]
    return np.moveaxis(np.concatenate([angles[:, 0], angles[:, 1]]), 0, -1).astype(np.float32)


def _divide_by_mass(angles: Pair, on_stance: Values, on_swing: Values) -> Pair:
    """Solve the 2x2 mass matrix."""
    stance, swing = angles
    own = _STANCE_INERTIA + 2 * FOOT_RADIUS * _STANCE_MOMENT * np.cos(stance)
    shared = -_SWING_MOMENT * (FOOT_RADIUS * np.cos(swing) + _HIP * np.cos(stance - swing))
    solution = [_SWING_INERTIA * on_stance - shared * on_swing, own * on_swing - shared * on_stance]
    return np.stack(solution) / (own * _SWING_INERTIA - shared**2)
