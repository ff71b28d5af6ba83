"""Every operation works under jit, vmap and grad, on flat images too."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxpedseg import image as ops


def _cluster(rgb):
    points, weights = rgb.reshape(-1, 3), rgb[..., 0].ravel()
    return ops.kmeans(points, weights, ops.seed_centres(points, weights, 3), iterations=2)


OPERATIONS = {
    "lab": ops.rgb_to_lab,
    "grey": ops.to_grey,
    "box": lambda rgb: ops.box_filter(rgb, 2),
    "cumulative box": lambda rgb: ops.box_filter(rgb, 40),
    "grey guide": lambda rgb: ops.guided_filter(rgb[..., 1], rgb[..., 0], radius=2, epsilon=1e-3),
    "colour guide": lambda rgb: ops.guided_filter(rgb, rgb[..., 0], radius=2, epsilon=1e-3),
    "window": lambda rgb: ops.sample_window(
        rgb, ops.Window(rgb[0, 0, :2], 1 + rgb[1, 1, :2]), (5, 4), taps=2
    ),
    "warp": lambda rgb: ops.warp(rgb, rgb[..., :2]),
    "halve": ops.halve,
    "flow": lambda rgb: ops.optical_flow(rgb[..., 0], rgb[..., 1], levels=2, iterations=1),
    "k-means": _cluster,
    "edges": lambda rgb: ops.oriented_edges(rgb, ops.EdgeParams(), radius=1),
    "matte": lambda rgb: ops.bayesian_matte(rgb, GUESS, GUESS % 1 > 0, ops.MattingParams()),
}
TEXTURED = np.random.default_rng(0).uniform(0.1, 0.9, (12, 10, 3)).astype(np.float32)
DIRECTION = np.random.default_rng(1).normal(size=TEXTURED.shape).astype(np.float32)
GUESS = np.tile(np.float32([0, 0, 0, 0, 0.3, 0.7, 1, 1, 1, 1]), (12, 1))
STEP = 1e-4


@pytest.mark.parametrize("name", OPERATIONS)
def test_batched_gradients_are_finite_and_match_differences(name):
    def energy(rgb):
        return jnp.mean(OPERATIONS[name](rgb) ** 2)

    nudged = [TEXTURED + STEP * DIRECTION, TEXTURED - STEP * DIRECTION]
    flat = [np.full_like(TEXTURED, level) for level in (0, 0.5, 1)]
    batch = np.stack([TEXTURED, *nudged, *flat])
    values, gradients = jax.jit(jax.vmap(jax.value_and_grad(energy)))(batch)
    assert np.isfinite(values).all() and np.isfinite(gradients).all()
    np.testing.assert_allclose(values[0], jax.jit(energy)(TEXTURED), rtol=1e-4)
    slope = (values[1] - values[2]) / (2 * STEP)
    found = np.vdot(gradients[0], DIRECTION)
    # Loose, because histogram bins and clipping put kinks between the two nudged images.
    np.testing.assert_allclose(found, slope, rtol=0.08, atol=2e-3 * values[0])
