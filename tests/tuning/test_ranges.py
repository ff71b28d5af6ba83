import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxpedseg import scene, tuning
from jaxpedseg.parameters import declared
from jaxpedseg.tuning import Range
from jaxpedseg.tuning.descent import FARTHEST

PRESETS = (scene.Params(), scene.PAPER[1])


@pytest.mark.parametrize("params", PRESETS)
def test_the_presets_are_in_range(params):
    leaves = tuning.named(params).items()
    assert [name for name, value in leaves if not tuning.range_of(name).holds(value)] == []


def test_every_leaf_is_declared():
    leaves = tuning.named(tuning.with_blank_retouch(scene.Params()))
    assert [name for name in declared(scene.Params) if name != "person.own"] == list(leaves)
    assert set(tuning.chosen(["all"])) <= set(leaves)
    assert tuning.range_of("person.moving.colour_reach") is Range.SHARE
    assert tuning.is_tunable("person.pose") and not tuning.is_tunable("tracks.motion.sway")


@given(
    st.sampled_from(Range),
    st.sampled_from([0.0, 1.0]) | st.floats(1e-6, 1),
    st.floats(-FARTHEST, FARTHEST),
)
def test_no_offset_leads_out_of_range(allowed, value, offset):
    if allowed.holds(value):
        assert allowed.holds(float(allowed.shifted(np.float32(value), np.float32(offset))))


@pytest.mark.parametrize("params", PRESETS)
def test_only_free_leaves_move_and_no_offset_changes_nothing(params):
    free = tuning.chosen(["person.*.epsilon", "background.balance"])
    assert free == ("background.balance", "person.fixed.epsilon", "person.moving.epsilon")
    before, after = map(tuning.named, (params, tuning.shifted(params, free, np.log([2, 1, 0.5]))))
    ratios = {name: after[name] / before[name] for name in before if after[name] != before[name]}
    assert ratios.pop("person.fixed.epsilon", 1) == pytest.approx(1)
    assert ratios == pytest.approx({"background.balance": 2, "person.moving.epsilon": 0.5})


def test_a_branch_frees_only_what_a_gradient_reaches():
    free = tuning.chosen(["person"])
    assert "person.pose.dynamics.phase_noise" in free
    assert not any(name.startswith(("person.matching", "background")) for name in free)
    assert tuning.replay_kind(free) is tuning.SceneReplay
    assert tuning.replay_kind(tuning.chosen(["published"])) is tuning.PersonReplay
    assert tuning.replay_kind(tuning.chosen(["retouch"])) is tuning.RetouchReplay


def test_each_number_of_an_array_has_its_own_offset():
    start = tuning.with_blank_retouch(scene.Params())
    free = tuning.chosen(["person.fixed.within", "person.retouch.output"])
    offsets = np.arange(len(tuning.no_offsets(start, free)), dtype=np.float32)
    moved = tuning.shifted(start, free, offsets)
    np.testing.assert_array_equal(moved.person.retouch.output.ravel(), offsets[1:])
    assert tuning.without_blank_retouch(moved) is moved
    assert tuning.without_blank_retouch(start) == scene.Params()
