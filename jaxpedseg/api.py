"""One call from a video to its results."""

import os
from collections.abc import Callable, Iterable, Sequence
from os.path import realpath
from pathlib import Path
from typing import Unpack

from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.video.reader import Video
from jaxpedseg.pipeline.foreground import ForegroundOptions, stream_foreground
from jaxpedseg.pipeline.many import each_stream
from jaxpedseg.pipeline.people import Options, stream
from jaxpedseg.pipeline.settings import files_among
from jaxpedseg.pipeline.stream import Stream
from jaxpedseg.results.folder import claimed
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.loading import Result, collect, load
from jaxpedseg.results.writer import Summary, write_result


def run(
    video: Video,
    output: str | os.PathLike[str] | None = None,
    *,
    overlay: bool = True,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Find every pedestrian's id, mask and skeleton. The options are those of `stream`.

    With `output`, also write the folder that `jaxpedseg run` writes.
    """
    return _complete(stream(video, **options), output, overlay, overwrite)


def run_many(
    videos: Sequence[Video],
    outputs: Sequence[str | os.PathLike[str]] | None = None,
    *,
    overlay: bool = True,
    overwrite: bool = False,
    at_once: int | None = None,
    **options: Unpack[Options],
) -> list[Result | InputError | OSError]:
    """`run` on each video, `at_once` at a time; by default, as many as keep the devices busy.

    A video that fails gives a warning, and has its error in its place. The rest go on.
    """
    if isinstance(videos, str) or isinstance(outputs, str):
        raise TypeError("videos and outputs must be lists, with one item for each video")
    if own := [name for name in ("boxes", "labels", "evidence") if options.get(name) is not None]:
        raise InputError(f"{own[0]} belongs to one video; give each its own `run`")
    if outputs is not None and not len(videos) == len(outputs) == len({*map(realpath, outputs)}):
        raise InputError(f"{len(videos)} videos need as many different output folders")
    files = files_among(*videos)

    def complete(index: int, frames: Stream) -> Result:
        frames.inputs += files
        return _complete(frames, None if outputs is None else outputs[index], overlay, overwrite)

    return each_stream(videos, stream, options, complete, lambda e: log.warning(str(e)), at_once)


def foreground(
    video: Video,
    output: str | os.PathLike[str] | None = None,
    *,
    overlay: bool = True,
    overwrite: bool = False,
    **options: Unpack[ForegroundOptions],
) -> Result:
    """The background model alone. The options are those of `stream_foreground`."""
    return _complete(stream_foreground(video, **options), output, overlay, overwrite)


def save(
    frames: Stream,
    output: str | os.PathLike[str],
    *,
    overlay: bool = True,
    overwrite: bool = False,
    watch: Callable[[Stream], Iterable[FrameResult]] = iter,
) -> Summary:
    """Write a stream to a result folder in constant memory.

    `watch` may wrap the frames on their way, as a progress bar does.
    """
    with frames, claimed(Path(output), overwrite, frames.inputs):
        return write_result(
            Path(output),
            watch(frames),
            frames.describe,
            tables=frames.finds_people,
            overlay_fps=frames.source.fps if overlay else None,
            pixel_aspect=frames.source.pixel_aspect,
            slides=frames.source.photos,
            endless=frames.source.endless,
        )


def _complete(
    frames: Stream, output: str | os.PathLike[str] | None, overlay: bool, overwrite: bool
) -> Result:
    if output is not None:
        save(frames, output, overlay=overlay, overwrite=overwrite)
        return load(output)
    with frames:
        return collect(frames, frames.describe)
