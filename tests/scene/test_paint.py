from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxpedseg import person
from jaxpedseg.image import as_raster
from jaxpedseg.scene.occlusion import occluders
from jaxpedseg.scene.paint import paint

WINDOW = (16, 16)


@pytest.fixture(scope="module", params=["cpu", "default"])
def platform(request):
    """Takes the CPU's form of each operation, and then the accelerators'."""

    def chosen(*arguments, **forms):
        return forms.get(request.param, forms["default"])(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jax.lax, "platform_dependent", chosen)
        yield request.param


@partial(jax.jit, static_argnums=0)
def by_tiles_and_whole(_, frame, boxes, coefficients, present):
    masks = person.Mask(
        jax.vmap(lambda box: person.window_around(box, WINDOW))(boxes), coefficients
    )
    owners = paint(as_raster(frame), masks, present).reshape(frame.shape[:2])
    return owners, jax.vmap(person.lift, (0, None))(masks, frame)


@given(st.integers(0, 999), st.lists(st.booleans(), min_size=3, max_size=3))
def test_each_pixel_goes_to_the_best_odds_wherever_the_boxes_lie(platform, seed, present):
    rng = np.random.default_rng(seed)
    frame = rng.integers(0, 256, (70, 130, 3), np.uint8)
    boxes = np.hstack([rng.uniform(-60, 140, (3, 2)), rng.uniform(2, 120, (3, 2))])
    owners, odds = by_tiles_and_whole(
        platform, frame, boxes, rng.normal(0, 2, (3, *WINDOW, 4)), np.array(present)
    )
    odds = np.concatenate(
        [np.zeros((1, 70, 130)), np.where(np.reshape(present, (3, 1, 1)), odds, -1)]
    )
    chosen = np.take_along_axis(odds, np.array(owners)[None], 0)[0]
    np.testing.assert_allclose(chosen, odds.max(0), atol=1 / 16)


def test_a_mask_takes_its_edge_from_the_full_frame():
    frame = np.zeros((200, 200, 3), np.uint8)
    frame[:, 101:, 0] = 255
    redness = jnp.broadcast_to(jnp.array([2.0, 0, 0, -1]), (*WINDOW, 4))
    mask = person.Mask(person.window_around(jnp.array([0.0, 0, 200, 200]), WINDOW), redness)
    np.testing.assert_array_equal(person.lift(mask, frame) > 0, frame[..., 0] > 0)


def test_whoever_stands_lower_hides_the_other(platform):
    boxes = jnp.array([[0.0, 0, 40, 100], [30, 10, 40, 100], [500, 0, 40, 100], [0, 5, 40, 100]])
    masks, present = jnp.ones((4, *WINDOW)), jnp.array([True, True, True, False])
    around = jax.jit(lambda slot: occluders(slot, boxes, masks, present))
    nearer, farther = around(0)
    assert nearer[8, -1] == 1 and nearer[8, 0] == 0 and not farther.any()
    nearer, farther = around(1)
    assert farther[8, 0] == 1 and not nearer.any()
    assert not np.any(around(2))
