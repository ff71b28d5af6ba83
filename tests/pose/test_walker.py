import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from jaxpedseg.pose import walker
from jaxpedseg.pose.walker import FOOT_RADIUS, LEG_CENTRE, LEG_LENGTH


def energy(angles, rates, spring=0.0):
    """Of the three rigid bodies, from their geometry alone."""

    def centres(stance, swing):
        def up_the_leg(length):
            reach = length - FOOT_RADIUS
            return np.array(
                [-FOOT_RADIUS * stance - reach * np.sin(stance), reach * np.cos(stance)]
            )

        hip = up_the_leg(LEG_LENGTH)
        hanging = (LEG_LENGTH - LEG_CENTRE) * np.array([np.sin(swing), -np.cos(swing)])
        return np.array([hip, up_the_leg(LEG_CENTRE), hip + hanging])

    masses = np.array([walker.TRUNK_MASS, walker.LEG_MASS, walker.LEG_MASS])
    velocities = centres(*(angles + 1e-20j * rates)).imag / 1e-20
    inertias = np.array([walker.TRUNK_INERTIA + walker.LEG_INERTIA, walker.LEG_INERTIA])
    moving = masses @ (velocities**2).sum(1) + inertias @ rates**2
    stored = spring * (angles[0] - angles[1]) ** 2
    return (moving + stored) / 2 + walker.GRAVITY * masses @ centres(*angles)[:, 1]


@given(st.floats(0.1, 0.5), st.floats(-2, -0.5), st.floats(-2, 0), st.floats(0, 2))
def test_energy_is_conserved_between_heel_strikes(half_angle, stance_rate, swing_rate, spring):
    gait = walker.Gait(np.float64(half_angle), np.array([stance_rate, swing_rate]), spring, 0.0)
    energies = [energy(*state, spring) for state in walker.swing_through(gait, 0.4, 40)]
    np.testing.assert_allclose(energies, energies[0], rtol=1e-5)


@given(st.floats(0, 0.5), st.floats(-2, 0), st.floats(-2, 0))
def test_an_impact_without_push_off_adds_no_energy(half_angle, stance_rate, swing_rate):
    before, legs = np.array([stance_rate, swing_rate]), np.array([half_angle, -half_angle])
    after = walker.heel_strike(np.float64(half_angle), before, 0.0)
    assert energy(legs, after) <= energy(-legs, before) + 1e-9


def test_an_impact_with_the_legs_together_changes_nothing():
    np.testing.assert_allclose(walker.heel_strike(np.zeros(()), -np.ones(2), 0.0), -1)


@pytest.mark.parametrize("speed", walker.SPEEDS[[0, 2, -1]])
@pytest.mark.parametrize("step_length", walker.STEP_LENGTHS[[0, 3, -1]])
def test_each_gait_repeats_under_another_integrator(speed, step_length):
    gait = walker.periodic_gait(speed, step_length)
    start = np.array([gait.half_angle, -gait.half_angle, *gait.rates])

    def slope(_, state):
        return [*state[2:], *walker.accelerations(state[:2], state[2:], gait.spring)]

    end = solve_ivp(slope, (0, step_length / speed), start, rtol=1e-9, atol=1e-9).y[:, -1]
    np.testing.assert_allclose(end[:2], -start[:2], atol=2e-3)
    again = walker.heel_strike(gait.half_angle, end[2:], gait.impulse)
    np.testing.assert_allclose(again, gait.rates, atol=1e-2)


def test_a_usual_walk_needs_about_the_spring_that_brubaker_expects():
    gait = walker.periodic_gait(np.float64(1.3), np.float64(0.7))
    assert gait.spring == pytest.approx(0.7, abs=0.15)
    assert 0 < gait.impulse < 1
