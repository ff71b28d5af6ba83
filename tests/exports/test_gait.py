import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from jaxpedseg import export, synthetic
from jaxpedseg.exports.gait import Gait
from jaxpedseg.exports.steps import steady_sides
from jaxpedseg.synthetic.motion import walk


def walked(waypoints, fps, seconds=6):
    """Times, exact flexion and gait phase, with no picture rendered."""
    scene = synthetic.Scene(fps=fps, frames=int(seconds * fps))
    stances = walk(synthetic.Walker(waypoints, phase=0.15), scene)
    angles = [stance.pose.angles for stance in stances]
    flexion = np.degrees([(a.hip + a.lean, a.knee) for a in angles])
    return np.arange(len(stances)) / fps, flexion, np.array([s.phase for s in stances])


def gait_of(time, flexion, confidence=1.0, frames=None):
    frames = np.arange(len(time)) if frames is None else frames
    return Gait.of(frames, time, flexion, 0 * time, confidence + 0 * time)


def true_strikes(time, phase):
    halves = np.arange(np.ceil(2 * phase[0]), 2 * phase[-1])
    return np.interp(halves / 2, phase, time), halves % 2


@pytest.fixture(scope="module")
def stroll():
    return walked(((0, 0, 0.9), (6, 1, 0.9)), 25)


@pytest.mark.parametrize("fps", [10, 25, 120])
@pytest.mark.parametrize("widths", [0.7, -1.4, 3.6], ids=["slow", "leftwards", "running"])
def test_every_strike_is_found_on_time_through_noise(fps, widths):
    time, flexion, phase = walked(((0, 0, 0.9), (6, widths, 0.9)), fps, seconds=4)
    gait = gait_of(time, flexion + np.random.default_rng(0).normal(0, 0.7, flexion.shape))
    times, sides = true_strikes(time, phase)
    nearest = [np.abs(times - strike.time).argmin() for strike in gait.strikes]
    assert set(range(1, len(times) - 1)) <= set(nearest)
    assert [strike.side for strike in gait.strikes] == sides[nearest].tolist()
    np.testing.assert_allclose([s.time for s in gait.strikes], times[nearest], atol=0.05)
    assert gait.cadence() == pytest.approx(60 / np.diff(times).mean(), rel=0.02)


def test_normal_gait_of_real_people_strikes_at_the_start_of_its_cycle(clips):
    table = np.genfromtxt(clips.parent / "gait/winter-normal.csv", delimiter=",", skip_header=6)
    left = np.tile(table[:50, 4:6], (4, 1))
    gait = gait_of(np.arange(200) * 1.14 / 50, np.stack([left, np.roll(left, 25, 0)], axis=-1))
    np.testing.assert_allclose([s.time for s in gait.strikes], np.arange(1, 8) * 0.57, atol=0.02)


def test_standing_has_no_strikes_and_does_not_slow_the_cadence():
    route = (0, 0, 0.9), (3, 0.6, 0.9), (6, 0.6, 0.9), (9, 1.2, 0.9)
    time, flexion, phase = walked(route, 25, seconds=9)
    gait = gait_of(time, flexion)
    assert not [strike for strike in gait.strikes if 3.5 < strike.time < 5.5]
    assert np.isnan(gait.cadences()[90:135]).all()
    assert gait.cadence() == pytest.approx(120 * (phase[50] - phase[25]), rel=0.02)


@given(changes=st.sets(st.integers(1, 149), max_size=6))
def test_legs_that_trade_names_are_put_back(stroll, changes):
    flexion = stroll[1]
    traded = np.cumsum(np.isin(np.arange(150), list(changes))) % 2 == 1
    mended = steady_sides(np.where(traded[:, None, None], flexion[..., ::-1], flexion))
    np.testing.assert_array_equal(mended, flexion[..., ::-1] if traded.mean() > 0.5 else flexion)


def test_no_step_is_timed_across_hidden_legs_or_missing_frames(stroll):
    time, flexion, _ = stroll
    whole, seen = gait_of(time, flexion), (time < 2) | (time > 2.9)
    hidden = gait_of(time, flexion, confidence=seen * 1.0)
    missing = gait_of(time[seen], flexion[seen], frames=np.flatnonzero(seen))
    for gait in (hidden, missing):
        assert not [strike for strike in gait.strikes if 2.05 < strike.time < 2.85]
        assert np.nanmin(gait.cadences()) > 0.97 * whole.cadence()


def test_the_files_hold_the_exact_gait(exact, street, tmp_path):
    assert export(exact, tmp_path / "gait", "angles")["people"] == 2
    rows = list(csv.DictReader((tmp_path / "gait/2.csv").read_text().splitlines()))
    knees = [[float(row[f"{side}_knee_flexion"]) for side in ("left", "right")] for row in rows]
    np.testing.assert_allclose(knees, np.degrees(street.knee_flexion[:, 1]), atol=0.06)
    times, sides = true_strikes(np.arange(36) / 12, street.phase[:, 1])
    strikes = [row for row in rows if row["heel_strike"]]
    assert [row["heel_strike"] == "right" for row in strikes] == sides[: len(strikes)].tolist()
    found = [float(row["heel_strike_time"]) for row in strikes]
    np.testing.assert_allclose(found, times[: max(len(found), len(times) - 1)], atol=0.04)
    summary = list(csv.DictReader((tmp_path / "gait/summary.csv").read_text().splitlines()))
    assert float(summary[1]["cadence"]) == pytest.approx(60 / np.diff(times).mean(), rel=0.02)
    assert Image.open(tmp_path / "gait/2.png").size == (1200, 600)


def test_one_frame_has_angles_and_no_cadence(save, make_frame, tmp_path):
    export(save([make_frame(1)]), tmp_path / "gait", "angles")
    assert (tmp_path / "gait/summary.csv").read_text().endswith("\n1,0.000,0.000,0,,,\n")
    assert "1,0.000000,20.0,-10.0,5.0,60.0,270.0," in (tmp_path / "gait/1.csv").read_text()
