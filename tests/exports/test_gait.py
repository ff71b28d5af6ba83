"""The gait report, from the exact joints of synthetic walkers and from Winter's table."""

import csv
import dataclasses
import functools
import json
import os
import re
import subprocess

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import jaxpedseg
from jaxpedseg import InputError, export, pose
from jaxpedseg.gait.analysis import gait_of
from jaxpedseg.gait.normal import NORMAL
from jaxpedseg.gait.track import Track
from jaxpedseg.joints import OTHER_SIDE

STRIDE, STEP, HEIGHT = 1.1, 0.4, 1.75  # seconds; body heights; metres


@functools.cache
def walked(fps=30, heading=0, running=0.0, seconds=5, stiff=1.0):
    """A walker on a treadmill, and their exact angles. The left heel strikes at whole strides."""
    time = np.arange(seconds * fps) / fps + 0.3

    def posed(phase):
        angles = pose.gait_angles(phase, STEP, 2 / STRIDE, running)
        angles = angles._replace(knee=angles.knee * np.array([1, stiff]))
        pelvis = 0.4 * jax.numpy.array([0, -pose.pelvis_height(angles)])
        body = pose.Pose(pelvis, 0.4, np.radians(heading), angles, np.ones(4), 0.1)
        return pose.joints(body), jax.numpy.stack(
            [angles.hip + angles.lean, angles.knee, angles.ankle]
        )

    joints, flexion = jax.jit(jax.vmap(posed))(time / STRIDE)
    ones = np.ones(len(time))
    track = Track(np.arange(len(time)), time, np.float64(joints), ones, heading * ones, ones)
    return track, np.degrees(flexion)


@pytest.mark.parametrize(("fps", "heading"), [(12, 0), (30, 180), (120, 0), (30, 35), (30, 215)])
def test_events_angles_and_lengths_through_noise_and_from_any_side(fps, heading):
    track, flexion = walked(fps, heading)
    noise = np.random.default_rng(0).normal(0, 0.0005, track.joints.shape)
    gait = gait_of(track._replace(joints=track.joints + noise), HEIGHT)
    halves = np.array([step.heel_strike for step in gait.steps]) / (STRIDE / 2)
    np.testing.assert_allclose(halves, np.arange(1, 10), atol=0.09)
    assert [step.side for step in gait.steps[:2]] == ["right", "left"]
    assert gait.cadence == pytest.approx(120 / STRIDE, rel=0.02) and not gait.notes
    assert np.abs(gait.flexion - flexion).mean((0, 2)).max() < 3
    figures = gait.figures
    side_view = walked(120)[0]
    strike = np.abs(side_view.time - gait.steps[1].heel_strike).argmin()  # a left one
    at = dict(zip(jaxpedseg.JOINTS, side_view.joints[strike] / 0.4, strict=True))
    sole = np.linalg.norm(at["right_toe"] - at["right_heel"])
    length = HEIGHT * (at["left_heel"][0] - at["right_toe"][0] + sole)
    np.testing.assert_allclose(figures["step_length"].mean, length, atol=0.04)
    np.testing.assert_allclose(figures["stance_time"].mean / STRIDE, 0.62, atol=0.07)
    assert max(abs(figures[name].asymmetry) for name in ("step_time", "knee_peak")) < 4
    # This walker's feet are further apart than is usual, which an oblique view cannot tell.
    assert abs(figures["step_length"].asymmetry) < (9 if heading % 180 else 4)


def test_a_stiff_knee_is_blamed_on_its_own_leg():
    left, right = gait_of(walked(stiff=0.5)[0]).figures["knee_peak"].mean
    assert right == pytest.approx(left / 2, abs=2)


def test_the_band_is_winters_normal_gait(clips):
    table = np.genfromtxt(clips.parent / "gait/winter-normal.csv", delimiter=",", skip_header=6)
    np.testing.assert_allclose(NORMAL[:, ::2].T, table[:51, 4:7], atol=1.5)


@given(changes=st.sets(st.integers(1, 149), max_size=6))
def test_legs_that_trade_names_are_put_back(changes):
    track, _ = walked()
    traded = np.cumsum(np.isin(np.arange(150), list(changes))) % 2 == 1
    joints = np.where(traded[:, None, None], track.joints[:, OTHER_SIDE], track.joints)
    mended = track._replace(joints=joints).with_steady_sides().joints
    np.testing.assert_array_equal(
        mended, track.joints[:, OTHER_SIDE] if traded.mean() > 0.5 else track.joints
    )


def test_no_step_is_timed_across_hidden_legs_or_missing_frames():
    track, _ = walked()
    seen = (track.time < 2) | (track.time > 3)
    for broken in (track._replace(confidence=seen * 1.0), Track(*(each[seen] for each in track))):
        steps = gait_of(broken).steps
        assert not [step for step in steps if 2.05 < step.heel_strike < 2.95]
        assert np.nanmax([step.step_time for step in steps]) < 0.53 * STRIDE


