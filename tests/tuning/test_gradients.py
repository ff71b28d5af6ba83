"""Gradients through `scene.step`, and through the cheaper replay of one person.

The particle filter's is tested against a Kalman filter in tests/pose, and the background model's
against finite differences in tests/background.
"""

import dataclasses
from functools import partial

import jax
import numpy as np
import pytest

from jaxpedseg import background, person, pose, scene, synthetic, tuning
from jaxpedseg.image import Window
from jaxpedseg.person import appearance, paper_cues
from jaxpedseg.pose import refine
from jaxpedseg.pose.likelihoods import Observed
from jaxpedseg.pose.settings import Config as PoseConfig
from jaxpedseg.scene.tracks import Detections
from jaxpedseg.tuning.fitting import targets
from jaxpedseg.tuning.fitting.batches import stacked

WINDOW, FRAMES = (32, 32), 8
# The inputs are tiny, so compiling is all the cost.
quickly = partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})


@pytest.fixture(scope="module")
def clip():
    """Two people who overlap, before a camera that shakes."""
    walkers = (
        synthetic.Walker(((0, 0.42, 0.97), (2, 0.8, 0.97))),
        synthetic.Walker(((0, 0.58, 0.9), (2, 0.2, 0.9))),
    )
    return synthetic.render(
        synthetic.Scene((128, 96), frames=FRAMES, walkers=walkers, shadow=0.6, shake=2.0)
    )


def mask_target(clip, walker):
    window = person.window_around(clip.boxes[-1, walker], WINDOW)
    return targets.mask_target(
        clip.frames[-1], np.int16(clip.masks[-1]), walker, window, WINDOW, 400, True
    )


def scene_replay(config, clip):
    boxes = np.float32(clip.boxes)
    boxes[-2:, 0, 3] *= 0.8  # as when the legs go out of sight
    # Boxes that are only guessed get some slack, as the tracker's own do.
    found = stacked(
        [
            Detections(row, np.int32([1, 2]), np.ones(2, np.float32), np.array([True, n < 2]))
            for n, row in enumerate(boxes)
        ]
    )
    seen = scene.Observation(clip.frames, np.full(FRAMES, 0.04, np.float32), found)
    masks = stacked([mask_target(clip, walker) for walker in (0, 1, 0)])
    masks.loss_weights[2] = 0  # an empty slot
    joints = stacked([targets.joint_target(skeleton, 45) for skeleton in (*clip.joints[-1], None)])
    state = quickly(partial(scene.init, config))(scene.Params(), clip.frames[:1])
    return tuning.SceneReplay(state, seen, masks, joints)


@pytest.mark.slow
def test_gradients_reach_the_pose_and_the_background_through_the_scan_of_a_run(clip):
    few = person.cues.network, person.cues.foreground, person.cues.in_box
    config = scene.Config(
        dataclasses.replace(background.PAPER[0], working_pixels=12_000),
        scene.tracks.Config(capacity=3),
        person.Config(
            WINDOW,
            few,
            few,
            (),
            colour_guide=False,
            pose=PoseConfig(16, refinement_steps=0, leg_likelihoods=True),
        ),
    )
    gradient = quickly(jax.grad(lambda params, replay: replay.losses(config, params).sum()))
    params, replay = jax.tree.map(np.float32, scene.Params()), scene_replay(config, clip)
    black = replay.observations._replace(frame=np.zeros_like(clip.frames))
    replays = replay, replay._replace(observations=black)
    slopes = tuning.named(stacked([gradient(params, replay) for replay in replays]))
    assert " ".join(name for name in slopes if not np.isfinite(slopes[name]).all()) == ""
    wanted = tuning.chosen(
        [
            "person.pose.dynamics",
            "person.pose.likelihoods",
            "slack",
            "background.luma_bandwidth",
            "person.*.in_network",
        ]
    )
    assert " ".join(name for name in wanted if not slopes[name].any()) == ""


