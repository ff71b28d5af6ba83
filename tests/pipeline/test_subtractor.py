import json

import numpy as np
import pytest

from jaxpedseg import BackgroundSubtractor, InputError
from jaxpedseg.background import Params
from jaxpedseg.evaluation.metrics import overlap
from jaxpedseg.synthetic import Scene, Walker, render


@pytest.fixture(scope="module")
def clip():
    walker = Walker(((0.3, -0.15, 0.97), (3.0, 0.7, 0.95)))
    return render(Scene(size=(160, 120), fps=10, frames=24, walkers=(walker,)))


@pytest.fixture
def subtractor(clip):
    subtractor = BackgroundSubtractor(Params(context_bias=Params().context_bias + 0.1), fps=10)
    for frame in clip.frames[:12]:
        subtractor.apply(frame)
    return subtractor


@pytest.fixture
def saved(subtractor, tmp_path):
    subtractor.save(tmp_path / "camera")
    return tmp_path / "camera"


def rewrite(path, change):
    arrays = dict(np.load(path))
    change(arrays)
    with path.open("wb") as file:
        np.savez(file, **arrays)


def test_it_gives_the_mask_the_probability_and_the_empty_scene(subtractor, clip):
    mask = subtractor.apply(clip.frames[12])
    assert mask.dtype == np.uint8
    assert overlap(clip.masks[12] > 0, mask == 255).f_measure > 0.85
    np.testing.assert_array_equal(mask, 255 * (subtractor.probability() > 0.5))
    assert np.abs(subtractor.picture() - clip.frames[0].astype(int)).mean() < 2


def test_a_grey_frame_is_its_three_equal_channels(clip):
    flat, full = BackgroundSubtractor(), BackgroundSubtractor()
    for grey in clip.frames[::6, :, :, 1]:
        mask = flat.apply(grey)
        np.testing.assert_array_equal(mask, full.apply(np.dstack([grey] * 3)))
    assert mask.any()


def test_priming_masks_someone_in_the_first_frame(clip):
    subtractor = BackgroundSubtractor(fps=10)
    subtractor.prime(clip.frames[12:])
    assert overlap(clip.masks[12] > 0, subtractor.apply(clip.frames[12]) > 0).f_measure > 0.85


def test_a_loaded_model_carries_on_exactly(subtractor, saved, clip):
    loaded = BackgroundSubtractor.load(saved)
    np.testing.assert_array_equal(loaded.picture(), subtractor.picture())
    for frame in clip.frames[12:]:
        loaded.apply(frame), subtractor.apply(frame)
        np.testing.assert_array_equal(loaded.probability(), subtractor.probability())


def test_a_learning_rate_of_zero_learns_nothing(subtractor, saved, clip):
    before = dict(np.load(saved))
    for rate, same in ((0, True), (None, False)):
        subtractor.apply(clip.frames[12], learning_rate=rate)
        subtractor.save(saved)
        assert (np.load(saved)["scenery.modes.mean"] == before["scenery.modes.mean"]).all() == same


def test_a_file_of_version_1_gets_a_covariance(subtractor, saved, clip):
    def as_version_1(arrays):
        del arrays["scenery.covariance"]
        arrays["header"] = json.dumps(json.loads(str(arrays["header"])) | {"version": 1})

    rewrite(saved, as_version_1)
    loaded = BackgroundSubtractor.load(saved)
    np.testing.assert_array_equal(loaded.picture(), subtractor.picture())
    assert overlap(clip.masks[12] > 0, loaded.apply(clip.frames[12]) > 0).f_measure > 0.85


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a.update(header=json.dumps({"version": 3})), "format version 3"),
        (lambda a: a.update({"view.gain": np.ones(4)}), r"view.gain .* shape \(3,\)"),
        (
            lambda a: a["scenery.gradient_variance"].fill(np.nan),
            "scenery.gradient_variance must be finite",
        ),
        (lambda a: a.pop("turn"), "not a whole saved"),
        (lambda a: a.update(turn=np.array({}, object)), "not a whole saved"),
    ],
)
def test_an_altered_file_is_refused(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(InputError, match=message):
        BackgroundSubtractor.load(saved)


def test_a_cut_or_missing_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:5000])
    with pytest.raises(InputError, match="not a whole saved"):
        BackgroundSubtractor.load(saved)
    with pytest.raises(InputError, match="No such file"):
        BackgroundSubtractor.load(saved.with_name("other"))


def test_bad_arguments_are_named_and_lose_nothing(subtractor, clip):
    before = subtractor.picture()
    with pytest.raises(InputError, match="the first's shape"):
        subtractor.apply(clip.frames[0, :100])
    with pytest.raises(TypeError, match="uint8"):
        subtractor.apply(clip.frames[0] / 255)
    with pytest.raises(InputError, match="learning_rate must be 0 or more"):
        subtractor.apply(clip.frames[0], learning_rate=-1)
    with pytest.raises(InputError, match="fps must be above 0"):
        BackgroundSubtractor(fps=0)
    with pytest.raises(InputError, match="before the first"):
        BackgroundSubtractor().picture()
    np.testing.assert_array_equal(subtractor.picture(), before)
