import motmetrics
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import dice

from jaxpedseg import JOINTS
from jaxpedseg.evaluation import metrics

seeds = st.integers(0, 2**16)


@given(seeds)
def test_the_f_measure_is_one_less_the_dice_distance(seed):
    truth, found = np.random.default_rng(seed).random((2, 20, 30)) < 0.3
    overlap = metrics.overlap(truth, found)
    assert overlap.f_measure == pytest.approx(1 - dice(truth.ravel(), found.ravel()))
    assert overlap.precision == pytest.approx(truth[found].mean())
    assert overlap.recall == pytest.approx(found[truth].mean())


def test_people_are_matched_one_to_one_whatever_their_ids():
    truth = np.array([[1, 1, 1, 2, 2, 0, 3, 3]])
    found = np.array([[9, 9, 9, 9, 9, 4, 4, 0]])
    np.testing.assert_allclose(metrics.person_f_measures(truth, found), [0.75, 0, 0.5])
    np.testing.assert_array_equal(metrics.person_f_measures(truth, 0 * found), [0, 0, 0])


def test_joint_errors_are_shares_of_height_with_a_cap():
    truth = np.arange(2.0 * len(JOINTS)).reshape(-1, 2)
    found = truth + np.array([3, 4])
    truth[0], found[1], found[2] = np.nan, np.nan, 1e4
    np.testing.assert_allclose(metrics.joint_errors(truth, found, 50)[:4], [np.nan, 25, 25, 10])
    mirrored = truth[[0, 1, *np.arange(2, 14) ^ 1, 16, 17, 14, 15]]
    assert np.nanmax(metrics.joint_errors(truth, mirrored, 50, exchanged=True)) == 0


@given(seeds)
def test_identity_scores_agree_with_motmetrics(seed):
    rng = np.random.default_rng(seed)
    frames, oracle, names = [], motmetrics.MOTAccumulator(auto_id=True), np.arange(10, 14)
    for frame in range(30):
        names = rng.permutation(names) if rng.random() < 0.1 else names
        truth = {i: np.array([50.0 * i + frame, 0, 20, 50]) for i in range(4) if rng.random() < 0.9}
        found = {names[i]: b + rng.normal(0, 3, 4) for i, b in truth.items() if rng.random() < 0.9}
        found |= {99: np.array([0.0, 200, 20, 50])} if rng.random() < 0.3 else {}
        frames.append((truth, found))
        boxes = (np.reshape([*side.values()], (-1, 4)) for side in (truth, found))
        iou = motmetrics.distances.boxiou(next(boxes)[:, None], next(boxes)[None])
        oracle.update(list(truth), list(found), np.where(iou >= 0.5, 1 - iou, np.nan))
    expected = motmetrics.metrics.create().compute(oracle, metrics=["idf1", "mota", "num_switches"])
    np.testing.assert_allclose(metrics.identity_scores(frames), expected.iloc[0])
