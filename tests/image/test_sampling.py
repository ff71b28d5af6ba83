import cv2
import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from jaxpedseg.image import (
    Raster,
    Window,
    double,
    halve,
    sample_points,
    sample_window,
    warp,
    window_inside,
)

FRAME = np.random.default_rng(0).integers(0, 256, (24, 30, 3), np.uint8)
SHAPE = (8, 10)
cut = jax.jit(sample_window, static_argnames=("shape", "taps"))


def by_scipy(plane, points):
    where = [points[..., 1], points[..., 0]]
    return ndimage.map_coordinates(plane.astype(float), where, order=1, mode="nearest")


def grid(shape):
    return np.stack(np.indices(shape)[::-1], -1).astype(np.float32)


def pairs(low, high):
    return st.tuples(st.floats(low, high), st.floats(low, high)).map(np.float32)


@settings(max_examples=30)
@given(pairs(-15, 40), pairs(0.1, 4))
def test_window_matches_scipy_in_and_out_of_the_frame(origin, step):
    window = Window(origin, step)
    points = window.to_source(grid(SHAPE))
    expected = np.dstack([by_scipy(FRAME[..., channel], points) for channel in range(3)])
    np.testing.assert_allclose(cut(FRAME, window, SHAPE), expected, atol=5e-3)
    np.testing.assert_allclose(window.from_source(points), grid(SHAPE), atol=1e-3)


def test_taps_average_the_area_of_each_pixel():
    found = cut(FRAME, Window(np.ones(2), np.full(2, 3.0)), SHAPE, taps=3)
    expected = cv2.resize(FRAME.astype(np.float32), SHAPE[::-1], interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(found, expected, atol=1e-2)


def test_inside_marks_the_pixels_over_the_image():
    inside = window_inside(Window(np.array([-4.0, 18.0]), np.full(2, 2.0)), SHAPE, FRAME.shape)
    expected = np.zeros(SHAPE)
    expected[:3, 2:] = 1
    np.testing.assert_array_equal(inside, expected)


def test_points_and_warp_match_scipy():
    plane = FRAME[..., 0]
    flow = np.random.default_rng(1).normal(0, 4, (*plane.shape, 2)).astype(np.float32)
    points = grid(plane.shape) + flow
    np.testing.assert_allclose(sample_points(plane, points), by_scipy(plane, points), atol=5e-3)
    np.testing.assert_allclose(warp(plane, flow), by_scipy(plane, points), atol=5e-3)


def test_halve_matches_opencv_and_drops_an_odd_edge():
    expected = cv2.resize(FRAME[:22].astype(np.float32), (15, 11), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(halve(FRAME[:23]), expected, atol=1e-4)


def test_flow_of_another_size_is_refused():
    with pytest.raises(ValueError, match=r"flow must have shape \(24, 30, 2\)"):
        warp(FRAME, np.zeros((24, 30)))


@pytest.mark.parametrize("shape", [(24, 30), (25, 3)])
def test_double_is_bilinear(shape):
    small = halve(FRAME[:, : shape[1]])
    points = grid(shape) / 2 - 0.25
    np.testing.assert_allclose(double(small, shape), sample_points(small, points), atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1)])
def test_images_one_pixel_across_can_be_sampled(shape):
    plane, points = FRAME[: shape[0], : shape[1], 0], grid((4, 4)) * 1.7 - 0.4
    np.testing.assert_allclose(sample_points(plane, points), by_scipy(plane, points), atol=5e-3)


@jax.jit
def from_a_raster(raster, window):
    return sample_window(raster, window, (9, 7)), raster.nearest(*window.axes((9, 7)))


@given(st.integers(2, 20), st.integers(1, 20), st.floats(-5, 20), st.floats(0.2, 3))
def test_a_padded_raster_of_any_size_samples_as_scipy_does(width, height, origin, step):
    image = np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)
    pixels = np.full((400, 3), 77, np.uint8)
    pixels[: width * height] = image.reshape(-1, 3)
    window = Window(np.float32([origin, origin / 2]), np.float32([step, step]))
    found, nearest = from_a_raster(Raster(pixels, np.int32([width, height])), window)
    y, x = np.indices((9, 7)) * step + [[[origin / 2]], [[origin]]]
    expected = ndimage.map_coordinates(image[..., 1].astype(float), [y, x], order=1, mode="nearest")
    np.testing.assert_allclose(found[..., 1], expected, atol=0.01)
    assert np.isin(nearest[1], image[..., 1]).all()
