import numpy as np
import pytest

from jaxpedseg import person
from jaxpedseg.evaluation import metrics
from jaxpedseg.image import Window
from jaxpedseg.tuning.fitting import Tuned, targets
from jaxpedseg.tuning.fitting.outcome import Round
from jaxpedseg.tuning.losses import log_odds_at

OWNERS = np.uint8([[0, 2, 2, 0, 0, 0, 5, 5, 0, 0]])
SCORED = np.arange(10)[None] != 8


def test_labelled_ids_go_to_the_slots_that_overlap_them():
    labelled = np.uint16([[300, 300, 0, 0, 7, 7, 7, 0, 7, 9]])
    wanted = targets.true_owners(labelled, SCORED, OWNERS)
    assert wanted.tolist() == [[2, 2, 0, 0, 5, 5, 5, 0, -1, -1]]


def test_black_and_white_goes_to_the_nearest_slot():
    labelled = np.uint8([[255, 255, 255, 255, 0, 255, 255, 0, 255, 255]])
    wanted = targets.true_owners(labelled, SCORED, OWNERS)
    assert wanted.tolist() == [[2, 2, 2, 2, 0, 5, 5, 0, -1, -1]]


@pytest.mark.parametrize("terms", [2, 4])
def test_a_targets_weights_add_up_to_the_error_of_the_lifted_mask(terms):
    random = np.random.default_rng(0)
    frame = random.integers(0, 256, (40, 50, 3), np.uint8)
    y, x = np.indices((96, 64))
    coefficients = random.normal(0, 0.3, (96, 64, terms)).astype(np.float32)
    coefficients[..., -1] += 30 - np.hypot(y - 50, 1.5 * (x - 30))
    mask = person.Mask(Window(np.float32([-3.2, -4.1]), np.float32([0.5, 0.5])), coefficients)
    wanted = np.zeros((40, 50), int)
    wanted[7:35, 3:20] = 1

    target = targets.mask_target(frame, wanted, 0, mask.window, (96, 64), wanted.sum(), True)
    lifted, sampled = np.array(person.lift(mask, frame)), np.array(log_odds_at(mask, target))
    inner = (target.loss_weights != 0) & (x < 62)
    columns, rows = target.points[inner].astype(int).T
    np.testing.assert_allclose(sampled[inner], lifted[rows, columns], atol=1e-3)
    lost = np.abs(target.loss_weights)[target.loss_weights * sampled < 0].sum()
    assert lost == pytest.approx(1 - metrics.overlap(wanted > 0, lifted > 0).f_measure, rel=0.05)


def test_a_skeleton_far_from_everyone_is_matched_to_nobody():
    skeleton = np.random.default_rng(0).uniform(0, 100, (18, 2))
    labelled, found = [skeleton + 500, skeleton], [skeleton - 900, np.add(skeleton, [3, 4])]
    matches = metrics.match_skeletons(labelled, found, [100, 100])
    assert [match.reported for match in matches] == [0, 1]
    errors = [metrics.mean_error(match.fitted) for match in matches]
    assert errors == pytest.approx([metrics.MISSED_JOINT, 5])


@pytest.mark.parametrize(
    ("errors", "best"),
    [
        ([(5, 5), (4, 4), (3, 4), (4, 5)], 2),
        ([(5, 5), (1, 6), (5, 4)], 2),
        ([(5, 5), (5, 5), (6, 1), (np.nan, 1)], 0),
    ],
)
def test_the_round_that_is_kept_is_worse_in_no_error(errors, best):
    rounds = [Round(None, dict(enumerate(row)), sum(row), []) for row in errors]
    assert Tuned("default", (), [], rounds).best_round == best
