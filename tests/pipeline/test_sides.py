"""Left and right from a whole track, on exact skeletons with scripted evidence."""

import itertools
from collections import namedtuple

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from jaxpedseg import open_video, pose
from jaxpedseg.pipeline import holding
from jaxpedseg.pipeline.sides import passed_on
from jaxpedseg.pipeline.tracking import Report

People = namedtuple("People", "ids boxes joints sides_evidence")
COUNT = 120
VIDEO = np.broadcast_to(np.arange(COUNT, dtype=np.uint8)[:, None, None, None], (COUNT, 128, 32, 3))


@pytest.fixture(scope="module")
def walk():
    def joints(phase):
        return pose.joints(pose.Pose(np.zeros(2), 100.0, 0.0, pose.gait_angles(phase), np.ones(4)))

    return np.array(jax.jit(jax.vmap(joints))(np.arange(COUNT) / 30))


def settled(joints, evidence):
    clip = open_video(VIDEO)

    def reports():
        for index, frame in enumerate(clip.frames()):
            rows = 7, [0, 0, 30, 100], joints[index], evidence[index]
            people = People(*(np.array([row]) for row in rows))
            yield Report(index + 1, frame, frame.image[..., 0], 0, people)

    return list(holding.with_sides_settled(reports(), clip))


@given(st.floats(-30, 30), st.floats(-30, 30))
def test_a_message_is_the_sum_over_both_namings(odds, tie):
    right, wrong = (
        logsumexp([odds * before + tie * (before == now) for before in (0, 1)]) for now in (1, 0)
    )
    assert passed_on(odds, tie) == pytest.approx(right - wrong, abs=1e-6)


@pytest.mark.parametrize("jump", [0, 15, 62])
def test_late_evidence_names_the_first_frames_also_across_a_jump_of_names(walk, jump):
    wrong = np.arange(COUNT) < jump
    joints = np.where(wrong[:, None, None], walk[:, pose.OTHER_SIDE], walk)
    evidence = np.where(np.arange(COUNT) < 70, -0.01, 0.3) * np.where(wrong, -1, 1)
    assert [report.sides[0] < 0 for report in settled(joints, evidence)] == wrong.tolist()


def test_no_evidence_gives_no_confidence_and_frames_that_were_let_go_come_back(walk, monkeypatch):
    monkeypatch.setattr(holding, "HELD_BYTES", 5 * 4 * 128 * 32)
    reports = settled(walk, np.zeros(COUNT))
    for index, report in zip(itertools.count(), reports):
        assert report.number == index + 1 and report.sides[0] == 0
        assert (report.owners == index).all() and (report.frame.image == index).all()
    assert len(reports) == COUNT
