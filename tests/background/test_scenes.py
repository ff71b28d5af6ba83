"""What goes wrong with real cameras, rendered with exact labels and run at the default settings."""

import cv2
import jax
import numpy as np
import pytest
from scipy import ndimage

from jaxpedseg.metrics import overlap
from jaxpedseg.synthetic import Clothes, Scene, Walker, render

CROSSING = Walker(((0.5, -0.15, 0.97), (5.0, 1.0, 0.95)))
EITHER = pytest.mark.parametrize("live", [False, True], ids=["primed", "live"])


def film(*walkers, frames=40, fps=10, **faults):
    return render(Scene(size=(160, 120), fps=fps, frames=frames, walkers=walkers, **faults))


def f_measure(truth, masks):
    return overlap(truth > 0, masks).f_measure


def stray(truth, masks):
    """In each frame, the share flagged of what is over two pixels from anybody."""
    rest = ~ndimage.maximum_filter(truth > 0, (1, 5, 5))
    return (masks & rest).sum((1, 2)) / rest.sum((1, 2))


@pytest.fixture(scope="module")
def crossing():
    return film(CROSSING)


@pytest.fixture(scope="module")
def leaving():
    """Someone who stands for the first three fifths of the clip."""
    return film(Walker(((4.2, 0.5, 0.95), (6.5, 1.15, 0.95))), frames=70)


def test_someone_there_from_the_start_is_masked_and_leaves_no_ghost(run, leaving):
    masks = run(leaving.frames).masks
    assert f_measure(leaving.masks[0], masks[0]) > 0.85
    assert f_measure(leaving.masks, masks) > 0.85
    assert stray(leaving.masks, masks).max() < 0.002


def test_a_live_start_loses_the_ghost_within_two_seconds(run, leaving):
    strays = stray(leaving.masks, run(leaving.frames, live=True).masks)
    assert strays.max() > 0.005
    assert strays[62:].max() < 0.001


@EITHER
def test_someone_who_stands_for_half_a_minute_stays_masked(run, live):
    route = ((0.5, -0.15, 0.95), (3, 0.5, 0.95), (33, 0.5, 0.95), (36, 1.15, 0.95))
    clip = film(Walker(route), frames=148, fps=4)
    masks = run(clip.frames, fps=4, live=live).masks
    assert min(map(f_measure, clip.masks[8:136], masks[8:136])) > 0.85
    assert stray(clip.masks, masks).max() < 0.002


def test_something_that_stays_for_good_is_absorbed(run, crossing):
    frames = crossing.frames[[0] + [20] * 40]
    masks = run(frames, live=True, patience=2.0).masks
    assert f_measure(crossing.masks[20], masks[15]) > 0.85
    assert not masks[-1].any()


@pytest.mark.parametrize("light", [0.45, 0.7])
def test_a_shadow_is_out_and_dark_trousers_are_in(run, light):
    walker = Walker(CROSSING.waypoints, clothes=Clothes(trousers=(32, 32, 36)))
    clip, unshaded = film(walker, shadow=light), film(walker)
    masks = run(clip.frames).masks
    shade = (unshaded.frames.mean(-1) - clip.frames.mean(-1) > 12) & (clip.alpha == 0)
    hips = clip.boxes[:, 0, 1] + clip.boxes[:, 0, 3] / 2
    legs = (clip.alpha > 200) & (np.arange(120)[:, None] > hips[:, None, None])
    assert shade.sum() > legs.sum() / 2
    assert masks[shade].mean() < 0.1
    assert masks[legs].mean() > 0.9


@EITHER
@pytest.mark.parametrize("gain", [0.7, 1.3])
def test_an_exposure_step_changes_nothing(run, gain, live):
    clip = film(CROSSING, exposure=((2.0, gain),))
    result = run(clip.frames, live=live)
    assert min(map(f_measure, clip.masks[18:], result.masks[18:])) > 0.85
    assert stray(clip.masks, result.masks).max() < 0.005
    error = np.abs(255 * result.outputs.picture[20] - clip.frames[20])[clip.alpha[20] == 0]
    assert error.mean() < 3


@EITHER
@pytest.mark.parametrize("shake", [2, 5])
def test_shake_is_measured_and_not_flagged(run, shake, live):
    clip = film(CROSSING, shake=shake)
    result = run(clip.frames, live=live)
    assert stray(clip.masks, result.masks).max() < 0.01
    assert f_measure(clip.masks, result.masks) > 0.83
    np.testing.assert_allclose(result.outputs.shift[1:], np.diff(clip.camera, axis=0), atol=0.5)
    assert result.outputs.trust.min() == 1


