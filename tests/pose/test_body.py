import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt

from jaxpedseg import pose
from jaxpedseg.image import Window
from jaxpedseg.joints import SIDES
from jaxpedseg.pose import skeleton
from jaxpedseg.pose.likelihoods import Observed
from jaxpedseg.pose.refine import PriorSigma, refine

SHAPE = (128, 96)


def walking(phase, heading, tilt=0.2):
    return pose.Pose(
        jnp.array([47.5, 62.0]), 110.0, heading, pose.gait_angles(phase), jnp.ones(4), tilt
    )


points = jax.jit(lambda *arguments: pose.landmarks(walking(*arguments)))
draw = jax.jit(lambda *arguments: pose.silhouette(walking(*arguments), SHAPE))
phases, headings = st.floats(0, 1), st.floats(-np.pi, np.pi)


@given(phases, headings)
def test_bones_keep_their_length(phase, heading):
    at = dict(zip(pose.JOINTS, np.array(points(phase, heading, 0.0)) / 110, strict=True))
    lengths = [
        np.linalg.norm(at[f"{side}_{upper}"] - at[f"{side}_{lower}"])
        for side in SIDES
        for upper, lower in (("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"))
    ]
    np.testing.assert_allclose(
        lengths, [skeleton.THIGH, skeleton.SHIN, skeleton.UPPER_ARM] * 2, 1e-4
    )


def test_the_left_side_is_on_the_images_right_from_the_front_and_near_when_walking_left():
    left, right = pose.JOINTS.index("left_hip"), pose.JOINTS.index("right_hip")
    front, leftwards = points(0.0, np.pi / 2, 0.2), points(0.0, np.pi, 0.2)
    assert front[left, 0] > front[right, 0]
    assert leftwards[left, 2] > leftwards[right, 2]


@given(phases, headings)
def test_a_mirror_shows_the_other_leg_leading(phase, heading):
    np.testing.assert_allclose(
        draw(phase, heading)[:, ::-1], draw(phase + 0.5, np.pi - heading), atol=2e-3
    )


def test_the_distance_outside_the_body_is_euclidean():
    y, x = np.indices(SHAPE, np.float32)
    distance = np.array(jax.jit(pose.body_distance)(pose.limbs(walking(0.1, 0.5)), x, y))
    outside = distance > 0
    np.testing.assert_allclose(
        distance[outside], distance_transform_edt(outside)[outside], atol=1.2
    )


def test_the_fit_finds_a_pose_that_is_not_the_gaits():
    prior = walking(0.05, 0.2)
    angles = prior.angles._replace(
        hip=prior.angles.hip + jnp.array([0.12, -0.1]), lean=jnp.array(0.15)
    )
    truth = prior._replace(pelvis=prior.pelvis + 2, angles=angles)
    evidence = 2 * pose.silhouette(truth, SHAPE) - 1
    observed = Observed(Window(jnp.zeros(2), jnp.ones(2)), evidence, None, None)
    fit = jax.jit(refine, static_argnums=3)
    seen, blind = (
        fit(PriorSigma(), observed._replace(evidence=e), prior, 4) for e in (evidence, 0 * evidence)
    )

    def error(found):
        return np.linalg.norm(pose.joints(found) - pose.joints(truth), axis=1).mean()

    assert error(seen.pose) < 0.35 * error(prior)
    np.testing.assert_allclose(pose.joints(blind.pose), pose.joints(prior), atol=1e-3)
    assert (seen.joint_spread < blind.joint_spread).all()
