"""The shipped weights, on a street that they were not trained on."""

import jax
import numpy as np
import pytest

from jaxpedseg import JOINTS, network, synthetic
from jaxpedseg.arrays import box_overlap
from jaxpedseg.evaluation import metrics
from jaxpedseg.image import Window
from jaxpedseg.network.files import SHIPPED
from jaxpedseg.synthetic import Car, Walker

SIZE = (320, 240)


@pytest.fixture(scope="module")
def street():
    """Someone far, someone near, someone who nearly fills the frame's height, and a car."""
    places = (0.15, 0.66), (0.4, 0.85), (0.8, 1.0)
    walkers = [Walker(((0, x, y), (4, x + 0.6, y)), phase=x) for x, y in places]
    walkers[2] = Walker(walkers[2].waypoints, height=2.5)
    cars = (Car(((0, 0.6, 0.62),)),)
    return synthetic.render(synthetic.Scene(SIZE, frames=1, walkers=tuple(walkers), cars=cars))


@jax.jit
def predict(frame, box):
    found = network.predict(network.default_weights(), frame, box)
    return found, found.mask_in(Window(np.zeros(2), np.ones(2)), frame.shape[:2])


def test_the_detector_finds_people_of_every_size_once_and_nothing_else(street):
    find = jax.jit(lambda frame: network.find_people(network.default_weights(), frame, 12))
    boxes, scores = find(street.frames[0])
    overlaps = box_overlap(street.boxes[0][:, None], boxes[scores > 0.5])
    assert overlaps.shape == (3, 3)
    assert (overlaps.max(1) > 0.5).all()


@pytest.mark.parametrize("walker", [1, 2])
def test_a_rough_box_gives_the_mask_the_true_box_and_the_joints(street, walker):
    truth = np.float32(street.boxes[0, walker])
    found, odds = predict(street.frames[0], truth + truth[3] * np.float32([0.05, -0.04, 0, 0]))
    assert found.score > 2
    assert box_overlap(found.box, truth) > 0.8
    assert metrics.overlap(street.masks[0] == walker + 1, np.asarray(odds) > 0).f_measure > 0.85

    peaks = np.unravel_index(np.reshape(found.heatmaps, (32 * 24, -1)).argmax(0), (32, 24))
    joints = found.heatmap_window.to_source(np.stack(peaks[::-1], 1))
    trunk = [JOINTS.index(name) for name in ("head_top", "neck", "left_hip", "right_hip")]
    errors = np.linalg.norm(joints[np.array(trunk)] - street.joints[0, walker, trunk], axis=1)
    assert (errors < 0.08 * truth[3]).all()


def test_a_leg_a_car_and_the_sky_are_nobody(street):
    left, top, width, height = street.boxes[0, 2]
    leg = [left, top + 0.7 * height, width / 2, 0.3 * height]
    for box in (leg, [170, 110, 25, 45], [60, 5, 20, 50]):
        assert predict(street.frames[0], np.float32(box))[0].score < 0


@pytest.mark.parametrize("box", [[-900, -900, 10, 10], [5000, 100, 30, 60], [50, 50, 0, 0]])
def test_any_box_gives_finite_numbers(street, box):
    found = predict(street.frames[0], np.float32(box))
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(found))


def test_weights_come_back_from_a_small_file_without_pickles(tmp_path):
    assert SHIPPED.stat().st_size < 8e6
    network.save_weights(tmp_path / "again.npz", network.default_weights())
    again = network.load_weights(tmp_path / "again.npz")
    jax.tree.map(np.testing.assert_array_equal, again, network.default_weights())
    np.savez(tmp_path / "pickled.npz", **{"stem/kernel": np.array([print], object)})
    with pytest.raises(ValueError, match="allow_pickle"):
        network.load_weights(tmp_path / "pickled.npz")
