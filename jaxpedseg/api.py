"""One call from a video to its results."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Unpack

from jaxpedseg.io.folder import make_room
from jaxpedseg.io.loading import Result, collect, load
from jaxpedseg.io.reader import Video
from jaxpedseg.io.writer import Summary, write_result
from jaxpedseg.pipelines.foreground import ForegroundOptions, stream_foreground
from jaxpedseg.pipelines.people import Options, stream
from jaxpedseg.pipelines.stream import Stream
from jaxpedseg.results import FrameResult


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
    with frames:
        make_room(Path(output), overwrite, frames.inputs)
        return write_result(
            Path(output),
            watch(frames),
            frames.describe,
            tables=frames.finds_people,
            overlay_fps=frames.source.fps if overlay else None,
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
