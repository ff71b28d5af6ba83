"""The Kalman filter, the ground plane, blind places and cuts, against what they should find."""

import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxpedseg.scene.tracks import blinds, cuts, ground, kalman
from jaxpedseg.scene.tracks.glimpse import View


@given(st.integers(0, 1000))
def test_three_kinds_of_update_agree_with_the_information_filter(seed):
    random = np.random.default_rng(seed)
    root, mean, body = random.normal(size=(6, 12)), random.normal(size=6), random.normal(size=3)
    deviation, covariance = random.uniform(0.5, 3, 3), root @ root.T
    information = np.pad(deviation**-2, (0, 3))
    expected = np.linalg.inv(np.linalg.inv(covariance) + np.diag(information))
    centre = expected @ (np.linalg.solve(covariance, mean) + information * np.pad(body, (0, 3)))

    prior = by_axis = kalman.Gaussian(jnp.asarray(mean), jnp.asarray(covariance))
    for axis in range(3):
        by_axis = jax.jit(kalman.constrain)(by_axis, np.eye(3)[axis], body[axis], information[axis])
    observed = jax.jit(kalman.observe)(prior, body, deviation)
    revised = jax.jit(kalman.revise)(prior, centre[:3], expected[:3, :3], 0.0)
    for found in (by_axis, observed, revised):
        np.testing.assert_allclose(found.mean, centre, atol=1e-3)
        np.testing.assert_allclose(found.covariance, expected, atol=1e-3)


@jax.jit
def oddness(seen, seconds, bodies):
    sightings = ground.learn(ground.Params(), jnp.zeros((3, 3)), seen, seconds)
    return ground.line(ground.Params(), sightings).oddness(bodies)


@given(st.floats(0.1, 1.2))
def test_the_ground_plane_learns_height_by_row(slope):
    def standing(rows, stature=1.0):
        heights = stature * (60 + slope * (rows - 200))
        return np.stack([rows * 0, rows - heights / 2, heights], -1)

    seen, rows = standing(np.linspace(200, 400, 30)), np.array([210.0, 450.0])
    assert (oddness(seen, np.ones(30), standing(rows)) < 0.05).all()
    assert (oddness(seen, np.ones(30), standing(rows, 0.4)) > 1).all()
    assert (oddness(seen, np.zeros(30), standing(rows, 0.4)) < 0.01).all(), "nobody has been seen"


def test_a_sign_that_hides_passers_by_is_learned():
    foreground = jnp.ones((100, 160)).at[40:55, 70:90].set(0)
    view = View(
        jnp.zeros((100, 160, 3), jnp.uint8), foreground, None, 1.0, blinds.empty((100, 160))
    )
    for x in range(20, 140):
        hiding = jax.jit(blinds.learn)(view, np.array([[x, 50.0, 60.0]]), np.array([0.2]))
        view = view._replace(blinds=hiding)
    np.testing.assert_array_equal(view.blinds > 0.5, foreground == 0)


def test_a_view_of_the_same_layout_is_a_cut_only_after_steady_frames():
    sky_over_ground = np.linspace(200, 40, 90)[:, None, None]
    gravel = np.random.default_rng(0).integers(-40, 40, (3, 90, 120, 3))
    views = (sky_over_ground + gravel).astype(np.uint8)

    def cuts_in(*order):
        def step(state, frame):
            return cuts.step(cuts.Params(), state, frame, jnp.zeros(2))

        return jax.lax.scan(step, cuts.init(), views[list(order)])[1][2:].tolist()

    assert cuts_in(0, 0, 0, 1, 1) == [False, True, False]
    assert cuts_in(0, 1, 2, 0, 1) == [False, False, False]


def test_another_scene_is_a_cut_and_a_pan_or_a_change_of_exposure_is_not():
    wide = np.random.default_rng(0).integers(0, 180, (90, 300, 3), np.uint8)

    @jax.jit
    def is_cut(frame, shift):
        before, _ = cuts.step(cuts.Params(), cuts.init(), wide[:, :120], jnp.zeros(2))
        return cuts.step(cuts.Params(), before, frame, shift)[1]

    assert is_cut(wide[:, 180:], np.zeros(2))
    assert not is_cut(wide[:, 10:130], np.array([-10.0, 0.0]))
    assert not is_cut((wide[:, :120] * 1.4).astype(np.uint8), np.zeros(2))
