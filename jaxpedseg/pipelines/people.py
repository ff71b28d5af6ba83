"""The whole scene: the step and its look-ahead in one scan, and frames delayed to match."""

import dataclasses
import functools
import os
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, TypedDict

import numpy as np
from jaxtyping import Array, PyTree

from jaxpedseg import driver, scene
from jaxpedseg.batch import Batch
from jaxpedseg.clues import Detect, Evidence, Segment
from jaxpedseg.io.boxes import Boxes
from jaxpedseg.io.errors import log
from jaxpedseg.io.reader import Video
from jaxpedseg.io.source import Pixels, Source, TimedFrame
from jaxpedseg.mattes import person_mattes
from jaxpedseg.pipelines.evidence.given import MOST_PEOPLE
from jaxpedseg.pipelines.evidence.outside import Name, Outside
from jaxpedseg.pipelines.feeding import Feeding
from jaxpedseg.pipelines.reporter import FIRST_TRACKER_ID
from jaxpedseg.pipelines.settings import as_record, chosen_model, expect_integer, files_among
from jaxpedseg.pipelines.squaring import Squaring
from jaxpedseg.pipelines.stream import Stream
from jaxpedseg.results import FrameResult
from jaxpedseg.scene.pooling import as_mapped
from jaxpedseg.scene.slots import Follow

CROWD = 64
"""Slots for the people whom a run finds by itself. An empty one costs little."""
LAG_BYTES = 512 << 20
"""What the frames that wait for the look-ahead may take up, at RGB and a slot for each pixel."""


class Options(TypedDict, total=False):
    """The keywords of `stream`."""

    boxes: Boxes | None
    labels: Name | None
    evidence: Evidence | None
    detector: Name | Detect | None
    segmenter: Name | Segment | None
    every: int
    params: scene.Params | str | os.PathLike[str]
    config: scene.Config | None
    fps: float | None
    live: bool
    seed: int
    mattes: bool
    max_people: int | None
    chunk: int | None
    batch: Batch | None


def stream(
    video: Video,
    *,
    boxes: Boxes | None = None,
    labels: Name | None = None,
    evidence: Evidence | None = None,
    detector: Name | Detect | None = None,
    segmenter: Name | Segment | None = None,
    every: int = 10,
    params: scene.Params | str | os.PathLike[str] = "default",
    config: scene.Config | None = None,
    fps: float | None = None,
    live: bool = False,
    seed: int = 0,
    mattes: bool = False,
    max_people: int | None = None,
    chunk: int | None = None,
    batch: Batch | None = None,
) -> Stream:
    """Find the people in each frame in turn.

    Args:
        video: A video file, an image, a folder of images, a stream URL, a camera index, a uint8
            RGB array of shape (frames, height, width, 3), or any iterable of such frames.
        boxes: MOTChallenge rows, as a file or an array. Only these people are reported.
        labels: A folder with masks, boxes or joints for any frames. Those people are followed
            through the clip, forwards and backwards, under their ids.
        evidence: `evidence(number, image)` returns the `Clue`s that it has for a frame, or None.
        detector: A Hugging Face model's name or folder, or `detector(image)` that returns clues.
        segmenter: The same, or `segmenter(image, boxes)` that returns a mask for each box.
        every: Those two run on the first frame and on one in so many after it.
        params: A `scene.Params`, a parameter file, or "paper" for the papers' own method.
        config: The shapes and switches, in place of those that go with `params`.
        fps: Frames a second, in place of the input's own timing or 25.
        live: Use no later frame. Cameras, streams and iterators are always live.
        seed: The same seed gives the same result.
        mattes: Give each person an alpha matte.
        max_people: How many can be followed at once: 64, or as many as `boxes` need.
        chunk: Frames in one call of the compiled scan. It does not change the result.
        batch: Step together with the other streams that have this `Batch`.
    """
    expect_integer("seed", seed, 0, 2**32 - 1)
    if max_people is not None:
        expect_integer("max_people", max_people, 1, MOST_PEOPLE)
    preset, base, values = chosen_model(scene, params, config)
    feeding = Feeding(video, fps, live, chunk, batch)
    source = feeding.source

    capacity = slots_for(max_people, base, boxes)
    outside = Outside(source, capacity, boxes, labels, evidence, detector, segmenter, every)
    fitted = fit(base, source, outside, feeding.live)

    again = functools.partial(stream, params=values, config=fitted, live=live, seed=seed)
    frames = _frames(feeding, fitted, values, outside, again, seed)
    settings = {"live": feeding.live, "seed": int(seed), "mattes": bool(mattes), **outside.record}
    return Stream(
        source,
        files_among(source.path, boxes, labels, params),
        _with_mattes(frames) if mattes else frames,
        as_record(preset, fitted, values, **settings),
        finds_people=True,
        _labels=outside.reporter.labels,
    )


