"""The retouch by itself, on exact synthetic labels."""

import cv2
import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxpedseg import background, person, scene, synthetic, tuning
from jaxpedseg.evaluation import metrics
from jaxpedseg.person import retouch
from jaxpedseg.tuning.fitting import targets
from jaxpedseg.tuning.fitting.batches import Descent, Recording
from jaxpedseg.tuning.fitting.schedule import Schedule

WINDOW = (64, 48)
retouched = jax.jit(retouch.retouched)


@pytest.fixture(scope="module")
def clip():
    walker = synthetic.Walker(((0.0, 0.3, 0.9), (2.0, 0.8, 0.9)))
    return synthetic.render(synthetic.Scene(size=(160, 120), frames=24, walkers=(walker,)))


@jax.jit
def seen(frame, box, found):
    """A view, a pose, and a mask that shows just what is `found`."""
    odds = 8.0 * found - 4
    scenery = background.Output(None, odds, np.full((1, 1, 3), 0.5), np.zeros(2), 1.0)
    view = person.observe(WINDOW, frame, box, scenery, 1)
    pose = person.no_figure().pose._replace(pelvis=box[:2] + box[2:] / 2, height=box[3])
    return view, pose, person.Mask(view.window, view.foreground[..., None] * np.eye(4)[3])


@pytest.fixture(scope="module")
def example(clip):
    return seen(clip.frames[0], clip.boxes[0, 0], clip.masks[0] > 0)


def test_a_blank_retouch_changes_no_bit(example):
    found = retouched(retouch.blank(), *example)
    np.testing.assert_array_equal(found.coefficients, example[2].coefficients)


@given(st.integers(0, 2**31), st.floats(0.01, 1e6))
def test_no_retouch_overturns_what_is_certain(example, seed, spread):
    view, pose, mask = example
    random = np.random.default_rng(seed)
    wild = jax.tree.map(lambda leaf: random.normal(0, spread, leaf.shape), retouch.blank())
    odds = np.sign(mask.coefficients) * retouch.MOST_SHIFT * np.exp(retouch.MOST_GAIN) * 1.01
    found = retouched(wild, view, pose, mask._replace(coefficients=odds))
    assert (np.sign(found.coefficients) == np.sign(odds))[odds != 0].all()


def test_a_drifted_retouch_acts_as_on_drifted_features(example, monkeypatch):
    random = np.random.default_rng(0)
    learned = jax.tree.map(lambda leaf: random.normal(0, 0.2, leaf.shape), retouch.blank())
    drift = random.normal(0, 0.3, retouch.FEATURES - 1)
    found = retouched(retouch.drifted(learned, drift), *example)
    moved = jax.jit(retouch.features)(*example) + np.r_[0, drift][:, None, None]
    monkeypatch.setattr(retouch, "features", lambda *_: moved)
    expected = retouch.retouched(learned, *example)
    np.testing.assert_allclose(found.coefficients, expected.coefficients, atol=1e-3)


def test_it_learns_to_drop_a_reflection_and_to_draw_wide(clip):
    """The masks have a puddle below the feet, and the labeller draws a pixel to the right."""

    def example_at(frame):
        truth, box = np.uint8(clip.masks[frame] > 0), clip.boxes[frame, 0]
        feet = np.int32(box[:2] + box[2:] * [0.5, 1]).tolist()
        found = cv2.ellipse(truth.copy(), feet, (9, 4), 0, 0, 180, 1, -1)
        return *seen(clip.frames[frame], box, found > 0), truth | np.roll(truth, 1, 1)

    def replay(frame):
        view, pose, mask, wanted = example_at(frame)
        target = targets.mask_target(
            clip.frames[frame], np.int16(wanted), 0, view.window, WINDOW, wanted.sum(), False
        )
        return jax.device_get(tuning.RetouchReplay(view, pose, mask.coefficients, target))

    def error(learned, frame):
        view, pose, mask, wanted = example_at(frame)
        odds = jax.jit(person.lift)(retouched(learned, view, pose, mask), clip.frames[frame])
        return 1 - metrics.overlap(wanted > 0, np.array(odds) > 0).f_measure

    plan, start = Schedule().for_retouch(), tuning.with_blank_retouch(scene.Params())
    descent = Descent(start, tuning.chosen(["retouch"]), plan.pull, plan.batch, seed=0)
    training = Recording(scene.Config(), [replay(frame) for frame in range(0, 16, 2)])
    list(descent.steps([training], plan.rates()[0]))
    before, after = (
        np.mean([error(params.person.retouch, frame) for frame in range(17, 24, 2)])
        for params in (start, descent.params)
    )
    assert after < 0.3 * before


def test_the_features_are_those_that_stored_retouches_learned_from():
    """A failure here needs a new format version, and a migration."""
    y, x = np.indices((90, 70))
    frame = np.uint8(np.dstack([3 * x, 2 * y, x * y % 256]))
    view, pose, mask = seen(frame, np.float32([20, 10, 25, 70]), np.hypot(x - 35, y / 3 - 15) < 11)
    view = view._replace(nearer=view.rgb[..., 0], farther=view.rgb[..., 1])
    means = jax.jit(retouch.features)(view, pose, mask)[:, 40:, :30].mean((1, 2))
    version_1 = """
        1000 -353 -210 49 504 984 543 -260 -397 1000 158 -181 723 255 294 551
        -404 314 -637 30 -405 313 -631 29 -392 298 -590 14 98 8 -87 52
    """
    np.testing.assert_allclose(1000 * means, np.float32(version_1.split()), atol=5)
