"""The layers against XLA's own grouped convolution."""

import jax
import numpy as np
import pytest
from jax import lax

from jaxpedseg.network.layers import depthwise, pixel_shuffle


@pytest.mark.parametrize(
    ("size", "stride", "shape"), [(3, 1, (4, 3)), (5, 2, (8, 6)), (3, 2, (5, 7))]
)
def test_depthwise_and_both_its_gradients_are_those_of_a_grouped_convolution(size, stride, shape):
    random = np.random.default_rng(size + stride)
    features = random.normal(size=(2, *shape, 4)).astype(np.float32)
    kernel = random.normal(size=(size, size, 4)).astype(np.float32)

    def grouped(features, kernel, stride):
        return lax.conv_general_dilated(
            features,
            kernel[:, :, None],
            (stride, stride),
            [(size // 2,) * 2] * 2,
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
            feature_group_count=4,
        )

    def results(layer):
        output, pull_back = jax.vjp(lambda *both: layer(*both, stride), features, kernel)
        return output, *pull_back(jax.numpy.sin(output))

    ours, theirs = (jax.jit(results, static_argnums=0)(layer) for layer in (depthwise, grouped))
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_pixel_shuffle_lays_channels_out_row_by_row():
    features = np.arange(8).reshape(1, 1, 2, 4)
    np.testing.assert_array_equal(pixel_shuffle(features), [[[0, 1, 4, 5], [2, 3, 6, 7]]])
