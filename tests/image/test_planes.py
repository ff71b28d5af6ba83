import cv2
import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from jaxpedseg.background import colours
from jaxpedseg.image import blocks, stencils

PLANE = np.random.default_rng(0).random((12, 18), np.float32)
translate = jax.jit(lambda offset: stencils.translate(stencils.extend(PLANE, 5), 5, offset))


def test_colours_are_opencvs_and_convert_back():
    rgb = np.random.default_rng(1).random((3, 4, 5), np.float32)
    luma, red, blue = cv2.split(cv2.cvtColor(np.dstack(rgb), cv2.COLOR_RGB2YCrCb))
    np.testing.assert_allclose(colours.to_ycc(rgb), [luma, blue - 0.5, red - 0.5], atol=1e-3)
    np.testing.assert_allclose(colours.to_rgb(colours.to_ycc(rgb)), rgb, atol=1e-5)


@pytest.mark.parametrize("factor", [2, 3])
def test_resizing_is_opencvs(factor):
    small = cv2.resize(PLANE, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    large = cv2.resize(PLANE, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
    shrunk, enlarged = jax.jit(lambda x: (blocks.shrink(x, factor), blocks.enlarge(x, factor)))(
        PLANE
    )
    np.testing.assert_allclose(shrunk, small, atol=1e-5)
    np.testing.assert_allclose(enlarged.reshape(large.shape), large, atol=1e-5)


def test_dilation_is_scipys():
    np.testing.assert_array_equal(stencils.dilate(PLANE, 2), ndimage.maximum_filter(PLANE, 5))


@given(st.floats(-4, 4), st.floats(-4, 4))
def test_translation_is_scipys(dx, dy):
    expected = ndimage.shift(PLANE, (-dy, -dx), order=1, mode="nearest")
    np.testing.assert_allclose(translate(np.float32([dx, dy])), expected, atol=1e-5)
