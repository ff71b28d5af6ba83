"""From files and callables to the arrays that the scan takes. Nothing here compiles."""

import subprocess
import sys
from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from jaxpedseg import JOINTS, Clue, InputError, open_video, scene, synthetic
from jaxpedseg.pipeline.prompts import backwards
from jaxpedseg.pipeline.prompts.outside import Outside
from jaxpedseg.pipeline.squaring import Squaring
from jaxpedseg.scene.hints import UNSURE

FRAMES = np.broadcast_to(np.arange(30, dtype=np.uint8)[:, None, None, None], (30, 48, 64, 3))
CLIP = open_video(FRAMES)


def block(left, top=8, width=10, height=30, value=1):
    mask = np.zeros((48, 64), np.uint8)
    mask[top : top + height, left : left + width] = value
    return mask


def at(number, **sources):
    return Outside(CLIP, 16, **sources).at(number, FRAMES[number - 1])


def told(*clues):
    return at(1, evidence=lambda *_: clues)


@pytest.fixture
def labels(tmp_path):
    def write(masks=(), ignore=(), **tables):
        for folder, images in (("masks", masks), ("ignore", ignore)):
            for frame, image in dict(images).items():
                (tmp_path / folder).mkdir(exist_ok=True)
                Image.fromarray(image).save(tmp_path / folder / f"{frame:06}.png")
        for name, text in tables.items():
            (tmp_path / {"tracks": "tracks.txt", "joints": "joints.csv"}[name]).write_text(text)
        return tmp_path

    return write


def test_a_labelled_mask_gives_a_box_and_its_pixels(labels):
    folder = labels({3: block(5, value=7) + block(40, 2, value=9)}, {3: block(20, value=255)})
    found, hints = at(3, labels=folder)
    assert found.ids[:3].tolist() == [7, 9, 0]
    assert found.boxes[:2].tolist() == [[5, 8, 10, 30], [40, 2, 10, 30]]
    assert found.onward[:2].all()
    expected = block(5) + block(40, 2, value=2) + UNSURE * block(20).astype(int)
    np.testing.assert_array_equal(hints.claims, expected)
    found, hints = at(4, labels=folder)
    assert not found.ids.any()
    assert not hints.masked.any()


def test_each_blob_of_a_black_and_white_mask_is_a_person(labels):
    split, speck = block(5) - block(9, width=1), block(60, 0, 3, 3)
    mask = 255 * (split + block(40) + speck)
    folder = labels({2: mask, 9: mask})
    assert at(2, labels=folder)[0].ids[:3].tolist() == [1, 2, 0]
    assert at(9, labels=folder)[0].ids[:3].tolist() == [-1, -1, 0]


def test_a_box_a_mask_and_joints_of_one_id_are_one_row(labels):
    folder = labels(
        {3: block(5, value=7)},
        tracks="3,7,4,5,14,36\n",
        joints="frame,id,joint,x,y\n3,7,left_knee,8,30\n",
    )
    found, hints = at(3, labels=folder)
    assert np.count_nonzero(found.ids) == 1
    assert found.boxes[0].tolist() == [3, 4, 14, 36]
    assert hints.masked[0]
    assert hints.keypoints.points[hints.keypoints.known].tolist() == [[8, 30]]


def test_a_mask_corrects_a_box_that_was_only_interpolated(labels):
    boxes = [[1, 7, 1, 1, 9, 9], [9, 7, 1, 1, 9, 9]]
    found, _ = at(3, labels=labels({3: block(5, value=7)}), boxes=boxes)
    assert (found.boxes[0].tolist(), found.measured[0]) == ([5, 8, 10, 30], True)
    assert not found.onward.any(), "an id in a boxes file ends with its rows"


def test_labelled_boxes_end_only_where_the_next_frame_leaves_them_out(labels):
    found, _ = at(1, labels=labels(tracks="1,1,1,1,9,9\n1,2,30,1,9,9\n2,2,30,1,9,9\n"))
    assert found.onward[:2].tolist() == [False, True]