def test_a_figure_that_cannot_be_had_is_empty_with_its_reason():
    track, _ = walked()
    standing = track._replace(joints=track.joints[[0] * 150])
    for gait, name, reason in (
        (gait_of(walked(heading=80)[0], HEIGHT), "knee_peak", "over 50 degrees from the side"),
        (gait_of(standing, HEIGHT), "stride_time", "not seen to walk or run"),
        (gait_of(track), "speed", "height is not given"),
        (gait_of(track, HEIGHT, timed=False), "swing_time", "frame rate is not known"),
    ):
        assert np.isnan(gait.figures[name].mean).all() and reason in gait.figures[name].reason


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture
def filmed(save, exact_frames, street):
    return save(exact_frames, jaxpedseg.open_video(street.frames, street.fps))


def test_the_files_hold_the_exact_gait(filmed, street, tmp_path):
    out = tmp_path / "gait"
    assert export(filmed, out, "angles", height=1.7)["people"] == 2
    rows = table(out / "2.csv")
    knees = [[float(row[f"{side}_knee_flexion"]) for side in ("left", "right")] for row in rows]
    assert np.abs(knees - np.degrees(street.knee_flexion[:, 1])).mean() < 2
    time, phase = np.arange(36) / 12, street.phase[:, 1]
    strikes = [row for row in rows if row["heel_strike"]]
    halves = 2 * np.interp([float(row["heel_strike_time"]) for row in strikes], time, phase)
    np.testing.assert_allclose(halves, halves.round(), atol=0.12)
    assert [row["heel_strike"] == "right" for row in strikes] == (halves.round() % 2).tolist()
    cadence = 120 * np.ptp(phase) / time[-1]
    assert float(table(out / "summary.csv")[1]["cadence"]) == pytest.approx(cadence, rel=0.03)
    assert len(table(out / "curves.csv")) == 3 * len(table(out / "strides.csv")) > 0
    assert Image.open(out / "2.png").size == (1200, 600)


def test_the_page_needs_no_other_file_and_a_name_stays_text(filmed, street, tmp_path):
    result = jaxpedseg.load(filmed)
    about = {**result.footage.about, "name": "<script>$x.mp4"}
    footage = dataclasses.replace(result.footage, about=about, video=street.frames)
    export(dataclasses.replace(result, footage=footage), tmp_path / "gait", "angles")
    page = (tmp_path / "gait/2.html").read_text()
    assert "&lt;script&gt;$x.mp4" in page and "<script" not in page
    sources = re.findall(r'(?:src|href)="([^;"]*)', page)
    assert sources == ["data:image/jpeg"] * 9 and page.count("<svg") == 3


def test_frames_with_no_known_rate_give_no_times_until_it_is_given(exact, tmp_path):
    export(exact, tmp_path / "untimed", "angles")
    assert {row["time"] for row in table(tmp_path / "untimed/2.csv")} == {""}
    assert "give fps" in table(tmp_path / "untimed/summary.csv")[1]["notes"]
    slow, fast = (jaxpedseg.analyse_gait(exact, fps=fps)[2].cadence for fps in (12, 24))
    assert fast == pytest.approx(2 * slow)


@pytest.mark.parametrize(("height", "cause"), [(175, "0.5 to 2.6 metres"), ({9: 1.7}, "id 9")])
def test_a_bad_height_is_named(filmed, height, cause):
    with pytest.raises(InputError, match=cause):
        jaxpedseg.analyse_gait(filmed, height)


def test_one_frame_has_no_cadence(save, make_frame, tmp_path):
    export(save([make_frame(1)]), tmp_path / "gait", "angles")
    [row] = table(tmp_path / "gait/summary.csv")
    assert (row["heel_strikes"], row["cadence"]) == ("0", "")


OPENSIM = """if True:
    import json, opensim
    angles, markers = opensim.TimeSeriesTable("2.mot"), opensim.TimeSeriesTableVec3("2.trc")
    head = markers.getDependentColumn("head_top")
    print(json.dumps([
        angles.getTableMetaDataAsString("inDegrees"),
        angles.getDependentColumn("knee_angle_r").to_numpy().tolist(),
        markers.getColumnLabels(),
        [head[row].to_numpy().tolist() for row in range(markers.getNumRows())],
    ]))
"""


@pytest.mark.skipif("OPENSIM_PYTHON" not in os.environ, reason="it names a Python with OpenSim")
def test_opensim_reads_the_markers_and_the_angles(filmed, street, tmp_path):
    export(filmed, out := tmp_path / "opensim", "opensim", height=1.7)
    said = subprocess.check_output([os.environ["OPENSIM_PYTHON"], "-c", OPENSIM], cwd=out)
    in_degrees, knee, names, head = json.loads(said.splitlines()[-1])
    assert in_degrees == "yes"
    assert np.abs(knee - np.degrees(street.knee_flexion[:, 1, 1])).mean() < 2
    assert tuple(names) == jaxpedseg.JOINTS and len(head) == 36
    x, y, _ = np.transpose(head)
    assert abs(y.mean() - 1.7) < 0.08 and (np.diff(x) > 0).all()
