"""Training's samples keep their labels, and its coordinates fold back into plain layers."""

import importlib
import json
from pathlib import Path

import cv2
import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxpedseg.joints import JOINTS
from jaxpedseg.network.layers import Layer

HAND = JOINTS.index("left_wrist"), JOINTS.index("right_wrist")


@pytest.fixture(scope="module")
def train():
    """Imports a module of scripts/train, which is not installed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2])
        yield lambda name: importlib.import_module(f"scripts.train.{name}")


@pytest.fixture(scope="module")
def picture(train, tmp_path_factory):
    """A white block on black, whose left wrist is a red spot."""
    data, records = tmp_path_factory.mktemp("data"), train("sets.records")
    mask = np.zeros((400, 300), bool)
    mask[60:360, 100:200] = True
    image = np.repeat(255 * mask[..., None], 3, -1).astype(np.uint8)
    image[180:220, 160:200] = 0, 0, 255
    cv2.imwrite(str(data / "block.png"), image)
    joints = records.skeleton(["left_wrist"], np.array([[180, 200, 1]]))
    people = [records.person(None, joints, records.encode(mask))]
    (data / "prepared").mkdir()
    record = records.picture("block.png", (300, 400), people, exhaustive=True)
    (data / "prepared/blocks.json").write_text(json.dumps([record]))
    return train("pictures").load_sets(data)["blocks"][0]


@given(st.integers(0, 1000), st.floats(0.25, 0.6))
def test_a_placed_photo_keeps_its_mask_box_and_sides(train, picture, seed, scale):
    canvas, person = train("canvas"), picture.people[0]
    middle = np.array([48.0, 64.0])
    placement = canvas.place(
        np.random.default_rng(seed), canvas.centre(person.box), middle, np.full(2, scale)
    )
    rgb, alpha = canvas.warp(picture, placement, (128, 96), person)
    rows, columns = np.indices(alpha.shape) + 0.5
    centroid = [np.average(axis, weights=alpha) for axis in (columns, rows)]
    np.testing.assert_allclose(centroid, canvas.centre(placement.box(person.box)), atol=0.4)
    assert rgb[alpha > 0.99, 0].mean() > 250

    x, y, known = placement.joints(person.joints)[HAND[int(np.linalg.det(placement.linear) < 0)]]
    assert known
    np.testing.assert_allclose(rgb[int(y), int(x)], [255, 0, 0], atol=10)


@pytest.mark.parametrize("shape", [(4, 6), (3, 3, 4), (3, 3, 4, 6)])
def test_a_change_acts_on_standardised_inputs(train, shape):
    conditioning, random = train("conditioning"), np.random.default_rng(0)

    def layer():
        return Layer(*(np.float32(random.normal(size=size)) for size in (shape, shape[-1])))

    features = np.float32(random.normal(5, [1, 2, 3, 2], (3, 6, 6, 4)))
    start, change = {"stem": layer()}, {"stem": layer()}
    _, scales = conditioning.measured(start, lambda probes: probes["stem"](features), False)
    found = conditioning.changed(start, change, scales)["stem"](features)
    standard = (features - features.mean((0, 1, 2))) / features.std((0, 1, 2))
    expected = start["stem"](features) + scales["stem"].gain * change["stem"](standard)
    np.testing.assert_allclose(found[:, 1:-1, 1:-1], expected[:, 1:-1, 1:-1], atol=5e-3)


def test_descent_fits_a_layer(train):
    descent, random = train("descent"), np.random.default_rng(0)
    features = np.float32(random.normal(3, 1, (8, 4, 4, 6)))
    wanted = features @ np.float32(random.normal(0, 0.3, (6, 5)))
    weights = start = {"person.top": Layer(np.zeros((6, 5), np.float32), np.zeros(5, np.float32))}
    _, scales = train("conditioning").measured(start, lambda w: w["person.top"](features), False)
    slope = jax.jit(
        jax.value_and_grad(lambda w: ((w["person.top"](features) - wanted) ** 2).mean())
    )
    state = descent.init(start)
    for rate in np.linspace(0.2, 0, 200):
        state, weights = descent.step(state, start, scales, [slope(weights)[1]], rate)
    assert slope(weights)[0] < 0.01 * slope(start)[0]
