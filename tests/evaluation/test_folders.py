import shutil

import numpy as np
import pytest
from PIL import Image, ImageFile, ImageFilter

from jaxpedseg import InputError, evaluate
from jaxpedseg.io.boxes import read_boxes
from jaxpedseg.results.labels import Labels
from jaxpedseg.results.writer import write_result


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
    assert scores["joint_error"] == pytest.approx(25 * 16 / 18)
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


def test_mot_ground_truth_is_read_as_trackeval_reads_it(result, labels):
    """Person 2 of the result stands where the labels have a reflection, a car or an ignored row."""
    people = [row.split(",")[:6] for row in (result / "tracks.txt").read_text().splitlines()]
    for ending, idf1 in (("0,12,1", 1), ("0,3,1", 2 / 3), ("1,3,1", 2 / 3), ("0,1,1", 2 / 3)):
        rows = [",".join([*row, "1,1,0.8" if row[1] == "1" else ending]) for row in people]
        (labels / "tracks.txt").write_text("\n".join([*rows, "1,9,1,1,5,40,0,10,1"]))
        assert evaluate(result, labels)["idf1"] == pytest.approx(idf1)
        assert {row.id for row in read_boxes(labels / "tracks.txt")} == {1}
        assert {row.id for row in read_boxes(np.loadtxt(rows, delimiter=","))} == {1}


@pytest.mark.parametrize(
    ("endings", "ids"),
    [
        (("1,-1,-1,-1", "0,-1,-1,-1"), [1]),
        (("1,4.5,7,0", "1,3,2.1,0"), [1, 2]),
        (("1.000,-1,-1,-1", "0.000,-1,-1,-1"), [1, 2]),
        (("0", "0"), [1, 2]),
        (("0.9,3,1", "0,2,1"), [1, 2]),
    ],
)
def test_only_ground_truth_has_rows_to_ignore(tmp_path, endings, ids):
    (tmp_path / "a.txt").write_text(
        "".join(f"1,{n},1,1,9,9,{e}\n" for n, e in enumerate(endings, 1))
    )
    assert [row.id for row in read_boxes(tmp_path / "a.txt")] == ids


@pytest.mark.parametrize("palette", [False, True])
def test_void_is_not_scored_and_the_ids_beside_it_are_kept(result, labels, make_frame, palette):
    for number, ids in ((2, (4, 255)), (3, (255, 255))):
        image = Image.fromarray(make_frame(number, ids).mask.astype(np.uint8))
        if palette:
            image.putpalette([0, 0, 0] + [128, 0, 0] * 254 + [224, 224, 192])
        image.save(labels / f"masks/00000{number}.png")
    assert np.unique(Labels(labels).mask(2)).tolist() == [0, 4]
    assert np.sum(~Labels(labels).scored(3, (48, 64))) == 600
    assert set(evaluate(result, labels).items()) >= {("person_f", 1), ("mask_f", 1)}


@pytest.mark.parametrize("kind", ["soft.png", "lossy.jpg", "cdnet.png"])
def test_greys_around_white_are_no_ids(labels, make_frame, kind):
    people = make_frame(2, (1, 2)).mask > 0
    image = people * np.uint8(255)
    if kind == "cdnet.png":
        image[40:44], image[44:], image[8:10] = 50, 85, 170
    image = Image.fromarray(image).filter(ImageFilter.GaussianBlur(0.7 * (kind == "soft.png")))
    image.save(labels / f"masks/000002{kind[-4:]}")
    np.testing.assert_array_equal(Labels(labels).mask(2), 255 * people)


@pytest.mark.filterwarnings("ignore:Image size")
def test_an_enormous_mask_is_refused_from_its_header(result, labels, monkeypatch):
    Image.new("1", (13000, 13000)).save(labels / "masks/000001.png")
    monkeypatch.setattr(ImageFile.ImageFile, "load", None)
    with pytest.raises(InputError, match="13000x13000 are outside the limits"):
        evaluate(result, labels)
