"""What goes wrong with real cameras, rendered with exact labels and run at the default settings."""

import cv2
import jax
import numpy as np
import pytest
from scipy import ndimage

from jaxpedseg.evaluation.metrics import overlap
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
    assert min(map(f_measure, clip.masks[8:136], masks[8:136], strict=False)) > 0.85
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
    assert min(map(f_measure, clip.masks[18:], result.masks[18:], strict=False)) > 0.85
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


def ripples(frames, flow=0):
    """Blue water with white glints. It drifts by `flow` pixels a frame, or else is ever new."""
    noise = np.random.default_rng(0).normal(0, 1, (frames, 120, 160))
    if flow:
        noise = np.stack([np.roll(noise[0], flow * n, 1) for n in range(frames)])
    glints = ndimage.gaussian_filter(noise, (0, 0.6, 1.5))
    return (70, 100, 150) + glints[..., None] / glints.std() * (40, 36, 28)


def behind(clip, layer, top=0):
    """The clip with `layer` as its scenery from row `top` down."""
    shown = ((1 - clip.alpha / 255) * (np.arange(120)[:, None] >= top))[..., None]
    return (clip.frames + shown * (layer - clip.frames)).clip(0, 255).astype(np.uint8)


@EITHER
@pytest.mark.parametrize(("top", "flow"), [(35, 0), (0, 0), (40, 2)], ids=["lake", "sea", "river"])
def test_water_neither_moves_the_camera_nor_hides_anyone(run, top, flow, live):
    # Not in the usual blue jeans, which are the colour of the water's troughs.
    crossing = film(Walker(CROSSING.waypoints, clothes=Clothes(trousers=(110, 95, 60))))
    result = run(behind(crossing, ripples(40, flow), top), live=live)
    assert result.outputs.trust.min() == 1
    assert np.abs(result.outputs.shift).max() < 0.5
    assert stray(crossing.masks, result.masks)[15:].max() < 0.005
    assert f_measure(crossing.masks[15:], result.masks[15:]) > 0.8


@EITHER
def test_a_screen_that_shows_a_pan_does_not_move_the_camera(run, crossing, live):
    shown = film(pan=0.15, seed=3).frames[:, ::-1]
    outputs = run(behind(crossing, shown.astype(float), top=45), live=live).outputs
    assert outputs.trust.min() == 1
    assert np.abs(outputs.shift).max() < 0.5


def test_a_hard_shadow_under_a_wide_object_is_out(run):
    frames = film(frames=12).frames.copy()
    frames[5:, 60:92, 50:110] = (200, 40, 40)
    frames[5:, 92:99, 46:114] = frames[5:, 92:99, 46:114] * (0.12, 0.14, 0.19)
    mask = run(frames, live=True).masks[-1]
    assert mask[60:90, 50:110].mean() > 0.97
    assert mask[92:99, 46:114].mean() < 0.3


def test_grey_video(run, crossing):
    grey = np.stack([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in crossing.frames])
    assert f_measure(crossing.masks, run(np.stack([grey] * 3, -1)).masks) > 0.75


@EITHER
def test_noisy_video(run, live):
    clip = film(CROSSING, noise=12)
    masks = run(clip.frames, live=live).masks
    assert stray(clip.masks, masks)[10:].max() < 0.005
    assert f_measure(clip.masks[10:], masks[10:]) > 0.8


def test_noise_in_the_chroma_is_not_foreground(run, crossing):
    # In blocks of 2x2, as a codec leaves it.
    noise = np.random.default_rng(0).normal(0, 8, (40, 60, 80, 2)).repeat(2, 1).repeat(2, 2)
    frames = crossing.frames + noise @ [[0, -0.39, 2.02], [1.6, -0.81, 0]]
    masks = run(frames.clip(0, 255).astype(np.uint8), live=True).masks
    assert stray(crossing.masks, masks).max() < 0.005
    assert f_measure(crossing.masks, masks) > 0.8


def test_a_pan_is_measured_and_not_trusted(run):
    clip = film(CROSSING, pan=0.15)
    primed, live = run(clip.frames).outputs, run(clip.frames, live=True).outputs
    assert primed.trust.max() == 0
    assert live.trust[15:].max() == 0
    np.testing.assert_allclose(primed.shift[1:], np.diff(clip.camera, axis=0), atol=0.5)


@EITHER
def test_someone_is_masked_through_a_pan(run, live):
    clip = film(Walker(((0.3, -0.15, 0.97), (4.0, 1.2, 0.95))), pan=0.1)
    masks = run(clip.frames, live=live).masks
    assert f_measure(clip.masks, masks) > 0.8
    assert stray(clip.masks, masks).max() < 0.005


def test_a_caption_does_not_hide_a_pan(run):
    frames = film(pan=0.15).frames.copy()
    frames[:, 4:16, 4:60] = 255 * (np.random.default_rng(0).random((12, 56, 1)) > 0.5)
    assert run(frames, live=True).outputs.trust[15:].max() == 0


@EITHER
@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("blanks", [[0], [0, 1, 2], [20]], ids=["first", "leader", "midway"])
def test_blank_frames_cost_nothing(run, crossing, blanks, level, live):
    frames = crossing.frames.copy()
    frames[blanks] = level
    result, after = run(frames, live=live), slice(blanks[-1] + 2, None)
    assert not result.masks[blanks].any()
    assert f_measure(crossing.masks[after], result.masks[after]) > 0.85
    assert stray(crossing.masks, result.masks).max() < 0.005
    assert result.outputs.trust[after].min() == 1


def test_priming_finds_someone_right_after_a_black_first_frame(run):
    clip = film(Walker(((0, 0.3, 0.95), (3, 0.9, 0.95))), frames=30)
    frames = np.concatenate([np.zeros_like(clip.frames[:1]), clip.frames])
    assert min(map(f_measure, clip.masks, run(frames).masks[1:], strict=False)) > 0.8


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
