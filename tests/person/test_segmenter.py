"""The person stage by itself, with no background model: as under a moving camera."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxpedseg import background, metrics, open_video, person, synthetic
from jaxpedseg.io.boxes import read_boxes

SMALL = {"window": (64, 48)}


@pytest.fixture(scope="module")
def clip():
    walker = synthetic.Walker(((0.0, 0.4, 0.95), (2.0, 0.85, 0.95)))
    return synthetic.render(synthetic.Scene(size=(200, 150), frames=16, walkers=(walker,), pan=0.2))


def follow(config, params, frames, boxes):
    """Each frame's log odds."""
    unknown = background.Output(None, jnp.zeros((1, 1)), jnp.zeros((1, 1, 3)), jnp.zeros(2), 0.0)

    def step(state, row):
        frame, box, key = row
        view = person.observe(config.window, frame, box, unknown, 1)
        state, output = person.step(config, params, state, key, view, 0.04)
        return state, person.lift(output.mask, frame)

    keys = jax.random.split(jax.random.key(0), len(frames))
    first = person.observe(config.window, frames[0], boxes[0], unknown, 1)
    return jax.lax.scan(step, person.init(config, params, keys[0], first), (frames, boxes, keys))[1]


compiled = jax.jit(follow, static_argnums=0)


def f_of_paper(frames, boxes, truth, **weights):
    config, params = dataclasses.replace(person.PAPER[0], **SMALL), person.PAPER[1]
    params = params._replace(moving=params.moving._replace(**weights))
    return metrics.overlap(
        truth > 0, np.array(compiled(config, params, frames, boxes)) > 0
    ).f_measure


def test_the_papers_cues_segment_a_walker(clip):
    assert f_of_paper(clip.frames, clip.boxes[:, 0], clip.masks) > 0.7


def test_the_papers_skeleton_improves_real_masks(clips):
    folder = clips / "weizmann-ido-walk"
    frames = np.stack([frame.image for frame in open_video(folder / "video.mp4").frames()])
    boxes = np.array([row.box for row in read_boxes(folder / "boxes.txt")], np.float32)
    labelled = frames, boxes, np.load(folder / "masks.npz")["masks"]
    assert f_of_paper(*labelled) > max(0.75, f_of_paper(*labelled, skeleton=0.0) + 0.01)


def test_the_defaults_segment_a_walker(clip):
    log_odds = compiled(person.Config(**SMALL), person.Params(), clip.frames, clip.boxes[:, 0])
    assert metrics.overlap(clip.masks > 0, np.array(log_odds) > 0).f_measure > 0.85
