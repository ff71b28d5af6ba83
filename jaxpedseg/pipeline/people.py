"""People in an input, frame by frame."""

import dataclasses
import functools
import os
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypedDict

from jaxpedseg import scene
from jaxpedseg.io.boxes import Boxes
from jaxpedseg.io.errors import expect_integer, log
from jaxpedseg.io.video.reader import Video
from jaxpedseg.mattes import person_mattes
from jaxpedseg.pipeline.feeding import Feeding
from jaxpedseg.pipeline.prompts.clues import Detect, Evidence, Segment
from jaxpedseg.pipeline.prompts.given import MOST_PEOPLE
from jaxpedseg.pipeline.prompts.outside import Name, Outside
from jaxpedseg.pipeline.settings import as_record, chosen_model, files_among
from jaxpedseg.pipeline.stream import Stream
from jaxpedseg.pipeline.tracking import Report, Tracking, slots_for
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.runtime.batch import Batch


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
        max_people: How many can be followed at once: 64, or more if `boxes` need them.
        chunk: Frames in one call of the compiled scan. It does not change the result.
        batch: Step together with the other streams that have this `Batch`.
    """
    expect_integer("seed", seed, 0, 2**32 - 1)
    if max_people is not None:
        expect_integer("max_people", max_people, 1, MOST_PEOPLE)
    preset, base, values = chosen_model(scene, params, config)
    feeding = Feeding(video, fps, live, chunk, batch)
    source = feeding.source

    capacity = slots_for(max_people, base)
    outside = Outside(source, capacity, boxes, labels, evidence, detector, segmenter, every)
    tracking = Tracking(feeding, base, outside, seed)
    again = functools.partial(
        stream, params=values, config=base, live=live, seed=seed, max_people=outside.capacity
    )
    frames = _frames(feeding, tracking.reports(values), outside, again)
    settings = {"live": feeding.live, "seed": int(seed), "mattes": bool(mattes), **outside.record}
    return Stream(
        source,
        files_among(source.path, boxes, labels, params),
        _with_mattes(frames) if mattes else frames,
        as_record(preset, tracking.config, values, **settings),
        finds_people=True,
        _labels=outside.reporter.labels,
    )


def _frames(
    feeding: Feeding, reports: Generator[Report], outside: Outside, again: Callable[..., Stream]
) -> Generator[FrameResult]:
    name, warned, anyone = feeding.source.name, False, False
    with outside.prepare(again, feeding.live), closing(reports):
        for number, frame, owners, overflow, people in reports:
            if overflow and not warned:
                warned = True
                log.warning(
                    f"{name}: frame {number} has more people than the {outside.capacity} that "
                    "can be followed at once, so some are left out; raise --max-people"
                )
            mask, found = outside.reporter.report(owners, people)
            anyone |= bool(found)
            yield FrameResult(number, frame.time, mask, found, overflow, frame.image)
    if not anyone and outside.advice:
        log.warning(f"nobody was found in {name}. {outside.advice}")


def _with_mattes(frames: Generator[FrameResult]) -> Generator[FrameResult]:
    with closing(frames):
        for frame in frames:
            assert frame.image is not None
            mattes = person_mattes(frame.image, frame.mask) if frame.people else {}
            people = (dataclasses.replace(p, matte=mattes.get(p.label)) for p in frame.people)
            yield dataclasses.replace(frame, people=tuple(people))