def slots_for(max_people: int | None, config: scene.Config, boxes: Boxes | None) -> int:
    """Room for a crowd, unless the caller has chosen or boxes will tell how much is needed."""
    chosen = boxes is not None or config.tracks.capacity != scene.tracks.Config.capacity
    return int(max_people or (config.tracks.capacity if chosen else CROWD))


def fit(config: scene.Config, source: Source, outside: Outside, live: bool) -> scene.Config:
    """With slots for the outside evidence, and a look-ahead that fits into memory."""
    lag = 0 if live else min(config.lag, LAG_BYTES // (4 * source.width * source.height))
    tracks = dataclasses.replace(config.tracks, capacity=outside.capacity, search=outside.search)
    return dataclasses.replace(config, tracks=tracks, lag=lag)


def _frames(
    feeding: Feeding,
    config: scene.Config,
    params: scene.Params,
    outside: Outside,
    again: Callable[..., Stream],
    seed: int,
) -> Generator[FrameResult]:
    squaring = Squaring(feeding.source)

    def observe(number: int, image: Pixels, dt: np.float32) -> scene.Observation:
        fields: Any = image, dt, *outside.at(number, image)
        return squaring.observation(scene.Observation(*fields))

    outputs = feeding.scan(
        init,
        _padded_step,
        config,
        params,
        priming_frames=config.background.priming_frames,
        init_arguments=(np.uint32(seed),),
        observe=observe,
        flush=config.lag,
        resized=None if feeding.source.pixel_aspect == 1 else squaring.image,
    )
    waiting: deque[tuple[TimedFrame, np.ndarray, int]] = deque()
    warned = anyone = False
    with outside.prepare(again, feeding.live), closing(outputs):
        for number, (newest, (owners, overflow, people)) in enumerate(outputs, 1 - config.lag):
            if newest is not None:
                waiting.append((newest, owners, int(overflow)))
            if number < 1:
                continue
            frame, owners, overflow = waiting.popleft()
            if overflow and not warned:
                warned = True
                log.warning(
                    f"{feeding.source.name}: frame {number} has more people than the "
                    f"{config.tracks.capacity} that can be followed at once, so some are left "
                    "out; raise --max-people"
                )
            mask, found = outside.reporter.report(*squaring.undone(owners, people))
            anyone |= bool(found)
            yield FrameResult(number, frame.time, mask, found, overflow, frame.image)
    if not anyone and outside.advice:
        log.warning(f"nobody was found in {feeding.source.name}. {outside.advice}")


def _with_mattes(frames: Generator[FrameResult]) -> Generator[FrameResult]:
    with closing(frames):
        for frame in frames:
            assert frame.image is not None
            mattes = person_mattes(frame.image, frame.mask) if frame.people else {}
            people = (dataclasses.replace(p, matte=mattes.get(p.label)) for p in frame.people)
            yield dataclasses.replace(frame, people=tuple(people))


def init(config: scene.Config, params: scene.Params, frames: Array, seed: Array) -> PyTree:
    """The scene's state and the look-ahead's, before a run's first frame."""
    return scene.init(config, params, frames, seed, FIRST_TRACKER_ID), scene.lookahead.init(config)


def _step(
    config: scene.Config, params: scene.Params, state: PyTree, item: tuple[scene.Observation, Array]
) -> tuple[PyTree, PyTree]:
    seen, valid = item

    def over_slots(
        follow: Follow, shared: PyTree, states: PyTree, present: Array, born: Array
    ) -> PyTree:
        # Under `vmap` padding is stepped too, but its people need not be.
        return as_mapped(follow, shared, states, present & valid, born)

    state, output = scene.step(config, params, state, seen, over_slots)
    return state, (output.owners, output.overflow, output.record)


def _padded_step(
    config: scene.Config, params: scene.Params, state: PyTree, seen: scene.Observation, valid: Array
) -> tuple[PyTree, PyTree]:
    """The look-ahead goes on through padding, which is what flushes it."""
    now, (owners, overflow, record) = driver.unless_padding(
        _step, config, params, state[0], (seen, valid), valid
    )
    held, people = scene.lookahead.step(config, params, state[1], record, valid)
    return (now, held), (owners, overflow, people)
