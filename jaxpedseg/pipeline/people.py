"""People in an input, frame by frame."""

import dataclasses
import functools
import os
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypedDict

from jaxpedseg import scene
from jaxpedseg.io.boxes import Boxes
from jaxpedseg.io.errors import InputError, expect_integer, log
from jaxpedseg.io.regions import Region, read_region
from jaxpedseg.io.video.excerpts import Moment, excerpt
from jaxpedseg.io.video.photos import Photo
from jaxpedseg.io.video.reader import Video, open_video
from jaxpedseg.io.video.source import Clip, Source
from jaxpedseg.mattes import person_mattes
from jaxpedseg.pipeline.feeding import Feeding
from jaxpedseg.pipeline.holding import with_sides_settled
from jaxpedseg.pipeline.prompts.clues import Detect, Evidence, Segment
from jaxpedseg.pipeline.prompts.given import MOST_PEOPLE
from jaxpedseg.pipeline.prompts.outside import Name, Outside
from jaxpedseg.pipeline.settings import as_record, chosen_model, files_among, origin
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
    start: Moment
    end: Moment
    ignore: Region | None
    photos: bool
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
    start: Moment = None,
    end: Moment = None,
    ignore: Region | None = None,
    photos: bool = False,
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
        labels: A folder or COCO JSON with masks, boxes or joints for any frames. Those people
            are followed through the clip, forwards and backwards, under their ids.
        evidence: `evidence(number, image)` returns the `Clue`s that it has for a frame, or None.
        detector: A Hugging Face model's name or folder, or `detector(image)` that returns clues.
        segmenter: The same, or `segmenter(image, boxes)` that returns a mask for each box.
        every: Those two run on the first frame and on one in so many after it.
        params: A `scene.Params`, a parameter file, or "paper" for the papers' own method.
        config: The shapes and switches, in place of those that go with `params`.
        fps: Frames a second, in place of the input's own timing or 25.
        start, end: Only this part of a file: seconds, or text as "MM:SS". Frames keep their
            numbers and times.
        ignore: An image or an array that is white or true where nobody is to be reported.
        photos: Take a folder's images as unrelated, also if they look like a video's frames.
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
    source = excerpt(open_video(video, fps, photos), start, end)
    if source.photos and batch:
        raise InputError(f"a batch needs videos, and {source.name} holds unrelated photos")
    feeding = Feeding(source, live and not source.photos, chunk, batch)
    ignored = None if ignore is None else read_region(ignore, source)

    capacity = slots_for(max_people, base)
    outside = Outside(source, capacity, boxes, labels, evidence, detector, segmenter, every)
    track = functools.partial(Tracking, config=base, outside=outside, seed=seed, ignored=ignored)
    again = functools.partial(
        stream,
        params=values,
        config=base,
        ignore=ignored,
        live=live,
        seed=seed,
        max_people=outside.capacity,
    )
    tracking = track(feeding)
    reports = (
        _each_photo(source, track, values, outside) if source.photos else tracking.reports(values)
    )
    if isinstance(source, Clip) and not (source.photos or feeding.live) and base.person.network:
        reports = with_sides_settled(reports, source)
    frames = _frames(feeding, reports, outside, again)
    settings = {"live": feeding.live, "seed": int(seed), "mattes": bool(mattes), **outside.record}
    settings["ignore"] = origin(ignore)
    return Stream(
        source,
        files_among(source.path, boxes, labels, params, ignore),
        _with_mattes(frames) if mattes else frames,
        as_record(preset, tracking.config, values, **settings),
        finds_people=True,
        _labels=outside.reporter.labels,
    )


def _each_photo(
    source: Source, track: Callable[[Feeding], Tracking], params: scene.Params, outside: Outside
) -> Generator[Report]:
    """Each starts afresh, in the same compiled programs."""
    with closing(source.frames()) as frames:
        for number, frame in enumerate(frames, source.first):
            outside.reporter.start_again()
            photo = Photo(source.name, number, frame, source.fps)
            yield from track(Feeding(photo)).reports(params)


def _frames(
    feeding: Feeding, reports: Generator[Report], outside: Outside, again: Callable[..., Stream]
) -> Generator[FrameResult]:
    name, warned, anyone = feeding.source.name, False, False
    with outside.prepare(again, feeding.live), closing(reports):
        for number, frame, owners, overflow, people, sides in reports:
            if overflow and not warned:
                warned = True
                log.warning(
                    f"{name}: frame {number} has more people than the {outside.capacity} that "
                    "can be followed at once, so some are left out; raise --max-people"
                )
            mask, found = outside.report(number, owners, people, sides)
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