@pytest.mark.parametrize("parts", [("",), ("shoulder", "hip"), ("knee", "ankle")])
def test_joints_alone_place_a_person(parts):
    walker = synthetic.Walker(((0.0, 0.3, 0.85), (1.0, 0.5, 0.85)))
    clip = synthetic.render(synthetic.Scene((64, 48), frames=1, walkers=(walker,)))
    known = np.array([name.endswith(parts) for name in JOINTS])
    found, _ = told(Clue(joints=np.where(known[:, None], clip.joints[0, 0], np.nan)))
    truth = clip.boxes[0, 0]
    np.testing.assert_allclose(found.boxes[0, 1::2], truth[1::2], atol=0.15 * truth[3])


@given(st.permutations([0, 4, 8]))
def test_of_overlapping_masks_the_lower_is_nearer(tops):
    _, hints = told(*(Clue(mask=block(5, top) > 0) for top in tops))
    assert hints.claims[20, 8] == 1 + tops.index(8)


def test_slow_models_see_only_key_frames():
    detected, prompts = [], []

    def detector(image):
        detected.append(image[0, 0, 0] + 1)
        return [Clue(box=(5, 8, 10, 30), confidence=0.9), Clue(box=(40, 8, 10, 30), confidence=0.6)]

    def segmenter(_, boxes):
        prompts.append(boxes[:, 0].tolist())
        return np.stack([block(5), block(0, value=0)]) > 0

    outside = Outside(CLIP, 16, detector=detector, segmenter=segmenter, every=12)
    frames = [outside.at(number, image) for number, image in enumerate(FRAMES, 1)]
    assert (
        detected == [n for n, (found, _) in enumerate(frames, 1) if found.complete] == [1, 13, 25]
    )
    assert prompts == [[5, 40]] * 3
    found, hints = frames[12]
    assert found.scores[0] > found.scores[1]
    assert hints.masked[:2].tolist() == [True, False], "an empty mask says nothing"


def test_too_many_clues_keep_the_surest_and_warn(caplog):
    found, _ = told(*(Clue(box=(n, 0, 5, 9), confidence=0.6 + n / 200) for n in range(40)))
    assert sorted(found.boxes[:, 0]) == list(range(8, 40))
    assert "only the surest 32" in caplog.text


def test_boxes_with_no_rows_get_a_warning(caplog):
    assert not at(1, boxes=np.zeros((0, 6)))[0].ids.any()
    assert "no rows" in caplog.text


@pytest.mark.parametrize(
    ("clue", "error", "cause"),
    [
        ((1, 2, 3, 4), TypeError, "a list of Clue, not of tuple"),
        (Clue(id=1), InputError, "needs a box, a mask or joints"),
        (Clue(id="a", box=(1, 1, 5, 5)), TypeError, "id must be an integer"),
        (Clue(box=(1, 1, 0, 5)), InputError, "size above 0"),
        (Clue(box=(1, 1, 5, 5), confidence=80), InputError, "must be 0 to 1"),
        (Clue(mask=np.ones((64, 48), bool)), InputError, r"shape \(48, 64\), not \(64, 48\)"),
        (Clue(mask=np.ones((48, 64))), TypeError, "boolean, not float64"),
        (Clue(joints=np.ones((17, 2))), InputError, r"shape \(18, 2\)"),
    ],
)
def test_a_wrong_clue_says_what_was_expected(clue, error, cause):
    with pytest.raises(error, match=cause):
        told(clue)


@pytest.mark.parametrize(
    ("masks", "cause"),
    [
        ({31: block(5)}, "labels for frame 31"),
        ({1: block(5).T.copy()}, "is 48x64, but the video is 64x48"),
    ],
)
def test_labels_of_another_clip_are_refused_at_once(labels, masks, cause):
    with pytest.raises(InputError, match=cause):
        Outside(CLIP, 16, labels=labels(masks))


