"""One input through the scene and its look-ahead, for `run` and for `tune` alike.

Frame sizes, given boxes, an ignored region, the lag and a retouch are all values here, and none is
a shape. So runs share their compiled programs, and only hints or another config need their own.
"""

import dataclasses
import itertools
from collections import deque
from collections.abc import Generator
from contextlib import closing
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np
from jaxtyping import Bool, Float, PyTree, UInt8

from jaxpedseg import scene
from jaxpedseg.image import Raster
from jaxpedseg.io.video.source import Clip, Pixels, TimedFrame
from jaxpedseg.person import retouch
from jaxpedseg.pipeline import halves
from jaxpedseg.pipeline.feeding import Feeding, Stage
from jaxpedseg.pipeline.prompts.outside import Outside
from jaxpedseg.pipeline.squaring import Squaring, resized_labels
from jaxpedseg.runtime import driver

CROWD = 64
"""Slots for people, unless the caller has chosen. An empty one costs little."""
LEAST_ROOM = 1 << 21
"""Pixels. Frames of up to 1920x1080 are padded to this, and larger ones to a power of two."""
LAG_BYTES = 512 << 20
"""What the frames that wait for the look-ahead may take up, at RGB and a slot for each pixel."""


class Report(NamedTuple):
    """One frame's result by slot, in stored pixels."""

    number: int
    frame: TimedFrame
    owners: UInt8[np.ndarray, "height width"]
    overflow: int
    people: scene.People
    sides: Float[np.ndarray, " slots"] | None = None
    """The log odds of each naming of left and right, once later frames have had their say."""


class Moment(NamedTuple):
    """One call of `scene.step`, in square pixels."""

    number: int
    before: scene.State
    seen: scene.Observation
    after: scene.State
    record: scene.Record
    owners: UInt8[np.ndarray, "height width"]


class Witness(Protocol):
    """Is shown the steps that it wants. That needs chunks of one frame."""

    def wants(self, number: int) -> bool: ...

    def add(self, moment: Moment) -> None: ...


def slots_for(max_people: int | None, config: scene.Config) -> int:
    chosen = config.tracks.capacity != scene.tracks.Config.capacity
    return int(max_people or (config.tracks.capacity if chosen else CROWD))


class Tracking:
    def __init__(
        self,
        feeding: Feeding,
        config: scene.Config,
        outside: Outside,
        seed: int,
        ignored: Bool[np.ndarray, "height width"] | None = None,
    ) -> None:
        source, self._feeding, self._outside, self._seed = feeding.source, feeding, outside, seed
        alone = isinstance(source, Clip) and source.length == 1
        self.squaring = Squaring(source, LEAST_ROOM if alone and not outside.hinted else np.inf)
        most = 1 if alone else LAG_BYTES // (4 * source.width * source.height)
        lag = 0 if feeding.live else min(config.lag, most)
        self._ignored, self._region = ignored, np.zeros(config.background_shape, bool)
        if ignored is not None:
            self._region = resized_labels(ignored, config.background_shape[::-1])
        tracks = dataclasses.replace(
            config.tracks, capacity=outside.capacity, search=outside.search
        )
        self.config = dataclasses.replace(config, tracks=tracks, lag=lag)
        """What this run amounts to."""
        self._compiled = dataclasses.replace(
            config, tracks=dataclasses.replace(tracks, search=True)
        )
        self._size: Any = np.array(self.squaring.size, np.int32)
        self._pixels = int(self._size.prod())
        # The streams of a batch are of one size, and padding would only slow their upload.
        self._room = (
            self._pixels if feeding.batch else max(LEAST_ROOM, 1 << (self._pixels - 1).bit_length())
        )

    def reports(self, params: scene.Params, witness: Witness | None = None) -> Generator[Report]:
        config, lag = self._compiled, self.config.lag
        observations: dict[int, scene.Observation] = {}
        states: dict[int, Any] = {}
        first = self._feeding.source.first
        counts = [itertools.count(first - 1) for _ in halves.STEPS]

        def observe(number: int, image: Pixels, dt: np.float32) -> PyTree:
            fields: Any = image, dt, *self._outside.at(number, image), self._region
            seen = self.squaring.observation(scene.Observation(*fields))
            if witness and witness.wants(number):
                observations[number] = seen
            return self.padded(seen), np.int32(lag)

        def watch(half: int, state: PyTree) -> None:
            number = next(counts[half])
            if witness and (witness.wants(number) or witness.wants(number + 1)):
                states.setdefault(number, [None, None])[half] = jax.tree.map(np.array, state)

        if params.person.retouch is None:
            params = params._replace(person=params.person._replace(retouch=retouch.absent()))
        priming = config.background.priming_frames
        stage = Stage(halves.init, halves.STEPS, config, params, priming, self._start, observe, lag)
        waiting: deque[tuple[int, TimedFrame, np.ndarray, int]] = deque()
        with closing(self._feeding.scan(stage, watch)) as outputs:
            for number, (frame, (owners, overflow, people)) in enumerate(outputs, first):
                if frame is not None:
                    owners = owners[: self._pixels].reshape(self.squaring.size[::-1]).copy()
                    waiting.append((number, frame, owners, int(overflow)))
                last: Any = states.pop(number - 1, None)
                if witness and number in observations:
                    (before, _), (after, held) = map(halves.joined, (last, states[number]))
                    record = scene.lookahead.newest(held, lag)
                    witness.add(
                        Moment(number, before, observations.pop(number), after, record, owners)
                    )
                if number >= first + lag:
                    number, frame, owners, overflow = waiting.popleft()
                    owners, people = self.squaring.undone(owners, people)
                    owners = owners if self._ignored is None else owners * ~self._ignored
                    yield Report(number, frame, owners, overflow, people)

    def _start(self, frames: Pixels) -> PyTree:
        pixels = driver.aligned_empty((len(frames), self._room, 3), frames.dtype)
        for row, frame in zip(pixels, frames, strict=True):
            row[: self._pixels] = self.squaring.image(frame).reshape(-1, 3)
        fields: Any = pixels, np.tile(self._size, (len(frames), 1))
        return Raster(*fields), np.full(len(frames), self._seed, np.uint32)

    def padded(self, seen: Any) -> scene.Observation:
        def flat(image: np.ndarray) -> Any:
            pixels = driver.aligned_empty((self._room, *image.shape[2:]), image.dtype)
            pixels[: self._pixels].reshape(image.shape)[:] = image
            return pixels

        hints = seen.hints and seen.hints._replace(claims=flat(seen.hints.claims))
        return seen._replace(frame=Raster(flat(seen.frame), self._size), hints=hints)
