"""Run the tracker over rendered scenes, with one compiled program."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxpedseg import background, synthetic
from jaxpedseg.scene import tracks

SIZE, LAG, CAPACITY, ROWS, LONGEST = (192, 144), 32, 4, 6, 160
CONFIG, PARAMS = tracks.Config(capacity=CAPACITY, search=True), tracks.Params()
STEP = jax.jit(tracks.step, static_argnums=0)


class Result(NamedTuple):
    live: tracks.Tracks
    """Stacked over the frames."""
    ids: np.ndarray
    """(frames, slots), as reported with hindsight."""
    boxes: np.ndarray

    @property
    def people(self):
        return set(self.ids[self.ids > 0].tolist())

    def overlap(self, truth):
        """The IoU of every reported box with one true box a frame."""
        truth = truth[:, None]
        start = np.maximum(self.boxes[..., :2], truth[..., :2])
        stop = np.minimum(
            self.boxes[..., :2] + self.boxes[..., 2:], truth[..., :2] + truth[..., 2:]
        )
        shared = (stop - start).clip(0).prod(-1)
        union = self.boxes[..., 2:].prod(-1) + truth[..., 2:].prod(-1) - shared
        return np.where(self.ids > 0, shared / union, 0)

    def follower(self, truth):
        """The id that covers a person best, and the frames on which its box is on them."""
        overlap = self.overlap(truth)
        best = max(self.people, key=lambda person: overlap[self.ids == person].sum())
        return best, (overlap * (self.ids == best)).max(1) > 0.45


@jax.jit
def _release(live, length):
    def one(first):
        frames = first + jnp.arange(LAG + 1)
        return tracks.report(jax.tree.map(lambda leaf: leaf[frames], live), frames < length)

    return jax.vmap(one)(jnp.arange(LONGEST))


def _rows(rows, exclusive):
    boxes, ids = np.ones((ROWS, 4), np.float32), np.zeros(ROWS, np.int32)
    scores, measured = np.ones(ROWS, np.float32), np.zeros(ROWS, bool)
    for index, row in enumerate(rows):
        boxes[index], ids[index], scores[index], measured[index] = row
    return tracks.Detections(boxes, ids, scores, measured, exclusive=exclusive)


@pytest.fixture(scope="session")
def film():
    """Renders a scene. Returns the clip, and what a perfect background model would make of it."""

    def film(**settings):
        clip = synthetic.render(synthetic.Scene(size=SIZE, **settings))
        empty = synthetic.render(
            synthetic.Scene(size=SIZE, **{**settings, "walkers": (), "cars": (), "frames": 1})
        ).frames[0]
        changed = np.abs(clip.frames.astype(np.float32) - empty).max(-1)
        shifts = np.diff(clip.camera, axis=0, prepend=clip.camera[:1]).astype(np.float32)
        trust = np.float32(not settings.get("pan"))
        picture = empty.astype(np.float32) / 255
        return clip, [
            background.Output(None, ((change - 16) / 2).clip(-8, 8), picture, shift, trust)
            for change, shift in zip(changed, shifts, strict=True)
        ]

    return film


@pytest.fixture(scope="session")
def track():
    """Tracks frames. `given` maps a frame to rows of (box, id, score, measured)."""

    def track(frames, scenery, given=None, first_id=1, fps=25.0):
        state, live = tracks.init(CONFIG, PARAMS, frames.shape[1:], first_id), []
        for index, (frame, seen) in enumerate(zip(frames, scenery, strict=True)):
            rows = _rows(given(index) if given else (), exclusive=bool(given))
            state, now = STEP(CONFIG, PARAMS, state, frame, seen, 1 / fps, rows)
            live.append(jax.device_get(now))
        assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(state))
        padded = jax.tree.map(
            lambda *leaves: np.stack(leaves), *live, *live[-1:] * (LONGEST - len(live))
        )
        ids, boxes = jax.device_get(_release(padded, len(live)))
        return jax.tree.map(lambda leaf: leaf[: len(live)], Result(padded, ids, boxes))

    return track
