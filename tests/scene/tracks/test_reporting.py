"""Decisions with hindsight, on one slot whose story is spelled out, a letter a frame."""

import jax
import numpy as np
import pytest

from jaxpedseg.scene.tracks import Tracks, report

REPORT = jax.jit(report)
WALK = np.array([[10.0 + 3 * frame, 20, 15, 40] for frame in range(6)], np.float32)


def tell(story, boxes=WALK, gap=0, last_seen=WALK[0]):
    """Tentative, unlikely, seen, given, coasting, lost or other; "." is empty and "_" padding."""

    def among(letters):
        return np.array([[letter in letters] for letter in story])

    frames = len(story)
    tracks = Tracks(
        ids=5 * among("tsgclu_") + 6 * among("o"),
        boxes=boxes[:frames, None],
        confidence=np.where(among("lu"), 0.2, 0.9),
        born=among(""),
        seen=among("tsguo_"),
        confirmed=among("sgclo_"),
        given=among("g"),
        overflow=np.zeros(frames, int),
        last_seen=np.tile(last_seen, (frames, 1, 1)),
        gap=np.full((frames, 1), gap),
        rows=np.full((frames, 1), -1),
        aliases=np.zeros((frames, 1), int),
    )
    ids, boxes = REPORT(tracks, ~among("_")[:, 0])
    return ids[0], boxes[0]


@pytest.mark.parametrize(
    "story", ["ttttts", "s.....", "cclsss", "cccccc", "cc____", "tt____", "s", "c"]
)
def test_reported(story):
    assert tell(story)[0] == 5


@pytest.mark.parametrize(
    "story", ["tttttt", "tt.ooo", "ccc...", "ccclll", "ccoooo", "uu____", "t", "l"]
)
def test_not_reported(story):
    assert tell(story)[0] == 0


@pytest.mark.parametrize(("alias", "expected"), [(9, [0, 5]), (0, [5, 0])])
def test_someone_found_again_is_reported_where_the_new_track_saw_them(alias, expected):
    ids = np.array([[5, 9], [5, 9], [5, 0]])
    seen = np.array([[False, True], [False, True], [True, False]])
    boxes, zeros = np.stack([WALK[[0, 0, 5]], WALK[3:]], 1), np.zeros_like(ids)
    tracks = Tracks(*[zeros] * len(Tracks._fields))._replace(
        ids=ids,
        boxes=boxes,
        last_seen=boxes,
        seen=seen,
        confirmed=ids == 5,
        given=zeros > 0,
        aliases=np.array([[0, 0], [0, 0], [alias, 0]]),
    )
    found, places = REPORT(tracks, np.ones(3, bool))
    assert found.tolist() == expected
    np.testing.assert_allclose(places[1], WALK[3], atol=1e-3)


def test_a_gap_is_bridged_by_the_line_between_its_sightings():
    stuck = np.concatenate([WALK[[0, 0, 0]], WALK[3:]])
    box = tell("cccsss", stuck, gap=2, last_seen=WALK[0] - np.float32([6, 0, 0, 0]))[1]
    np.testing.assert_allclose(box, WALK[0], atol=1e-4)


def test_smoothing_keeps_steady_motion_and_damps_a_jolt_unless_it_was_given():
    np.testing.assert_allclose(tell("ssssss")[1], WALK[0], atol=1e-3)
    jolted = WALK.copy()
    jolted[0, 0] += 4
    assert 10 < tell("ssssss", jolted)[1][0] < 13
    np.testing.assert_array_equal(tell("gggggg", jolted)[1], jolted[0])
