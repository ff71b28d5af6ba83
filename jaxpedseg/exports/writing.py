"""One call from a result to an export."""

import dataclasses
import importlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from jaxpedseg.exports import FORMATS
from jaxpedseg.exports.destination import staged
from jaxpedseg.exports.job import Job
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.video.reader import Video
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.loading import Result, read_through
from jaxpedseg.results.people import last_frames

_SINGLE_FILES = ("mot", "mots", "coco")
_NEED_PEOPLE = ("mot", "mots", "angles")


def export(
    result: Result | str | os.PathLike[str],
    output: str | os.PathLike[str],
    format: str,
    *,
    video: Video | None = None,
    overwrite: bool = False,
    watch: Callable[[Iterator[FrameResult], int], Iterable[FrameResult]] | None = None,
) -> dict[str, int]:
    """Write a result in another tool's format, and return counts of what was written.

    Args:
        result: A result folder, which is read frame by frame, or a `Result`.
        output: A file for "mot", "mots" and "coco", and a folder for the rest.
        video: The run's input, if it has moved or was an array, and the format needs it.
        overwrite: Replace an earlier export, if nobody has edited it. Other files stay.
        watch: Wraps the frames on their way, given their number, as a progress bar does.
    """
    if format not in FORMATS:
        raise InputError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
    if isinstance(result, Result):
        frames, endings = iter(result), result.last_frames()
    else:
        result, frames = read_through(folder := Path(result))
        endings = last_frames(folder)
    footage = result.footage if video is None else dataclasses.replace(result.footage, video=video)
    frames = _of_one_size(frames, result)
    job = Job(result, watch(frames, len(result)) if watch else frames, endings, footage)
    if format in _NEED_PEOPLE and not job.finds_people:
        raise InputError(f"{format} needs people, and this is a result of foreground; use run")

    with staged(Path(output), format, format in _SINGLE_FILES, overwrite) as path:
        # Only this one, so that nothing waits for imports that it does not need.
        importlib.import_module(f"jaxpedseg.exports.{format}").write(job, path)
    if job.unlisted:
        log.warning(
            f"{len(job.unlisted)} ids, such as {min(job.unlisted)}, have pixels in frames where "
            "tracks.txt has no row for them; they were exported from their masks alone"
        )
    return dict(job.counts)


def _of_one_size(frames: Iterator[FrameResult], result: Result) -> Iterator[FrameResult]:
    about = result.record["input"]
    for frame in frames:
        height, width = frame.mask.shape
        if (width, height) != (about["width"], about["height"]):
            raise InputError(
                f"the mask of frame {frame.number} is {width}x{height}, "
                f"but the video is {about['width']}x{about['height']}"
            )
        yield frame
