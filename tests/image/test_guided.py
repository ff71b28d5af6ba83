from functools import partial

import cv2
import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxpedseg.image import guided_filter

RADIUS = 2
SHAPE = (18, 14)
filtered = jax.jit(partial(guided_filter, radius=RADIUS))


def by_ridge_regression(guide, source, epsilon):
    """The filter's definition: fit each window, then average the fits that cover each pixel."""
    design = np.dstack([guide, np.ones(SHAPE)]).astype(float)
    penalty = np.diag([epsilon] * (design.shape[-1] - 1) + [0])
    total, count = np.zeros(SHAPE), np.zeros(SHAPE)
    for y, x in np.ndindex(SHAPE):
        window = np.s_[max(y - RADIUS, 0) : y + RADIUS + 1, max(x - RADIUS, 0) : x + RADIUS + 1]
        rows, values = design[window].reshape(-1, design.shape[-1]), source[window].ravel()
        fit = np.linalg.solve(rows.T @ rows + len(rows) * penalty, rows.T @ values)
        total[window] += design[window] @ fit
        count[window] += 1
    return total / count


def by_opencv(guide, source, epsilon):
    """He's Algorithm 2, with OpenCV's box filter and NumPy's solver."""

    def mean(planes):
        flat = planes.reshape(*SHAPE, -1)
        return cv2.blur(flat, (2 * RADIUS + 1,) * 2).reshape(planes.shape)

    guide, source = np.atleast_3d(guide).astype(float), source[..., None].astype(float)
    centre, level = mean(guide), mean(source)
    covariance = (
        mean(guide[..., None] * guide[..., None, :]) - centre[..., None] * centre[..., None, :]
    )
    cross = mean(guide * source) - centre * level
    slope = np.linalg.solve(covariance + epsilon * np.eye(guide.shape[-1]), cross[..., None])[
        ..., 0
    ]
    return (mean(slope) * guide).sum(-1) + mean(level[..., 0] - (slope * centre).sum(-1))


def random_pair(seed, channels):
    random = np.random.default_rng(seed)
    return random.random(SHAPE + channels, np.float32), random.random(SHAPE, np.float32)


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([(), (3,)]), st.floats(1e-5, 1.0))
def test_matches_the_definition(seed, channels, epsilon):
    guide, source = random_pair(seed, channels)
    expected = by_ridge_regression(guide, source, epsilon)
    np.testing.assert_allclose(filtered(guide, source, epsilon=epsilon), expected, atol=1e-4)


@pytest.mark.parametrize("channels", [(), (3,)])
def test_matches_opencv_away_from_the_border(channels):
    guide, source = random_pair(0, channels)
    expected = by_opencv(guide, source, 0.01)
    inner = np.s_[2 * RADIUS : -2 * RADIUS, 2 * RADIUS : -2 * RADIUS]
    found = filtered(guide, source, epsilon=0.01)
    np.testing.assert_allclose(found[inner], expected[inner], atol=1e-3)


def test_grey_video_stored_as_colour_is_stable_at_a_tiny_epsilon():
    grey, source = random_pair(0, ())
    guide = np.dstack([grey] * 3)
    expected = by_ridge_regression(guide, source, 1e-7)
    np.testing.assert_allclose(filtered(guide, source, epsilon=1e-7), expected, atol=1e-3)


def test_guide_of_another_size_is_refused():
    with pytest.raises(ValueError, match=r"guide must have shape \(4, 5\) or \(4, 5, 3\)"):
        guided_filter(np.zeros((4, 4)), np.zeros((4, 5)), radius=1, epsilon=0.1)


def test_several_channels_are_filtered_each_on_its_own_by_either_form_of_the_sums():
    guide, source = np.random.default_rng(0).random((2, *SHAPE, 3), np.float32)
    filtered = jax.jit(guided_filter, static_argnames=("radius", "cumulative"))
    together = filtered(guide, source, radius=2, epsilon=0.01, cumulative=True)
    apart = [filtered(guide, source[..., channel], radius=2, epsilon=0.01) for channel in range(3)]
    np.testing.assert_allclose(together, np.dstack(apart), atol=1e-4)
