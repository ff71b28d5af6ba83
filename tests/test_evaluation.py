import shutil

import numpy as np
import pytest
from PIL import Image

from jaxpedseg import InputError, evaluate
from jaxpedseg.io.writer import write_result


@pytest.fixture
def result(tmp_path, make_frame):
    (tmp_path / "result").mkdir()
    write_result(tmp_path / "result", (make_frame(n, (1, 2)) for n in range(1, 5)), dict)
    return tmp_path / "result"


@pytest.fixture
def labels(tmp_path):
    (tmp_path / "labels" / "masks").mkdir(parents=True)
    return tmp_path / "labels"


def test_other_ids_for_the_same_people_score_perfectly(result, labels, make_frame):
    write_result(labels, (make_frame(n, (300, 7)) for n in (2, 4)), dict)
    scores = evaluate(result, labels)
    assert {name for name, value in scores.items() if value == 0} == {
        *("joint_error", "leg_error", "arm_error", "id_switches")
    }
    assert [value for value in scores.values() if value] == [1] * 6


def test_a_missed_person_and_a_switch_cost_what_they_should(result, labels, make_frame):
    write_result(
        labels, (make_frame(n, (1, 2, 3) if n < 4 else (2, 1, 3)) for n in range(1, 5)), dict
    )
    scores = evaluate(result, labels)
    expected = {"mask_f": 0.8, "mask_precision": 1, "person_f": 2 / 3, "joint_error": 25 / 3}
    expected |= {"idf1": 12 / 20, "mota": 1 - (4 + 2) / 12, "id_switches": 2}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
def test_black_and_white_masks_score_pixels_and_not_people(result, labels, make_frame, mode):
    Image.fromarray(make_frame(2).mask > 0).convert(mode).save(labels / "masks/000002.png")
    expected = {"mask_f": 2 / 3, "mask_precision": 0.5, "mask_recall": 1}
    assert evaluate(result, labels) == pytest.approx(expected)
    (labels / "ignore").mkdir()
    Image.fromarray(make_frame(2, (1, 2)).mask == 2).save(labels / "ignore/000002.png")
    assert evaluate(result, labels)["mask_f"] == 1


def test_exchanged_sides_count_in_the_joint_error_alone(result, labels):
    joints = (result / "joints.csv").read_text()
    swapped = joints.replace("left", "@").replace("right", "left").replace("@", "right")
    (labels / "joints.csv").write_text(swapped)
    shutil.copy(result / "tracks.txt", labels)
    scores = evaluate(result, labels)
    assert scores["joint_error"] == pytest.approx(25 * 12 / 14)
    assert scores["leg_error"] == scores["arm_error"] == 0


def test_labels_that_do_not_fit_are_refused(result, labels):
    with pytest.raises(InputError, match="has no masks, boxes or joints"):
        evaluate(result, labels)
    Image.fromarray(np.ones((48, 64), bool)).save(labels / "masks/000009.png")
    with pytest.raises(InputError, match="has no mask for frame 9"):
        evaluate(result, labels)
    Image.fromarray(np.ones((24, 32), bool)).save(labels / "masks/000001.png")
    with pytest.raises(InputError, match="is 64x48, but the labelled mask is 32x24"):
        evaluate(result, labels)
    with pytest.raises(InputError, match="is not a folder"):
        evaluate(result, labels / "absent")
