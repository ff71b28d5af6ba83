import cv2
import jax
import numpy as np
import pytest

from jaxpedseg import pose, shape
from jaxpedseg.synthetic import Scene, Walker, render

CONFIG, PARAMS, TREE = shape.Config(), shape.Params(), shape.default_tree()
match = jax.jit(shape.match, static_argnums=0)
LEGS = [i for i, name in enumerate(pose.JOINTS) if name.endswith(("hip", "knee", "ankle"))]


@pytest.fixture(scope="module")
def clip():
    walker = Walker(((0, 0.25, 0.95), (1.5, 0.75, 0.95)), girth=1.2)
    return render(Scene(size=(200, 200), fps=8, frames=12, walkers=(walker,)))


def f_measure(silhouette, mask):
    found = np.asarray(silhouette) > 0.5
    return 2 * np.sum(found & (mask > 0)) / (found.sum() + np.sum(mask > 0))


def leg_error(joints, truth, height):
    """In body heights, with the sides exchanged if that fits better."""
    found, truth = np.reshape(joints[LEGS, :], (3, 2, 2)), truth[LEGS].reshape(3, 2, 2)
    return (
        min(np.linalg.norm(legs - truth, axis=-1).mean() for legs in (found, found[:, ::-1]))
        / height
    )


def test_finds_the_pose_in_still_images(clip):
    scores, errors, facing = [], [], []
    for frame, mask, [box], [joints] in zip(
        clip.frames, clip.masks, clip.boxes, clip.joints, strict=True
    ):
        found = match(CONFIG, PARAMS, TREE, frame / np.float32(255), box)
        scores.append(f_measure(found.silhouette, mask))
        errors.append(leg_error(found.joints, joints, box[3]))
        facing.append(np.cos(found.heading) > 0.5)
    assert np.mean(scores) > 0.85 and np.mean(errors) < 0.025 and np.mean(facing) > 0.8


def test_the_foreground_alone_finds_a_person_in_a_misplaced_box_of_wide_pixels(clip):
    mask = cv2.resize(clip.alpha[3] / np.float32(255), (100, 200), interpolation=cv2.INTER_AREA)
    box = clip.boxes[3, 0] / np.float32([2, 1, 2, 1]) + np.float32([1.5, -2, 0, 0])
    found = match(CONFIG, PARAMS, TREE, np.zeros((200, 100, 3), np.float32), box, mask, 2.0)
    assert f_measure(found.silhouette, mask > 0.5) > 0.78
    joints = (found.joints + 0.5) * np.array([2, 1]) - 0.5
    assert leg_error(joints, clip.joints[3, 0], box[3]) < 0.03


def test_a_tree_of_ones_own_people_recognises_them(clip):
    tree = shape.build_tree(clip.masks[:4], clip.joints[:4, 0], phase=np.arange(4))
    config = shape.Config("exhaustive")
    for index in range(4):
        found = match(
            config, PARAMS, tree, clip.frames[index] / np.float32(255), clip.boxes[index, 0]
        )
        assert found.index == found.phase == index
        np.testing.assert_allclose(found.joints, clip.joints[index, 0, :14], atol=2)
        assert f_measure(found.silhouette, clip.masks[index]) > 0.92


def test_every_weight_has_a_gradient_and_flat_images_and_empty_boxes_are_finite(clip):
    def distance(params, image, box):
        return shape.match(
            shape.Config("tree", 6), params, TREE, image, box, image[..., 0]
        ).distance

    image, box = clip.frames[3] / np.float32(255), clip.boxes[3, 0] + np.float32([3, 0, 0, 0])
    images, boxes = np.stack([image, 0 * image, image]), np.stack([box, box, 0 * box])
    # So low that some points prefer an edge at another angle, and the match leaves the box.
    params = PARAMS._replace(turn=0.1, drift=1e-4)
    gradients = jax.jit(jax.vmap(jax.grad(distance), (None, 0, 0)))(params, images, boxes)
    for path, leaf in jax.tree.leaves_with_path(gradients):
        assert np.isfinite(leaf).all() and leaf[0] != 0, path


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="divide bytes by 255"):
        shape.match(CONFIG, PARAMS, TREE, np.zeros((9, 9, 3), np.uint8), np.ones(4))
    with pytest.raises(ValueError, match=r"foreground must have shape \(9, 9\)"):
        shape.match(CONFIG, PARAMS, TREE, np.zeros((9, 9, 3)), np.ones(4), np.zeros((3, 3)))
    with pytest.raises(ValueError, match="guided, tree or exhaustive"):
        shape.Config("best")
