import jax
import jax.numpy as jnp
import numpy as np

from jaxpedseg import pose, scene

CONFIG = scene.Config(tracks=scene.tracks.Config(capacity=1), lag=6)
FRAMES, WRIST = 20, pose.JOINTS.index("left_wrist")


@jax.jit
def report(hips, exchanged):
    """What is reported for a walker whose tracker found these hips, and was given one wrist."""
    start = scene.lookahead.init(CONFIG)
    blank = jax.tree.map(lambda leaf: leaf[0], start.records)
    yes = jnp.ones(1, bool)
    tracks = blank.tracks._replace(ids=jnp.array([7]), seen=yes, confirmed=yes)

    def step(state, index):
        angles = blank.figures.pose.angles._replace(hip=hips[index][None])
        figures = blank.figures._replace(
            pose=blank.figures.pose._replace(angles=angles),
            exchanged=exchanged[index][None],
            keypoints=pose.Keypoints(
                jnp.full((1, 18, 2), index**2.0), jnp.arange(18)[None] == WRIST
            ),
        )
        record = scene.Record(tracks, figures, 0.04)
        return scene.lookahead.step(CONFIG, scene.Params(), state, record, index < FRAMES)

    people = jax.lax.scan(step, start, jnp.arange(FRAMES + CONFIG.lag))[1]
    return people.ids[:, 0], jax.tree.map(lambda leaf: leaf[CONFIG.lag :, 0], people)


RAMP = np.linspace([0.3, -0.5], [0.6, -0.1], FRAMES)


def test_frames_come_out_after_the_lag_and_steady_motion_is_not_delayed():
    ids, walker = report(RAMP, np.zeros(FRAMES, bool))
    np.testing.assert_array_equal(ids, [0] * CONFIG.lag + [7] * FRAMES)
    np.testing.assert_allclose(walker.hip_flexion, RAMP, atol=1e-5)


def test_jitter_is_smoothed():
    noise = np.random.default_rng(0).normal(0, 0.05, RAMP.shape)
    _, walker = report(RAMP + noise, np.zeros(FRAMES, bool))
    assert np.std(walker.hip_flexion - RAMP) < 0.7 * noise.std()


def test_frames_that_are_still_held_take_the_sides_as_later_named():
    corrected = np.arange(FRAMES) >= 5
    _, walker = report(np.where(corrected[:, None], RAMP, RAMP[:, ::-1]), corrected)
    np.testing.assert_allclose(walker.hip_flexion, RAMP, atol=1e-5)


def test_a_given_joint_is_neither_smoothed_nor_renamed():
    _, walker = report(RAMP, np.arange(FRAMES) >= 5)
    np.testing.assert_allclose(walker.joints[:, WRIST, 0], np.arange(FRAMES) ** 2, 1e-6)
    np.testing.assert_array_equal(walker.joint_confidence.nonzero()[1], [WRIST] * FRAMES)
