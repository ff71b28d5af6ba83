import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

from jaxpedseg import pose

angles_at = jax.jit(pose.gait_angles)
through_stride = jax.jit(jax.vmap(pose.gait_angles, (0, None, None, None)))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@given(st.floats(-2, 2), st.floats(0, 0.8), st.floats(0.5, 3.5), st.floats(0, 1))
def test_half_a_stride_on_the_sides_have_traded_places(phase, step_length, cadence, running):
    now, later = (angles_at(phase + on, step_length, cadence, running) for on in (0.0, 0.5))
    np.testing.assert_allclose(np.hstack(now.sides_exchanged()), np.hstack(later), atol=1e-4)


def test_steps_of_no_length_stand_still():
    angles = through_stride(np.linspace(0, 1, 51), 0.0, 1.8, 0.0)
    assert np.ptp(np.column_stack(angles), axis=0).max() < 1e-6


def test_walking_follows_winters_normal_gait(clips):
    table = np.genfromtxt(clips.parent / "gait/winter-normal.csv", delimiter=",", skip_header=6)[
        :51
    ]
    angles = through_stride(table[:, 1] / 100, 0.42, 1.75, 0.0)
    assert rms(np.degrees(angles.hip[:, 0] + angles.lean) - table[:, 4]) < 5
    assert rms(np.degrees(angles.knee[:, 0]) - table[:, 5]) < 5


@pytest.mark.parametrize(
    ("trial", "gait"), [("01", (0.39, 1.8, 0)), ("02", (0.45, 2.0, 0)), ("03", (0.55, 2.6, 1))]
)
def test_walking_and_running_follow_motion_capture(clips, trial, gait):
    rows = [
        line.split() for line in (clips.parent / f"gait/02_{trial}.amc").read_text().splitlines()
    ]
    hip, knee = (
        np.array([float(row[1]) for row in rows if row[0] == bone]) for bone in ("lfemur", "ltibia")
    )
    first, second = find_peaks(knee, height=55, distance=50)[0][:2]
    phases = np.linspace(0, 1, 51)
    stride = first + phases * (second - first)
    hip, knee = (np.interp(stride, np.arange(len(knee)), angle) for angle in (-hip, knee))

    most_bent = phases[through_stride(phases, *map(float, gait)).knee[:, 0].argmax()]
    angles = through_stride(most_bent + phases, *map(float, gait))
    # The capture has its own zero for each joint.
    assert np.std(np.degrees(angles.hip[:, 0]) - hip) < 7
    assert np.std(np.degrees(angles.knee[:, 0]) - knee) < 9
