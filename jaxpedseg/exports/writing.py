"""One call from a result to an export."""

import dataclasses
import importlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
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
_GAIT = ("angles", "opensim")
_NEED_VIDEO = ("mot", "mots", *_GAIT)
_NEED_PEOPLE = ("yolo", "yolo-pose", *_NEED_VIDEO)


def export(
    result: Result | str | os.PathLike[str],
    output: str | os.PathLike[str],
    format: str,
    *,
    video: Video | None = None,
    images: bool = False,
    height: float | Mapping[int, float] | None = None,
    fps: float | None = None,
    overwrite: bool = False,
    watch: Callable[[Iterator[FrameResult], int], Iterable[FrameResult]] | None = None,
) -> dict[str, int]:
    """Write a result in another tool's format, and return counts of what was written.

    Args:
        result: A result folder, which is read frame by frame, or a `Result`.
        output: A file for "mot", "mots" and "coco", and a folder for the rest.
        video: The run's input, if it has moved or was an array, and the format needs it.
        images: For "coco": write the folder that CVAT imports, with the pictures.
        height, fps: For "angles" and "opensim", as in `analyse_gait`.
        overwrite: Replace an earlier export, if nobody has edited it. Other files stay.
        watch: Wraps the frames on their way, given their number, as a progress bar does.
    """
    if format not in FORMATS:
        raise InputError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
    if format not in _GAIT and (height, fps) != (None, None):
        raise InputError(f"height and fps are for {' and '.join(_GAIT)}, not for {format}")
    if images and format != "coco":
        raise InputError(f"images is for coco, not for {format}")
    if isinstance(result, Result):
        frames, endings = iter(result), result.last_frames()
    else:
        result, frames = read_through(folder := Path(result))
        endings = last_frames(folder)
    footage = result.footage if video is None else dataclasses.replace(result.footage, video=video)
    frames = _of_one_size(frames, result)
    watched = watch(frames, len(result)) if watch else frames
    job = Job(result, watched, endings, footage, height, fps)
    if format in _NEED_PEOPLE and not job.finds_people:
        raise InputError(f"{format} needs people, and this is a result of foreground; use run")
    if format in _NEED_VIDEO and footage.about.get("photos"):
        raise InputError(f"{format} needs a video, and this is a result of unrelated photos")

    module, _, variant = (f"{format}-folder" if images else format).partition("-")
    with staged(Path(output), format, format in _SINGLE_FILES and not images, overwrite) as path:
        # Only this one, so that nothing waits for imports that it does not need.
        writers = importlib.import_module(f"jaxpedseg.exports.{module}")
        getattr(writers, f"write_{variant}" if variant else "write")(job, path)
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
        if (width, height) != (about["width"], about["height"]) and not about.get("photos"):
            raise InputError(
                f"the mask of frame {frame.number} is {width}x{height}, "
                f"but the video is {about['width']}x{about['height']}"
            )
        yield frame
