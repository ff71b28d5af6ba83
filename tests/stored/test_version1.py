"""Files that release 0.1.0 wrote, by `write.py`. Every later release must open them whole."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxpedseg
from jaxpedseg import shape
from jaxpedseg.evaluation import metrics
from jaxpedseg.io.migrations import KEYS, key_today
from jaxpedseg.parameters import named

STORED = Path(__file__).with_name("version1")


def test_a_result_has_its_masks_people_joints_and_mattes():
    result = jaxpedseg.load(STORED / "result")
    assert result.ids == [7, 70000]
    assert [frame.time for frame in result] == [0, 0.2, 0.4]
    person = result.track(70000)[2]
    assert (person.label, person.stance) == (1, "right")
    np.testing.assert_allclose(person.box, [84.27, 43.64, 15.66, 38.11], atol=1e-4)
    angles = person.heading, *person.hip_flexion, *person.knee_flexion
    np.testing.assert_allclose(angles, [191.8, -15.6, 19.5, 17.7, 16.3], atol=1e-4)

    rows = np.loadtxt(STORED / "result/joints.csv", delimiter=",", skiprows=1, usecols=(4, 5, 6, 7))
    people = [(frame, person) for frame in result for person in frame.people]
    found = [np.c_[p.joints, p.joint_confidence, p.joint_visible][:14] for _, p in people]
    np.testing.assert_allclose(np.concatenate(found), rows, atol=1e-4)
    for frame, person in people:
        assert np.isnan(person.joints[14:]).all(), "it has no heels and toes"
        own = frame.mask[person.matte.region] == person.label
        assert metrics.overlap(own, person.matte.alpha > 0.5).f_measure > 0.8


@pytest.mark.parametrize("name", ["tuned.json", "result/run.json"])
def test_a_parameter_file_gives_every_value_that_still_has_a_use(name):
    stored = json.loads((STORED / name).read_text())["params"]
    loaded = named(jaxpedseg.load_params(STORED / name))
    leaves = jax.tree.leaves_with_path(stored, is_leaf=lambda node: isinstance(node, list))
    assert len(leaves) > 300
    for path, value in leaves:
        old = jax.tree_util.keystr(path, simple=True, separator=".")
        if (key := key_today(old)) is None:
            assert old not in loaded, "only what nothing reads any more may be dropped"
            continue
        parts = (
            [loaded[key]] if key in loaded else [loaded[f"{key}.{i}"] for i in range(len(value))]
        )
        np.testing.assert_array_equal(np.float32(parts).ravel(), np.float32(value).ravel(), key)


def test_every_migrated_key_is_one_that_was_stored():
    stored = json.loads((STORED / "tuned.json").read_text())["params"]
    with np.load(STORED / "background.npz") as arrays:
        names = [*named(stored), *arrays]
    assert [key for key in KEYS if not any(f"{n}.".startswith(f"{key}.") for n in names)] == []


def test_a_background_model_carries_on():
    subtractor = jaxpedseg.BackgroundSubtractor.load(STORED / "background.npz")
    with np.load(STORED / "background_next.npz") as then:
        np.testing.assert_allclose(subtractor.picture(), then["picture"], atol=2)
        mask = subtractor.apply(then["frame"]) > 0
        before, now = (metrics.overlap(then["truth"], m) for m in (then["mask"] > 0, mask))
    assert now.f_measure > before.f_measure - 0.1 > 0.4


def test_a_template_tree_has_every_array():
    tree = shape.load_tree(STORED / "tree.npz")
    loaded = tree._asdict() | tree.templates._asdict()
    with np.load(STORED / "tree.npz") as stored:
        for name in set(stored) - {"template_format"}:
            np.testing.assert_array_equal(loaded[name], stored[name], name)
    assert len(tree.templates.masks) == 2
