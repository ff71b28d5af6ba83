"""People found in the foreground of rendered scenes."""

import jax
import numpy as np
import pytest

from jaxpedseg.evaluation import metrics
from jaxpedseg.scene import tracks
from jaxpedseg.synthetic import Car, Clothes, Pole, Walker


def across(start, stop, y=0.85, seconds=3.0, **looks):
    return Walker(((0.0, start, y), (seconds, stop, y)), **looks)


@pytest.fixture(scope="module")
def crossing(film):
    return film(frames=75, walkers=(across(0.15, 0.85), across(0.85, 0.2, y=0.8)))


@pytest.mark.parametrize("every", [1, 4])
def test_two_who_cross_keep_their_ids_at_any_frame_rate(crossing, track, every):
    clip, scenery = crossing
    result = track(clip.frames[::every], scenery[::every], fps=25 / every)
    (first, on_first), (second, on_second) = (
        result.follower(clip.boxes[::every, walker]) for walker in range(2)
    )
    assert result.people == {first, second}
    assert first != second
    assert min(on_first.mean(), on_second.mean()) > 0.9


def test_someone_hidden_by_a_pillar_keeps_their_id_and_their_box(film, track):
    clip, scenery = film(
        frames=90, walkers=(across(0.15, 0.85, seconds=3.6),), poles=(Pole(0.5, width=1.0),)
    )
    assert (~clip.visible).sum() >= 10
    result = track(clip.frames, scenery)
    _, on = result.follower(clip.boxes[:, 0])
    assert len(result.people) == 1
    assert on.mean() > 0.85
    assert not result.live.seen[~clip.visible[:, 0]].any()


def test_someone_lost_behind_a_wall_gets_their_id_back(film, track):
    route = ((0.0, 0.15, 0.85), (1.4, 0.5, 0.85), (3.4, 0.5, 0.85), (4.8, 0.85, 0.85))
    clip, scenery = film(frames=120, walkers=(Walker(route),), poles=(Pole(0.5, width=1.2),))
    result = track(clip.frames, scenery)
    _, on = result.follower(clip.boxes[:, 0])
    assert len(result.people) == 1
    assert on[:15].all()
    assert on[-10:].all()


def test_two_side_by_side_in_like_clothes_are_two(film, track):
    pair = (across(x, x + 0.5, clothes=Clothes(), phase=x * 4) for x in (0.15, 0.25))
    clip, scenery = film(frames=60, walkers=tuple(pair))
    result = track(clip.frames, scenery)
    (first, on_first), (second, on_second) = (result.follower(clip.boxes[:, i]) for i in range(2))
    assert result.people == {first, second}
    assert first != second
    assert min(on_first.mean(), on_second.mean()) > 0.85


def test_someone_is_reported_from_entering_to_leaving_and_never_beyond(film, track):
    clip, scenery = film(frames=130, walkers=(across(-0.25, 1.25, seconds=5.0),))
    result = track(clip.frames, scenery)
    reported = (result.ids > 0).any(1)
    area = (clip.masks > 0).sum((1, 2))
    assert len(result.people) == 1
    assert reported[area > 0.5 * np.median(area)].all()
    assert reported[area == 0].sum() <= 2
    assert not result.live.confirmed[reported.argmax()].any(), "hindsight released the first frames"


def test_someone_there_from_the_start_has_their_whole_height_at_once(crossing, track):
    clip, scenery = crossing
    live = track(clip.frames[:1], scenery[:1]).live
    boxes = live.boxes[0, live.confidence[0] > 0.5]
    theirs = metrics.box_iou(clip.boxes[0], boxes).argmax(1)
    np.testing.assert_allclose(boxes[theirs, 3], clip.boxes[0, :, 3], rtol=0.12)


def test_a_car_is_nobody(film, track):
    clip, scenery = film(frames=75, cars=(Car(((0.0, -0.4, 0.68), (3.0, 1.4, 0.68))),))
    assert max((seen.log_odds > 0).mean() for seen in scenery) > 0.04
    assert not track(clip.frames, scenery).live.confirmed.any()


def test_the_place_that_someone_left_is_nobody(film, track):
    clip, scenery = film(frames=60, walkers=(across(0.2, 0.7, seconds=2.4),))
    ghost = [
        seen._replace(
            log_odds=np.maximum(seen.log_odds, scenery[0].log_odds),
            picture=clip.frames[0].astype(np.float32) / 255,
        )
        for seen in scenery
    ]
    result = track(clip.frames[20:], ghost[20:])
    assert len(result.people) == 1
    assert result.follower(clip.boxes[20:, 0])[1].mean() > 0.9


def test_more_people_than_slots_are_counted(film, track):
    clip, scenery = film(
        frames=20, walkers=tuple(across(x, x + 0.6, y=0.75) for x in np.arange(0.06, 0.9, 0.16))
    )
    result = track(clip.frames, scenery)
    assert len(result.people) == result.ids.shape[1] == 4
    assert result.live.overflow[5:].all()
    assert np.median(result.live.overflow) == 2


def test_a_cut_ends_every_track_and_no_id_returns(crossing, track):
    clip, scenery = crossing
    frames = np.concatenate([clip.frames[:20], 255 - clip.frames[20:30], clip.frames[30:]])
    live = track(frames, scenery, first_id=100).live
    before, after = set(live.ids[:20].ravel()) - {0}, set(live.ids[20:].ravel()) - {0}
    assert min(before) == 100
    assert max(before) < min(after)
    births = live.ids[live.born]
    assert sorted(births) == sorted(before | after), "every id is born exactly once"


def test_nobody_is_found_in_a_flat_picture(crossing, track):
    clip, scenery = crossing
    for odds in (-8, 8):
        flat = scenery[0]._replace(log_odds=np.full_like(scenery[0].log_odds, odds))
        assert not track(np.zeros_like(clip.frames[:20]), [flat] * 20).people


def test_under_a_pan_someone_is_found_by_what_moves_against_the_scenery(film, track):
    walkers = (across(0.3, 0.9),)
    clip, scenery = film(frames=50, walkers=walkers, pan=0.15)
    empty = film(frames=50, pan=0.15)[0].frames.astype(np.float32)
    residual = [
        seen._replace(
            log_odds=((np.abs(frame - past).max(-1) - 16) / 2).clip(-8, 8), picture=past / 255
        )
        for seen, frame, past in zip(scenery, clip.frames, empty, strict=True)
    ]
    result = track(clip.frames, residual)
    assert len(result.people) == 1
    assert result.follower(clip.boxes[:, 0])[1].mean() > 0.8


def test_the_step_passes_no_gradient_and_keeps_its_types_under_scan_and_vmap(crossing):
    clip, scenery = crossing
    config, params = tracks.Config(capacity=2), tracks.Params()

    def boxes(scale, frames):
        def step(state, frame):
            seen = scenery[0]._replace(log_odds=scale * scenery[0].log_odds)
            return tracks.step(config, params, state, frame, seen, 0.04)

        return jax.lax.scan(step, tracks.init(config, params, frames.shape[1:]), frames)[1].boxes

    gradient = jax.make_jaxpr(jax.grad(lambda scale: boxes(scale, clip.frames[:2]).sum()))(1.0)
    assert gradient.jaxpr.outvars[0].val == 0
    cameras = np.stack([clip.frames[:2]] * 3)
    assert jax.eval_shape(jax.vmap(boxes, (None, 0)), 1.0, cameras).shape == (3, 2, 2, 4)
