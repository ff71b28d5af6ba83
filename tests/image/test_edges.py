import jax
import numpy as np
import pytest

from jaxpedseg.image import ORIENTATIONS, EdgeParams, oriented_edges, oriented_steps

Y, X = np.indices((25, 25)) - 12
edges_of = jax.jit(oriented_edges)
NO_CUES = EdgeParams(brightness=0.0, colour=0.0, texture=0.0)


def split(orientation, first, second):
    angle = orientation * np.pi / ORIENTATIONS
    side = np.clip(0.5 + X * np.cos(angle) + Y * np.sin(angle), 0, 1)[..., None]
    return ((1 - side) * first + side * second + np.zeros(3)).astype(np.float32)


@pytest.mark.parametrize("orientation", range(ORIENTATIONS))
def test_a_straight_edge_is_strongest_on_itself_and_at_its_own_angle(orientation):
    image = split(orientation, 0.3, 0.6)
    edges = edges_of(image, EdgeParams(texture=0.0))
    assert edges[:, 12, 12].argmax() == orientation
    assert edges[orientation, 12, 12] > 0.6
    angle = orientation * np.pi / ORIENTATIONS
    assert edges[:, np.abs(X * np.cos(angle) + Y * np.sin(angle)) > 6].max() < 1e-3
    # Less than the whole step, because the pixels on the cut count for both halves.
    assert 0.22 < oriented_steps(image[..., 0])[orientation, 12, 12] < 0.3


def test_brightness_is_the_chi_squared_distance_of_the_halves():
    # Black and white share no bin; the cut's own column, which is black, counts for both halves.
    image = np.float32(np.dstack([X > 0] * 3))
    white = oriented_steps(image[..., 0])[0, 12, 12]
    chi_squared = (white**2 / white + white**2 / (2 - white)) / 2
    found = edges_of(image, NO_CUES._replace(brightness=1.0))[0, 12, 12]
    assert found == pytest.approx(1 - np.exp(-np.sqrt(chi_squared)), abs=0.01)


@pytest.mark.parametrize(
    ("cue", "blind", "image"),
    [
        (
            "colour",
            "brightness",
            split(0, np.array([0.75, 0.35, 0.35]), np.array([0.2, 0.55, 0.3])),
        ),
        ("texture", "colour", split(0, *(0.3 + 0.4 * (v[..., None] // 2 % 2) for v in (X, Y)))),
    ],
)
def test_each_cue_sees_a_border_that_another_cannot(cue, blind, image):
    seen, missed = (edges_of(image, NO_CUES._replace(**{c: 1.0}))[0, 12, 12] for c in (cue, blind))
    assert seen > 0.3 and missed < 0.05
