"""What users of pose trackers complain of."""

import numpy as np
import pytest

import jaxpedseg
from jaxpedseg import JOINTS
from jaxpedseg.evaluation import metrics
from jaxpedseg.synthetic import Pole, Scene, Walker, render

SIZE = (180, 144)


def film(*waypoints, frames, heading=0.0, **options):
    return render(
        Scene(SIZE, frames=frames, walkers=(Walker(waypoints, heading=heading),), **options)
    )


def follow(frames, boxes):
    """The masks, and the one person in each frame."""
    numbers = np.arange(1, len(frames) + 1)
    rows = np.column_stack([numbers, np.ones(len(frames)), boxes + np.array([1, 1, 0, 0])])
    result = jaxpedseg.run(frames, boxes=rows)
    return result.masks() > 0, list(result.track(1).values())


def field(people, name):
    return np.array([getattr(person, name) for person in people])


def errors(clip, people):
    """In % of height, with the sides as named."""
    return (
        100
        * np.linalg.norm(field(people, "joints") - clip.joints[:, 0], axis=-1)
        / clip.boxes[:, :1, 3]
    )


@pytest.fixture(scope="module")
def side_view():
    clip = film((0.0, 0.05, 0.8), (5.5, 1.3, 0.8), frames=137, pan=0.07)
    return clip, *follow(clip.frames, clip.boxes[:, 0])


def test_over_five_strides_the_legs_stay_in_antiphase_and_keep_their_names(side_view):
    clip, _, people = side_view
    found, truth = field(people, "hip_flexion")[5:], np.degrees(clip.hip_flexion[5:, 0])
    lead = truth[:, 0] - truth[:, 1]
    assert np.count_nonzero(np.diff(lead > 0)) >= 9
    assert np.corrcoef(found.T)[0, 1] < -0.6
    apart = np.abs(lead) > 15
    np.testing.assert_array_equal((found[:, 0] > found[:, 1])[apart], lead[apart] > 0)


def test_a_mirror_image_has_the_same_angles_with_the_sides_exchanged():
    clip = film((0.0, 0.15, 0.95), (2.6, 0.85, 0.95), frames=60)
    boxes = clip.boxes[:, 0]
    mirrored = np.column_stack([SIZE[0] - boxes[:, 0] - boxes[:, 2], boxes[:, 1:]])
    _, people = follow(clip.frames, boxes)
    _, others = follow(clip.frames[:, :, ::-1], mirrored)
    for name in ("hip_flexion", "knee_flexion"):
        assert np.abs(field(people, name) - field(others, name)[:, ::-1])[5:].mean() < 5


@pytest.mark.parametrize("heading", [0.0, 1.2])
def test_someone_who_only_ever_stands_is_masked_and_holds_still(heading):
    clip = film((0.0, 0.5, 0.95), frames=75, heading=heading, noise=4.0)
    masks, people = follow(clip.frames, clip.boxes[:, 0])
    assert metrics.overlap(clip.masks > 0, masks).f_measure > 0.8
    spread = np.linalg.norm(field(people, "joints")[25:].std(0), axis=-1)
    assert spread[:14].max() < 0.01 * clip.boxes[0, 0, 3]
    assert spread[14:].max() < 0.015 * clip.boxes[0, 0, 3], "from the front, heels are hidden"


def test_a_still_image_gets_a_mask_and_a_skeleton():
    clip = film((0.0, 0.5, 0.95), (2.0, 0.9, 0.95), frames=1)
    masks, people = follow(clip.frames, clip.boxes[:, 0])
    assert metrics.overlap(clip.masks > 0, masks).f_measure > 0.75
    assert errors(clip, people)[0, :2].max() < 6  # the head and the neck


def test_the_skeleton_follows_an_approach_a_turn_and_a_run():
    route = (0.0, 0.2, 0.72), (2.4, 0.22, 0.95), (3.0, 0.3, 0.95), (4.2, 0.92, 0.95)
    clip = film(*route, frames=104)
    _, people = follow(clip.frames, clip.boxes[:, 0])
    approach, run = slice(15, 55), slice(85, None)
    error, heading = errors(clip, people), np.radians(field(people, "heading"))
    assert error[approach].mean() < 4 and error[run].mean() < 4
    assert np.sin(heading[approach]).mean() > 0.8 and np.cos(heading[run]).mean() > 0.8
    confidence = field(people, "joint_confidence")
    sure = confidence > np.median(confidence)
    assert error[~sure].mean() > 1.5 * error[sure].mean()


def test_confidence_drops_where_the_image_shows_nothing():
    clip = film((0.0, 0.15, 0.95), (2.6, 0.85, 0.95), frames=60)
    frames = clip.frames.copy()
    frames[:, 112:, 90:] = 90  # a wall that hides the legs in the second half
    confidence = field(follow(frames, clip.boxes[:, 0])[1], "joint_confidence")[:, 12:]
    assert confidence[45:].mean() < 0.8 * confidence[8:22].mean()


def test_of_someone_half_out_of_the_frame_the_rest_is_masked_and_only_it_is_trusted():
    clip = film((0.0, 0.2, 1.3), (2.0, 0.8, 1.3), frames=45)
    masks, people = follow(clip.frames, clip.boxes[:, 0])
    assert metrics.overlap(clip.masks > 0, masks).f_measure > 0.9
    confidence, outside = field(people, "joint_confidence"), clip.joints[:, 0, :, 1] > SIZE[1] + 4
    assert outside[:, JOINTS.index("left_ankle")].all()
    assert not confidence[outside].any() and not field(people, "joint_visible")[outside].any()
    assert (confidence[:, JOINTS.index("neck")] > 0.3).all()


def test_someone_behind_a_pillar_is_not_drawn_on_it():
    clip = film((0.0, 0.1, 0.85), (3.6, 0.9, 0.85), frames=90, poles=(Pole(0.5, width=1.0),))
    masks, people = follow(clip.frames, clip.boxes[:, 0])
    hidden = ~clip.visible[:, 0]
    assert hidden.sum() >= 5
    assert masks[hidden].sum() < 20 * hidden.sum()
    assert field(people, "visible_share")[hidden].max() < 0.2
    assert metrics.overlap(clip.masks[-20:] > 0, masks[-20:]).f_measure > 0.9