def test_a_learning_rate_of_zero_freezes_the_model(run):
    result = run(film(CROSSING, frames=100, shake=2, pan=0.03).frames, learning_rate=0.0)
    jax.tree.map(np.testing.assert_array_equal, result.first.scenery, result.last.scenery)


def test_the_first_of_ten_frames_has_a_mask(run):
    clip = film(Walker(((0, 0.4, 0.95), (2, 0.9, 0.95))), frames=10, fps=25)
    assert f_measure(clip.masks[0], run(clip.frames, fps=25).masks[0]) > 0.75


@EITHER
def test_swaying_leaves_are_scenery(run, live):
    clip = film(CROSSING, sway=2.0)
    masks = run(clip.frames, live=live).masks
    assert stray(clip.masks, masks)[10:].max() < 0.005
    assert f_measure(clip.masks[10:], masks[10:]) > 0.85


def test_rippling_water_is_scenery(run, crossing):
    random = np.random.default_rng(0)
    ripples = ndimage.gaussian_filter(random.normal(0, 1, (40, 120, 160)), (0.7, 0.8, 3))
    ripples *= 18 / ripples.std() * (np.arange(120)[:, None] > 80) * (crossing.alpha == 0)
    frames = np.clip(crossing.frames + ripples[..., None], 0, 255).astype(np.uint8)
    masks = run(frames, live=True).masks
    assert stray(crossing.masks, masks)[20:].max() < 0.005
    assert f_measure(crossing.masks[20:], masks[20:]) > 0.8


def test_grey_video(run, crossing):
    grey = np.stack([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in crossing.frames])
    assert f_measure(crossing.masks, run(np.stack([grey] * 3, -1)).masks) > 0.75


@EITHER
def test_noisy_video(run, live):
    clip = film(CROSSING, noise=12)
    masks = run(clip.frames, live=live).masks
    assert stray(clip.masks, masks)[10:].max() < 0.005
    assert f_measure(clip.masks[10:], masks[10:]) > 0.8


def test_a_pan_is_measured_and_not_trusted(run):
    clip = film(CROSSING, pan=0.15)
    primed, live = run(clip.frames).outputs, run(clip.frames, live=True).outputs
    assert primed.trust.max() == 0
    assert live.trust[15:].max() == 0
    np.testing.assert_allclose(primed.shift[1:], np.diff(clip.camera, axis=0), atol=0.5)


def test_the_model_follows_a_nudged_camera(run, crossing):
    empty = crossing.frames[0]
    nudged = np.pad(empty, ((0, 0), (8, 0), (0, 0)), mode="reflect")[:, :160]
    result = run(np.stack([empty] * 5 + [nudged] * 80), live=True)
    assert result.masks.mean() < 0.001
    assert np.abs(result.last.view.offset).max() < 4.5
    assert result.outputs.trust[-1] == 1


def test_a_new_view_is_learned_anew(run, crossing):
    other = film(frames=50, seed=7).frames[:, ::-1]
    result = run(np.concatenate([crossing.frames[:5], other]), live=True)
    assert not result.masks[15:].any()
    assert result.outputs.trust[15] == 0
    assert result.outputs.trust[-1] == 1


def test_held_pixels_are_not_learned(run, crossing):
    hold = np.zeros((120, 160), np.float32)
    hold[:, 80:] = 1
    result = run(crossing.frames[:8], live=True, hold=hold)
    before, after = result.first.scenery.modes.mean, result.last.scenery.modes.mean
    np.testing.assert_array_equal(before[..., 80:], after[..., 80:])
    assert (before[0, ..., 40:80] != after[0, ..., 40:80]).mean() > 0.9


@EITHER
@pytest.mark.parametrize("noise", [0, 3, 8])
def test_a_blank_wall_is_not_a_moving_camera(run, crossing, noise, live):
    cover = crossing.alpha[..., None] / 255
    frames = cover * crossing.frames + (1 - cover) * 190
    frames += np.random.default_rng(0).normal(0, noise, frames.shape)
    result = run(frames.clip(0, 255).astype(np.uint8), live=live)
    assert result.outputs.trust.min() == 1
    assert np.abs(result.outputs.shift).max() < 0.5
    assert f_measure(crossing.masks, result.masks) > 0.85
