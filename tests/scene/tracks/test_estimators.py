"""The Kalman filter and cuts, against what they should find."""

import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxpedseg.image import as_raster
from jaxpedseg.scene.tracks import cuts, kalman


@given(st.integers(0, 1000))
def test_three_kinds_of_update_agree_with_the_information_filter(seed):
    random = np.random.default_rng(seed)
    root, mean, body = random.normal(size=(6, 12)), random.normal(size=6), random.normal(size=3)
    deviation, covariance = random.uniform(0.5, 3, 3), root @ root.T
    information = np.pad(deviation**-2, (0, 3))
    expected = np.linalg.inv(np.linalg.inv(covariance) + np.diag(information))
    centre = expected @ (np.linalg.solve(covariance, mean) + information * np.pad(body, (0, 3)))

    prior = kalman.Gaussian(jnp.asarray(mean), jnp.asarray(covariance))
    observed = jax.jit(kalman.observe)(prior, body, deviation)
    order = np.array([2, 0, 1])
    reordered = jax.jit(kalman.observe)(prior, body[order], deviation[order], np.eye(3)[order])
    revised = jax.jit(kalman.revise)(prior, centre[:3], expected[:3, :3], 0.0)
    for found in (observed, reordered, revised):
        np.testing.assert_allclose(found.mean, centre, atol=1e-3)
        np.testing.assert_allclose(found.covariance, expected, atol=1e-3)


@given(st.integers(0, 1000), st.floats(0, 1))
def test_a_mix_has_the_moments_of_samples_from_both(seed, share):
    random = np.random.default_rng(seed)
    counts = round(100 * share) + 1, round(100 * (1 - share)) + 1
    clouds = [random.normal(random.normal(size=6), 1, (count, 6)) for count in counts]
    first, second, both = (
        kalman.Gaussian(cloud.mean(0), np.cov(cloud.T, bias=True).reshape(6, 6))
        for cloud in (*clouds, np.concatenate(clouds))
    )
    found = jax.jit(kalman.mix)(counts[0] / sum(counts), first, second)
    np.testing.assert_allclose(found.mean, both.mean, atol=1e-4)
    np.testing.assert_allclose(found.covariance, both.covariance, atol=1e-4)


def test_a_view_of_the_same_layout_is_a_cut_only_after_steady_frames():
    sky_over_ground = np.linspace(200, 40, 90)[:, None, None]
    gravel = np.random.default_rng(0).integers(-40, 40, (3, 90, 120, 3))
    views = (sky_over_ground + gravel).astype(np.uint8)

    def cuts_in(*order):
        def step(state, frame):
            return cuts.step(cuts.Params(), state, as_raster(frame), jnp.zeros(2))

        return jax.lax.scan(step, cuts.init(), views[list(order)])[1][2:].tolist()

    assert cuts_in(0, 0, 0, 1, 1) == [False, True, False]
    assert cuts_in(0, 1, 2, 0, 1) == [False, False, False]


def test_another_scene_is_a_cut_and_a_pan_or_a_change_of_exposure_is_not():
    wide = np.random.default_rng(0).integers(0, 180, (90, 300, 3), np.uint8)

    @jax.jit
    def is_cut(frame, shift):
        before, _ = cuts.step(cuts.Params(), cuts.init(), as_raster(wide[:, :120]), jnp.zeros(2))
        return cuts.step(cuts.Params(), before, as_raster(frame), shift)[1]

    assert is_cut(wide[:, 180:], np.zeros(2))
    assert not is_cut(wide[:, 10:130], np.array([-10.0, 0.0]))
    assert not is_cut((wide[:, :120] * 1.4).astype(np.uint8), np.zeros(2))
