from dataclasses import replace

import cv2
import numpy as np
import pytest

from jaxpedseg import pose
from jaxpedseg.synthetic import Car, Pole, Scene, Walker, demo_scene, pixels_per_metre, render
from jaxpedseg.synthetic.motion import walk

CROSSING = Walker(((0, 0.2, 0.85), (2, 0.65, 0.85)))
EMPTY = Scene(size=(160, 120), frames=50, noise=0)
SCENE = replace(EMPTY, walkers=(CROSSING,))
ANKLES = [pose.JOINTS.index(f"{side}_ankle") for side in ("left", "right")]


@pytest.fixture(scope="module")
def clip():
    return render(SCENE)


def changed(first, second):
    return np.abs(first.astype(int) - second).max(-1) > 1


def test_only_pixels_under_the_alpha_differ_from_the_empty_street(clip):
    differs = changed(clip.frames, render(EMPTY).frames)
    assert not differs[clip.alpha == 0].any()
    assert differs[clip.masks == 1].mean() > 0.99
    np.testing.assert_array_equal(clip.masks == 1, clip.alpha > 127)


def test_boxes_hug_the_masks_and_joints_lie_on_the_body(clip):
    for mask, alpha, [box], [joints] in zip(
        clip.masks, clip.alpha, clip.boxes, clip.joints, strict=True
    ):
        np.testing.assert_allclose(cv2.boundingRect(mask), box, atol=2)
        x, y = np.rint(joints[1:]).astype(int).T  # the head's top is on the outline
        outside = cv2.distanceTransform(np.uint8(alpha == 0), cv2.DIST_L2, 3)
        assert alpha[y, x][:13].min() > 100
        assert outside[y, x].max() < 2, "heels and toes are on the rim"


@pytest.mark.parametrize("seconds", [1.6, 2.0, 3.0])
def test_the_planted_foot_does_not_slide(seconds):
    clip = render(
        replace(SCENE, walkers=(Walker(((0, 0.2, 0.85), (seconds, 0.65, 0.85))),), frames=40)
    )
    ankles = clip.joints[:, 0, ANKLES, 0]
    # In any quarter of a second one foot is planted, while the body goes on.
    travel = ankles[6:] - ankles[:-6]
    assert np.median(np.abs(travel).min(1)) < 0.15 * travel.mean()


def test_walkers_stand_turn_and_grow_as_they_come_nearer():
    route = ((0, 0.5, 0.7), (2, 0.5, 0.95), (4, 0.5, 0.95), (6, 0.1, 0.95))
    clip = render(replace(EMPTY, fps=10, frames=60, walkers=(Walker(route),)))
    assert clip.boxes[30, 0, 3] > 1.4 * clip.boxes[0, 0, 3]
    np.testing.assert_allclose(clip.joints[28], clip.joints[32], atol=0.05)
    np.testing.assert_allclose(
        clip.heading[[5, 30, 55], 0], np.pi * np.array([0.5, 0.5, 1]), atol=0.01
    )


def test_a_pole_hides_the_mask_but_not_the_box(clip):
    hidden = render(replace(SCENE, poles=(Pole(0.45, width=1.2),)))
    assert hidden.visible[0, 0] and not hidden.visible.all()
    np.testing.assert_array_equal(hidden.boxes, clip.boxes)


def test_the_nearer_walker_is_in_front():
    far, near = (Walker(((0, 0.5, y),), heading=np.pi / 2) for y in (0.8, 0.9))
    both, alone = (render(replace(EMPTY, frames=1, walkers=w)) for w in ((near, far), (near,)))
    np.testing.assert_array_equal(both.masks == 1, alone.masks == 1)
    assert both.visible.all()


def test_a_shadow_darkens_the_ground_from_the_feet_on(clip):
    shaded = render(replace(SCENE, shadow=0.5, frames=1))
    ratio = np.where(shaded.alpha[0] == 0, shaded.frames[0].sum(-1) / clip.frames[0].sum(-1), 1)
    assert ratio.min() == pytest.approx(0.5, abs=0.02)
    joined = ((ratio < 0.9) | (shaded.alpha[0] > 0)).astype(np.uint8)
    assert cv2.connectedComponents(joined)[0] == 2


@pytest.mark.parametrize("extra", [{"cars": (Car(((0, 0, 0.68), (1, 1, 0.68))),)}, {"sway": 2.0}])
def test_cars_and_leaves_move_but_are_in_no_mask(extra):
    clip = render(replace(EMPTY, frames=8, **extra))
    assert changed(clip.frames[0], clip.frames[-1]).mean() > 0.02
    assert not clip.masks.any()


def test_noise_and_exposure_have_the_size_asked_for():
    clean = render(replace(EMPTY, frames=1)).frames[0]
    frames = render(replace(EMPTY, frames=2, noise=3, exposure=((0.04, 0.7),))).frames
    assert (frames[0] - clean.astype(float)).std() == pytest.approx(3, rel=0.05)
    assert frames[1].mean() / clean.mean() == pytest.approx(0.7, abs=0.01)


def test_pan_and_shake_move_picture_and_labels_together():
    still = replace(EMPTY, frames=6, walkers=(Walker(((0, 0.5, 0.85),)),))
    clip = render(replace(still, pan=0.1, shake=2))
    moved = clip.camera[-1] - clip.camera[0]
    first, last = (frame.mean(-1) for frame in clip.frames[[0, -1]])
    np.testing.assert_allclose(cv2.phaseCorrelate(first, last)[0], moved, atol=0.4)
    np.testing.assert_allclose(clip.boxes[-1, 0, :2] - clip.boxes[0, 0, :2], moved, atol=1e-3)


def test_the_demo_is_repeatable_at_any_size():
    scene = demo_scene(size=(161, 91), frames=3)
    first = render(scene)
    assert first.frames.shape == (3, 91, 161, 3)
    np.testing.assert_array_equal(first.frames, render(scene).frames)
    assert first.visible[0].tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Walker(((0, 100, 200),)), "share of the frame's height"),
        (lambda: Walker(((1, 0, 0.8), (1, 1, 0.8))), "times must increase"),
        (lambda: Walker(((0, 0, 0.8),), height=100), "in metres"),
        (lambda: Scene(frames=0), "must be positive"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(("speed", "cadence"), [(0.8, 88), (1.2, 108), (3.0, 170)])
def test_the_cadence_is_usual_for_the_speed(speed, cadence):
    width, height = EMPTY.size
    across = speed * pixels_per_metre(0.85, height) / width
    scene = replace(EMPTY, frames=3)
    first, second, _ = walk(Walker(((0, 0.1, 0.85), (1, 0.1 + across, 0.85))), scene)
    assert 120 * scene.fps * (second.phase - first.phase) == pytest.approx(cadence, rel=0.05)
