"""People given from outside, with ids or without."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxpedseg.scene import tracks
from jaxpedseg.scene.tracks.linking import match
from jaxpedseg.synthetic import Walker

PAIR = (Walker(((0.0, 0.15, 0.85), (3.0, 0.85, 0.85))), Walker(((0.0, 0.85, 0.8), (3.0, 0.2, 0.8))))


@pytest.fixture(scope="module")
def crossing(film):
    return film(frames=75, walkers=PAIR)


def test_a_given_box_is_reported_exactly_from_its_first_row_to_its_last(crossing, track):
    clip, scenery = crossing
    boxes = (clip.boxes[:, 0] * 1.0137).astype(np.float32)
    result = track(clip.frames, scenery, lambda t: [(boxes[t], 7, 0.01, True)] * (5 <= t < 50), 8)
    assert result.people == {7}, "the other walker is not given, and so not reported"
    np.testing.assert_array_equal(np.flatnonzero((result.ids == 7).any(1)), np.arange(5, 50))
    np.testing.assert_array_equal(result.boxes[result.ids == 7], boxes[5:50])


def test_a_given_id_lives_where_the_picture_shows_nobody(crossing, track):
    clip, scenery = crossing
    result = track(clip.frames, scenery, lambda t: [([-30, -20, 40, 3], 3, 0.5, t % 74 == 0)], 4)
    assert (result.ids == 3).any(1).all()


def test_the_pixels_correct_a_box_interpolated_across_a_gap(film, track):
    route = ((0.0, 0.3, 0.85), (1.0, 0.5, 0.85), (2.0, 0.3, 0.85))
    clip, scenery = film(frames=50, walkers=(Walker(route),))
    truth = clip.boxes[:, 0]
    straight = np.linspace(truth[0], truth[-1], 50)
    result = track(clip.frames, scenery, lambda t: [(straight[t], 1, 1.0, t % 49 == 0)], 2)
    assert abs(straight[25, 0] - truth[25, 0]) > truth[25, 2]
    assert result.follower(truth)[1].mean() > 0.9
    np.testing.assert_array_equal(np.flatnonzero(result.live.given.any(1)), [0, 49])


@pytest.mark.parametrize("pan", [0.0, 0.03])
def test_poor_detections_are_linked_and_false_ones_dropped(film, track, pan):
    clip, scenery = film(frames=75, walkers=PAIR, pan=pan)
    random = np.random.default_rng(0)

    def detect(frame):
        found = [box + random.normal(0, 2, 4) for box in clip.boxes[frame] if random.random() < 0.7]
        rows = [(box, -1, random.uniform(0.3, 1), True) for box in found]
        false = ([*random.uniform(0, [170, 30]), 16, 40], -1, random.uniform(0, 0.3), True)
        return rows + [false] * (frame % 3 == 0)

    result = track(clip.frames, scenery, detect, first_id=50)
    (first, on_first), (second, on_second) = (result.follower(clip.boxes[:, i]) for i in range(2))
    assert result.people == {first, second}
    assert 50 <= min(first, second) < max(first, second)
    assert min(on_first.mean(), on_second.mean()) > 0.85


@pytest.mark.parametrize("pan", [0.0, 0.03])
def test_detections_on_every_tenth_frame_are_enough(film, track, pan):
    clip, scenery = film(frames=75, walkers=PAIR, pan=pan)
    result = track(
        clip.frames,
        scenery,
        lambda t: [(box, -1, 0.6, True) for box in clip.boxes[t] if t % 10 == 0],
    )
    assert len(result.people) == 2
    assert all(result.follower(clip.boxes[:, i])[1].mean() > 0.85 for i in range(2))


def test_given_ids_come_before_detections_when_slots_run_out(crossing, track):
    clip, scenery = crossing
    ids = [-1, -1, -1, 5, 6, 7]
    rows = [([30 * i, 60, 20, 50], id_, 1.0 if id_ < 0 else 0.1, True) for i, id_ in enumerate(ids)]
    live = track(clip.frames[:1], scenery[:1], lambda _: rows, first_id=8).live
    assert sorted(live.ids[0]) == [5, 6, 7, 8]
    assert live.overflow[0] == 2


def test_a_given_id_takes_the_slot_of_a_linked_person(crossing, track):
    clip, scenery = crossing
    rows = [([35 * i, 60, 20, 50], -1, 1.0, True) for i in range(4)]
    late = [([150, 60, 20, 50], 1, 1.0, True)]
    live = track(clip.frames[:12], scenery[:12], lambda t: rows + late * (t >= 10), first_id=2).live
    assert 1 in live.ids[10]
    assert live.overflow[11]


@given(st.permutations(range(12)), st.integers(0, 12))
def test_pairs_are_taken_cheapest_first(order, limit):
    costs = np.reshape(order, (3, 4)).astype(np.float32)
    costs[costs >= limit] = np.inf
    expected = np.zeros((3, 4), bool)
    for row, column in zip(*np.unravel_index(np.argsort(order)[:limit], (3, 4)), strict=True):
        expected[row, column] = not (expected[row].any() or expected[:, column].any())
    np.testing.assert_array_equal(jax.jit(match)(costs), expected)


def test_wrong_shapes_say_what_was_expected(crossing):
    clip, scenery = crossing
    config, params = tracks.Config(), tracks.Params()
    state = jax.eval_shape(lambda: tracks.init(config, params, clip.frames.shape[1:]))
    rows = tracks.Detections(np.ones((2, 4)), np.ones(3, int), np.ones(2), np.ones(2, bool))
    with pytest.raises(ValueError, match=r"detections.ids must have shape \(2\)"):
        tracks.step(config, params, state, clip.frames[0], scenery[0], 0.04, rows)
    with pytest.raises(ValueError, match="frame must have shape"):
        tracks.step(config, params, state, clip.frames, scenery[0], 0.04)
    with pytest.raises(ValueError, match="capacity must be 1 or more"):
        tracks.Config(capacity=0)