@pytest.mark.slow
def test_the_gradient_of_the_poses_fit_agrees_with_finite_differences():
    def walker(phase):
        return pose.Pose(np.float32([16, 17]), 28.0, 0.4, pose.gait_angles(phase), np.ones(4))

    truth, prior, image = walker(0.1), walker(0.16), np.zeros((*WINDOW, 3))
    evidence = 2 * pose.silhouette(truth, WINDOW) - 1
    observed = Observed(Window(np.zeros(2), np.ones(2)), evidence, image, image[..., :2])

    @quickly
    @jax.value_and_grad
    def slope(offsets):
        sigmas = refine.PriorSigma(*np.float32(refine.PriorSigma()) * jax.numpy.exp(offsets))
        fitted = refine.refine(sigmas, observed, prior, steps=2).pose
        return ((pose.joints(fitted) - pose.joints(truth)) ** 2).sum()

    nudges = 0.01 * np.eye(len(refine.PriorSigma._fields), dtype=np.float32)
    _, gradient = slope(0 * nudges[0])
    differences = [(slope(nudge)[0] - slope(-nudge)[0]) / 0.02 for nudge in nudges]
    assert np.count_nonzero(gradient) >= 12, "those of the arms and of given joints may have none"
    np.testing.assert_allclose(gradient, differences, rtol=0.15, atol=0.03 * np.abs(gradient).max())


@pytest.mark.slow
def test_a_persons_replay_agrees_with_finite_differences(clip):
    usual, start = person.Config(window=WINDOW), scene.Params()
    config = scene.Config(
        person=dataclasses.replace(
            usual,
            mask_cues=(*usual.mask_cues, paper_cues.skeleton, paper_cues.persistence),
            pass_cues=(person.cues.local_colour, paper_cues.mean_motion),
        )
    )
    free, boxes = tuning.chosen(["cues"]), np.float32(clip.boxes[-2:, 0])
    odds = np.where(clip.masks[-1] > 0, np.float32(3), np.float32(-3))
    scenery = background.Output(None, odds, clip.frames[0] / np.float32(255), np.zeros(2), 0.5)

    target = mask_target(clip, 0)

    @quickly
    def recorded():
        views = jax.vmap(lambda *row: person.observe(WINDOW, *row, scenery, 1))(
            clip.frames[-2:], boxes
        )
        first = jax.tree.map(lambda leaf: leaf[0], views)
        upright = person.no_figure().pose
        poses = jax.vmap(lambda box: upright._replace(pelvis=box[:2] + box[2:] / 2, height=box[3]))(
            boxes
        )
        past = appearance.first_look(start.person.learning, first, jax.nn.sigmoid(first.foreground))
        return tuning.PersonReplay(past, views, poses, np.float32([0.04, 0.04]), target)

    @quickly
    @jax.value_and_grad
    def slope(offsets, replay):
        return replay.losses(config, tuning.shifted(start, free, offsets)).sum()

    replay, nudges = (
        recorded(),
        0.02 * np.eye(len(tuning.no_offsets(start, free)), dtype=np.float32),
    )
    _, gradient = slope(0 * nudges[0], replay)
    differences = [(slope(nudge, replay)[0] - slope(-nudge, replay)[0]) / 0.04 for nudge in nudges]
    assert np.count_nonzero(np.abs(gradient) > 1e-3) > 20
    # The gradient leaves out how the last mask starts the optical flow.
    np.testing.assert_allclose(gradient, differences, rtol=0.1, atol=6e-4)


def test_the_joint_loss_ignores_the_naming_of_sides_and_joints_left_out():
    angles = pose.gait_angles(0.1, 0.4, 1.8, 0.0)
    posed = person.no_figure().pose._replace(angles=angles, height=100.0)
    joints = np.array(pose.joints(posed))
    some = np.where(np.arange(len(joints))[:, None] < 6, np.nan, joints)
    losses = [
        tuning.joint_loss(posed, targets.joint_target(labels, 100))
        for labels in (joints, joints[pose.OTHER_SIDE], some, np.add(joints, [0, 5]))
    ]
    np.testing.assert_allclose(losses, [0.01, 0.01, 0.01, 0.05], atol=1e-3)
