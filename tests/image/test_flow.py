import jax
import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from skimage.registration import optical_flow_ilk

from jaxpedseg.image import optical_flow

PHOTO = ndimage.gaussian_filter(data.camera() / 255, 1.5)[::3, ::3]
Y, X = np.indices((64, 40))
INNER = np.s_[8:-8, 8:-8]
flow_of = jax.jit(optical_flow)


def pair(flow):
    """Two crops of a photograph for which source(x) = target(x + flow) holds exactly."""
    crops = [[Y + 25 + flow[..., 1], X + 65 + flow[..., 0]], [Y + 25, X + 65]]
    return [ndimage.map_coordinates(PHOTO, crop).astype(np.float32) for crop in crops]


def error(found, flow):
    return np.linalg.norm(found - flow, axis=-1)[INNER].mean()


@pytest.mark.parametrize("shift", [(0, 0), (0.4, -0.3), (-3, 2), (5, 1)])
def test_finds_a_shift(shift):
    flow = np.array(shift, float)
    assert error(flow_of(*pair(flow)), flow) < 0.15


def test_is_as_accurate_as_scikit_image_on_a_rotation():
    flow = 0.08 * np.stack([32 - Y, X - 20], -1)
    source, target = pair(flow)
    theirs = np.moveaxis(optical_flow_ilk(source, target, radius=3)[::-1], 0, -1)
    assert error(flow_of(source, target), flow) < 1.25 * error(theirs, flow)


def test_initial_flow_reaches_a_shift_beyond_the_pyramid():
    flow = np.array([0.0, 17.0])
    initial = np.broadcast_to(np.float32([1, 15]), (64, 40, 2))
    found = flow_of(*pair(flow), initial=initial)
    assert np.linalg.norm(found[8:40, 8:-8] - flow, axis=-1).mean() < 0.3


def test_noise_on_a_flat_wall_gives_little_flow():
    source, target = np.random.default_rng(0).normal(0.5, 2 / 255, (2, 64, 40)).astype(np.float32)
    assert error(flow_of(source, target), 0) < 0.3


def test_too_many_levels_are_refused():
    with pytest.raises(ValueError, match="levels must be"):
        optical_flow(np.zeros((8, 8)), np.zeros((8, 8)), levels=4)
