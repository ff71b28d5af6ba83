"""Outside evidence from end to end. All of it shares one compiled scan."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import jaxpedseg
from jaxpedseg import Clue
from jaxpedseg.evaluation import metrics
from jaxpedseg.synthetic import Clothes, Pole, Scene, Walker, render

pytestmark = pytest.mark.slow
SIZE = (180, 144)


def film(*walkers, frames=60, **options):
    return render(Scene(SIZE, frames=frames, walkers=walkers, **options))


def across(start, stop, y=0.85, seconds=2.4, **looks):
    return Walker(((0.0, start, y), (seconds, stop, y)), **looks)


def on_frame(number, *clues):
    return lambda now, _: clues if now == number else None


def f_measures(truth, found):
    return np.array([metrics.overlap(*pair).f_measure for pair in zip(truth, found, strict=True)])


def label(folder, number, mask):
    (folder / "masks").mkdir()
    Image.fromarray(mask.astype(np.uint8)).save(folder / "masks" / f"{number:06}.png")
    return folder


@pytest.mark.parametrize("pan", [0.0, 0.12])
def test_one_mask_follows_its_person_both_ways_through_the_clip(pan, tmp_path):
    clip = film(across(0.25, 0.8), pan=pan)
    result = jaxpedseg.run(clip.frames, labels=label(tmp_path, 30, 42 * clip.masks[29]))
    assert result.ids == [42]
    assert list(result.track(42)) == list(range(1, 61))
    np.testing.assert_array_equal(result[29].mask, 42 * clip.masks[29])
    assert f_measures(clip.masks == 1, result.masks() == 42).min() > 0.7


def test_someone_known_is_kept_though_they_never_move():
    clip = film(Walker(((0.0, 0.5, 0.85),), heading=1.5), frames=80)
    result = jaxpedseg.run(clip.frames, evidence=on_frame(1, Clue(id=5, mask=clip.masks[0] == 1)))
    assert f_measures(clip.masks == 1, result.masks() == 5).min() > 0.75


def test_a_crossing_and_a_pole_change_no_id_and_the_pole_is_in_no_mask():
    walkers = across(0.15, 0.85, seconds=3.2), across(0.7, 0.1, y=0.8, seconds=3.2)
    clip = film(*walkers, frames=80, poles=(Pole(0.62, width=0.5),))
    result = jaxpedseg.run(clip.frames, evidence=on_frame(1, Clue(id=5, box=clip.boxes[0, 0])))
    assert result.ids == [5, 1001], "whoever is not told of is found as usual"
    masks = result.masks()
    for walker, id in enumerate(result.ids, 1):
        assert f_measures(clip.masks[-10:] == walker, masks[-10:] == id).mean() > 0.75
    bare = film(*walkers, frames=80)
    behind_the_pole = (bare.masks > 0) & (clip.masks == 0)
    assert behind_the_pole.sum() > 2000
    assert (masks[behind_the_pole] > 0).mean() < 0.15


def test_two_side_by_side_keep_their_own_skeletons_and_share_their_alphas():
    clip = film(*(across(x, x + 0.45, clothes=Clothes(), phase=4 * x) for x in (0.2, 0.29)))
    result = jaxpedseg.run(clip.frames, evidence=lambda *_: None, mattes=True)
    assert len(result.ids) == 2
    for frame, truth in list(zip(result, clip.joints, strict=True))[10:]:
        trunks = sorted(person.joints[:4, 0].mean() for person in frame.people)
        np.testing.assert_allclose(trunks, truth[:, :4, 0].mean(1), atol=4)
        alpha = np.zeros(frame.mask.shape)
        for person in frame.people:
            alpha[person.matte.region] += person.matte.alpha
        assert alpha.max() <= 1.01


@pytest.mark.parametrize("exchange", [False, True])
def test_given_joints_come_out_as_given_and_name_the_legs(exchange):
    clip = film(across(0.2, 0.75))
    other = [0, 1, 2, 3, 5, 4, 7, 6, 8, 9, 11, 10, 13, 12, 16, 17, 14, 15]
    truth = clip.joints[:, 0, other] if exchange else clip.joints[:, 0]

    def evidence(number, _):
        return [Clue(id=1, joints=truth[number - 1])] if number % 6 == 1 else None

    people = jaxpedseg.run(clip.frames, evidence=evidence).track(1).values()
    joints = np.array([person.joints for person in people])
    np.testing.assert_allclose(joints[::6], truth[::6], atol=1e-3)
    errors = np.linalg.norm(joints - truth, axis=-1)[:, 10:14] / clip.boxes[:, :1, 3]
    assert errors.mean() < 0.05


def test_a_segmenter_with_no_boxes_is_prompted_by_the_trackers(tmp_path):
    clip = film(across(0.2, 0.75), frames=40)

    def segmenter(image, boxes):
        index = next(i for i, frame in enumerate(clip.frames) if np.array_equal(frame, image))
        np.testing.assert_allclose(boxes[:, 1::2], clip.boxes[index, :, 1::2], atol=12)
        return clip.masks[index, None] == 1

    labels = label(tmp_path, 1, clip.masks[0])
    masks = jaxpedseg.run(clip.frames, labels=labels, segmenter=segmenter).masks()
    np.testing.assert_array_equal(masks[10::10], clip.masks[10::10])


def test_a_late_row_takes_an_id_back_from_the_wrong_person():
    clip = film(across(0.1, 0.35), across(0.9, 0.65))

    def evidence(number, _):
        walker = {1: 0, 30: 1}.get(number)
        return None if walker is None else [Clue(id=3, box=clip.boxes[number - 1, walker])]

    result = jaxpedseg.run(clip.frames, evidence=evidence)
    assert f_measures(clip.masks[32:] == 2, result.masks()[32:] == 3).mean() > 0.8
    assert all(len(frame.people) <= 2 for frame in result)


def test_one_real_mask_is_nearly_as_good_as_every_box(clips):
    truth = np.load(clips / "weizmann-ido-walk" / "masks.npz")["masks"] == 1
    evidence = on_frame(1, Clue(id=1, mask=truth[0]))
    result = jaxpedseg.run(clips / "weizmann-ido-walk" / "video.mp4", evidence=evidence)
    assert f_measures(truth, result.masks() == 1).mean() > 0.92


def test_a_detector_finds_someone_too_small_for_the_packages_own(tmp_path):
    clip = film(across(0.3, 0.5, y=0.6, height=0.9), frames=30)
    assert clip.boxes[:, 0, 3].max() < 26
    boxes = iter(clip.boxes[::5, 0])
    result = jaxpedseg.run(
        clip.frames,
        detector=lambda _: [Clue(box=next(boxes), confidence=0.99)],
        every=5,
        evidence=lambda *_: None,
    )
    assert len(result.ids) == 1
    found = [person.box for person in result.track(result.ids[0]).values()]
    assert np.diag(metrics.box_iou(found, clip.boxes[:, 0])).mean() > 0.5


def test_overflow_is_never_silent(tmp_path, caplog):
    crowd = [Clue(id=n + 1, box=(15 * (n % 11), 24 * (n // 11), 9, 22)) for n in range(66)]
    result = jaxpedseg.run(
        np.zeros((3, 144, 180, 3), np.uint8), tmp_path, evidence=on_frame(2, *crowd)
    )
    assert (result[0].overflow, result[1].overflow, len(result[1].people)) == (0, 2, 64)
    assert "frame 2 has more people than the 64" in caplog.text
    assert result.record["overflow_frames"] >= 1


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """Three people, of whom the last comes after the frame that is corrected."""
    late = Walker(((1.2, 1.1, 0.9), (2.4, 0.75, 0.9)))
    clip = film(across(0.1, 0.25), across(0.55, 0.4, y=0.8), late)
    result = jaxpedseg.run(clip.frames, tmp_path_factory.mktemp("first"), overlay=False)
    assert result.ids == [1, 2, 3] and len(result[19].people) == 2
    return clip.frames, result


@pytest.mark.parametrize("erased", [(), (1,), (2,), (1, 2)])
def test_a_corrected_mask_erases_people_for_good_and_changes_no_other_id(
    first_run, erased, tmp_path
):
    frames, first = first_run
    expected = first.masks() * ~np.isin(first.masks(), erased)
    second = jaxpedseg.run(frames, labels=label(tmp_path, 20, expected[19]))
    assert second.ids == [id for id in first.ids if id not in erased]
    for id in second.ids:
        assert metrics.overlap(expected == id, second.masks() == id).f_measure > 0.9


def test_a_mask_that_is_drawn_afresh_picks_someone_out_and_erases_nobody(first_run, tmp_path):
    frames, first = first_run
    drawn = 9 * np.roll(first[19].mask == 2, 1, 1)
    assert jaxpedseg.run(frames, labels=label(tmp_path, 20, drawn)).ids == [1, 2, 9]


def test_someone_erased_within_a_result_is_absent_from_that_frame(first_run, tmp_path):
    frames, first = first_run
    labels = shutil.copytree(first.folder, tmp_path / "labels")
    Image.fromarray(np.uint8(first[19].mask == 1)).save(labels / "masks/000020.png")
    second = jaxpedseg.run(frames, labels=labels)
    assert set(first.track(2)) - set(second.track(2)) == {20}
    np.testing.assert_array_equal(second[19].mask, first[19].mask == 1)


@pytest.mark.parametrize("tracks", [True, False])
def test_a_coco_export_comes_back_as_labels(first_run, tracks, tmp_path):
    frames, first = first_run
    jaxpedseg.export(first, file := tmp_path / "people.json", "coco")
    document = json.loads(file.read_text())
    for annotation in [] if tracks else document["annotations"]:
        annotation["attributes"] = {}
    file.write_text(json.dumps(document))
    np.testing.assert_array_equal(jaxpedseg.run(frames, labels=file).masks(), first.masks())
