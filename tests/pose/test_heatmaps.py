import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxpedseg import pose
from jaxpedseg.image import Window
from jaxpedseg.pose import heatmaps
from jaxpedseg.pose.first import first_stride
from jaxpedseg.pose.keypoints import OTHER_LIMB
from jaxpedseg.pose.settings import Params

WINDOW, HEAT = (
    Window(np.float32([-46, -12]), np.float32([4, 4])),
    heatmaps.HeatmapWeights(reach=0.08),
)


@jax.jit
def walker(phase, heading):
    """The joints of someone 100 pixels tall, whose head is at the origin."""
    angles = pose.gait_angles(phase, pose.TYPICAL_STEP, pose.TYPICAL_CADENCE, 0.0)
    return pose.joints(pose.Pose(np.float32([0, 50]), 100.0, heading, angles, np.ones(4)))


def peaks_at(*poses):
    x, y = (np.asarray(axis)[..., None] for axis in WINDOW.axes((32, 24)))
    bumps = sum(
        np.exp(-((x - p[:, 0]) ** 2 + (y - p[:, 1]) ** 2) / 18) for p in map(np.array, poses)
    )
    return heatmaps.Heatmaps.from_logits(WINDOW, np.log(bumps + 1e-9))


def test_the_true_pose_is_likeliest_and_exchanged_limbs_are_told():
    truth, other = walker(0.05, 0.0), walker(0.3, 0.0)
    poses = np.stack([truth, truth[OTHER_LIMB], other])
    found = jax.jit(heatmaps.log_likelihoods)(HEAT, peaks_at(truth), poses)
    np.testing.assert_allclose(found[0, :2], found[1, 1::-1], rtol=1e-5)
    assert found[0, 0] > max(found[0, 1], *found[2]) + 3


def test_each_joint_is_drawn_to_the_nearer_of_two_peaks_and_a_flat_map_draws_nothing():
    truth, targets = walker(0.0, 0.0), jax.jit(heatmaps.targets)
    ankles = np.array([pose.JOINTS.index(f"{side}_ankle") for side in ("left", "right")])
    points, precision = targets(HEAT, peaks_at(truth, truth[OTHER_LIMB]), truth + 4, False, 100.0)
    np.testing.assert_allclose(points[ankles], truth[ankles], atol=1)
    flat = heatmaps.Heatmaps.from_logits(WINDOW, np.zeros((32, 24, 18)))
    assert (targets(HEAT, flat, truth, False, 100.0)[1] < 0.02 * precision)[ankles].all()


@given(st.integers(0, 11), st.sampled_from([0, 1, 3, 4, 5, 7]))
def test_the_first_stride_is_the_one_that_the_heatmaps_show(phase, heading):
    stride = phase / 12, heading * np.pi / 4
    box = np.float32([-19.5, 0.5, 40, 100])
    found = jax.jit(first_stride)(Params(), peaks_at(walker(*stride)), box)
    np.testing.assert_allclose(found, stride, atol=1e-5)