def test_a_clip_plays_backwards_in_blocks(monkeypatch):
    monkeypatch.setattr(backwards, "BLOCK_BYTES", 7 * FRAMES[0].nbytes)
    clip = backwards.Reversed(CLIP, 20)
    assert [frame.image[0, 0, 0] for frame in clip.frames()] == list(range(19, -1, -1))
    assert clip.sample(3)[:, 0, 0, 0].tolist() == [19, 14, 29]


def test_a_network_without_the_extra_says_how_to_install_it(tmp_path):
    """With torch made unimportable, this also shows that nothing else needs it."""
    Image.fromarray(FRAMES[0]).save(tmp_path / "a.png")
    code = "import sys; sys.modules['torch'] = None; import jaxpedseg.__main__"
    words = ["run", "a.png", "-o", "out", "--detector", "facebook/detr-resnet-50"]
    done = subprocess.run([sys.executable, "-c", code, *words], cwd=tmp_path, capture_output=True)
    assert done.returncode == 1
    (line,) = done.stderr.decode().splitlines()
    assert line.startswith("error: a network needs torch")
    assert line.endswith('pip install ".[networks]"')


@pytest.mark.parametrize(("aspect", "shape"), [(8 / 9, (54, 64)), (4 / 3, (48, 85))])
def test_the_scan_sees_square_pixels_and_users_the_stored_ones(aspect, shape):
    source, mask = open_video(np.zeros((48, 64, 3), np.uint8)), np.zeros((48, 64), bool)
    source.pixel_aspect, mask[7:41, 11:24] = aspect, np.eye(34, 13, dtype=bool) ^ True
    joints = np.tile([23.5, 40.5], (18, 1))  # the box's corner
    outside = Outside(source, 1, evidence=lambda *_: [Clue(id=1, mask=mask, joints=joints)])
    squaring, image = Squaring(source), source.at(0)
    seen = squaring.observation(scene.Observation(image, 0.04, *outside.at(1, image)))
    box = seen.detections.boxes[0]
    assert seen.frame.shape[:2] == seen.hints.claims.shape == shape
    assert box[2] / box[3] == pytest.approx(aspect * 13 / 34, rel=0.01)
    np.testing.assert_allclose(
        seen.hints.keypoints.points[0, 0] + 0.5, box[:2] + box[2:], atol=1e-4
    )

    people = namedtuple("People", "boxes joints")(
        seen.detections.boxes, seen.hints.keypoints.points
    )
    owners, people = squaring.undone(seen.hints.claims, people)
    np.testing.assert_array_equal(owners, mask)
    np.testing.assert_allclose(people.boxes[0], [11, 7, 13, 34], atol=1e-4)
    np.testing.assert_allclose(people.joints[0], joints, atol=1e-4)


def test_a_sliver_of_a_box_is_a_pixel_wide_and_a_vast_one_is_refused():
    outside = Outside(CLIP, 1, boxes=[[1, 1, 11, 6, 0.001, 20]])
    np.testing.assert_allclose(outside.at(1, FRAMES[0])[0].boxes[0], [9.5, 5, 1, 20], atol=0.001)
    for clue in (Clue(box=(0, 0, 1e30, 9)), Clue(joints=np.full((14, 2), 1e30))):
        with pytest.raises(InputError, match="under 1,000,000"):
            Outside(CLIP, 1, evidence=lambda *_, clue=clue: [clue]).at(1, FRAMES[0])


def test_a_second_pass_over_the_labels_does_not_warn_again(tmp_path, caplog):
    (tmp_path / "tracks.txt").write_text("1,1,5,5,9,20\n2,1,900,5,9,20\n")
    Outside(CLIP, 1, labels=tmp_path), Outside(CLIP, 1, labels=tmp_path)
    assert caplog.text.count("the box lies outside") == 1


def test_a_clue_may_leave_out_the_heels_and_toes():
    _, hints = told(Clue(box=(5, 8, 10, 30), joints=np.ones((14, 2))))
    assert hints.keypoints.known[0].tolist() == [True] * 14 + [False] * 4
