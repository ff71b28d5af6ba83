import jax
import numpy as np
import pytest

from jaxpedseg import shape
from jaxpedseg.shape.templates import CENTRE, DIRECTIONS, HEIGHT
from jaxpedseg.shape.tree import normalised_cut
from jaxpedseg.shape.walkers import walker_tree

JOINTS = np.zeros((1, 14, 2))


def leaves(tree, node=0):
    children = [child for child in tree.children[node] if child]
    return [t for child in children for t in leaves(tree, child)] or [tree.prototype[node]]


def test_each_template_is_one_leaf_and_each_prototype_is_among_its_own():
    tree = shape.default_tree()
    assert sorted(leaves(tree)) == list(range(200))
    assert all(tree.prototype[node] in leaves(tree, node) for node in range(len(tree.prototype)))
    assert np.linalg.eigvalsh(tree.likeness).min() > -1e-4


def test_the_stored_templates_are_what_the_body_model_draws():
    stored, drawn = shape.default_tree().templates, walker_tree().templates
    advice = "run scripts/build_templates.py"
    np.testing.assert_allclose(stored.joints, drawn.joints, atol=1.5, err_msg=advice)
    assert np.abs(stored.masks.astype(int) - drawn.masks).sum() < 0.05 * stored.masks.sum(), advice


def test_the_cut_separates_groups_of_unequal_size():
    groups = np.repeat([0, 1, 2], [4, 15, 9])
    points = 10 * np.eye(3)[groups] + np.random.default_rng(0).normal(size=(28, 3))
    parts = normalised_cut(np.linalg.norm(points[:, None] - points, axis=-1), 3)
    assert sorted(groups[part].tolist() for part in parts) == [[0] * 4, [1] * 15, [2] * 9]


@pytest.mark.parametrize(("radius", "value"), [(25, True), (150, np.uint8(7)), (40, 1.0)])
def test_a_disc_of_any_size_and_type_is_centred_scaled_and_traced(radius, value):
    y, x = np.indices((2 * radius + 20, 2 * radius + 50)) - (radius + 5)
    mask = (np.hypot(x, y) < radius + 0.5) * value
    templates = shape.build_tree([mask], JOINTS + radius + 5).templates
    np.testing.assert_allclose(templates.joints[0, 0], CENTRE, atol=1e-3)
    inwards = CENTRE - templates.outline[0]
    np.testing.assert_allclose(np.hypot(*inwards.T), HEIGHT / 2, atol=0.8)
    normals = np.exp(2j * np.pi * templates.inward[0] / DIRECTIONS)
    assert np.abs(np.angle(normals / (inwards @ [1, 1j]))).mean() < np.pi / DIRECTIONS


def test_identical_masks_still_make_a_tree():
    tree = shape.build_tree(np.ones((9, 30, 10), bool), JOINTS.repeat(9, 0), branches=2)
    assert sorted(leaves(tree)) == list(range(9))


@pytest.mark.parametrize(
    ("masks", "joints", "message"),
    [
        (np.zeros((1, 9, 9)), JOINTS, "mask 0 must be a 2-D array that holds a person"),
        (np.ones((1, 9, 9)), np.zeros((1, 17, 2)), r"joints of shape \(1, 14, 2\)"),
        (np.ones((1, 9, 9)), JOINTS * np.nan, "finite joints"),
    ],
)
def test_bad_people_are_refused(masks, joints, message):
    with pytest.raises(ValueError, match=message):
        shape.build_tree(masks, joints)


def test_a_saved_tree_loads_unchanged(tmp_path):
    shape.save_tree(shape.default_tree(), tmp_path / "tree")
    loaded = shape.load_tree(tmp_path / "tree")
    assert jax.tree.all(jax.tree.map(np.array_equal, loaded, shape.default_tree()))
    assert [path.name for path in tmp_path.iterdir()] == ["tree"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"other": 1}, "no format version"),
        ({"template_format": 2}, "has template format 2"),
        ({"template_format": 1}, "needs an array 'masks'"),
        ({"template_format": np.array([{}])}, "not a template tree"),
    ],
)
def test_other_archives_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "tree.npz", **arrays)
    with pytest.raises(ValueError, match=message):
        shape.load_tree(tmp_path / "tree.npz")


def test_a_file_cut_short_is_refused(tmp_path):
    shape.save_tree(shape.default_tree(), path := tmp_path / "tree.npz")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ValueError, match="not a template tree"):
        shape.load_tree(path)
