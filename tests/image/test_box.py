import jax
import numpy as np
import pytest
from scipy import ndimage

from jaxpedseg.image import box_filter
from jaxpedseg.image.box import DIRECT_RADIUS

box = jax.jit(box_filter, static_argnums=1)


def window_mean(image, radius):
    def total(values):
        size = 2 * radius + 1
        return ndimage.uniform_filter(values, size, mode="constant", axes=(0, 1))

    return total(image.astype(float)) / total(np.ones(image.shape))


@pytest.mark.parametrize("shape", [(45, 38), (45, 38, 3)])
@pytest.mark.parametrize("radius", [0, 2, DIRECT_RADIUS + 1, 60])
def test_matches_scipy_on_both_sides_of_the_crossover(shape, radius):
    image = np.random.default_rng(0).random(shape, np.float32)
    np.testing.assert_allclose(box(image, radius), window_mean(image, radius), atol=2e-6)


def test_long_cumulative_sums_keep_small_variations():
    image = 0.9 + 1e-4 * np.random.default_rng(0).random((4, 4000), np.float32)
    radius = DIRECT_RADIUS + 1
    np.testing.assert_allclose(box(image, radius), window_mean(image, radius), atol=3e-7)


def test_bytes_do_not_overflow():
    np.testing.assert_allclose(box(np.full((45, 38), 255, np.uint8), 2), 255, rtol=1e-6)


@pytest.mark.parametrize("radius", [-1, 1.5])
def test_bad_radius_is_refused(radius):
    with pytest.raises(ValueError, match="radius must be a whole number"):
        box_filter(np.zeros((4, 4)), radius)
