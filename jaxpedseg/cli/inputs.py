"""From a command's inputs to their result folders and summaries."""

import itertools
import os
import re
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from rich.progress import Progress

from jaxpedseg import api, streams
from jaxpedseg.cli.cluster import join_cluster
from jaxpedseg.cli.console import advancing, progress_bar, report_error, say, under_way
from jaxpedseg.cli.process import set_up_process
from jaxpedseg.cli.signals import stopping_at_once_unless
from jaxpedseg.io.addresses import is_url, shown
from jaxpedseg.io.errors import log
from jaxpedseg.io.video.live import Feed
from jaxpedseg.io.video.source import Clip
from jaxpedseg.pipeline.many import each_stream
from jaxpedseg.pipeline.settings import files_among
from jaxpedseg.pipeline.stream import Stream
from jaxpedseg.results.folder import expect_room
from jaxpedseg.results.writer import Summary


def each_input(
    arguments: Namespace, open_stream: Callable[..., Stream], names: Sequence[str]
) -> int:
    inputs, options = arguments.inputs, {name: getattr(arguments, name) for name in names}
    expect_room(arguments.output, arguments.overwrite)
    set_up_process()
    if arguments.cluster:
        join_cluster(arguments.cluster)
    elif len(inputs) == 1:
        frames = open_stream(_video(inputs[0]), **options)
        write(frames, arguments.output, arguments.overlay, arguments.overwrite)
        return 0
    folders = streams.share([arguments.output / name for name in _subfolders(inputs)])
    files, videos = files_among(*inputs), list(map(_video, streams.share(inputs)))

    def write_one(index: int, frames: Stream) -> None:
        frames.inputs += files
        folder = folders[index]
        _report(frames, folder, *_save(bar, frames, folder, arguments.overlay, arguments.overwrite))

    with progress_bar() as bar, stopping_at_once_unless(partial(under_way, bar)):
        errors = each_stream(
            videos, open_stream, options, write_one, report_error, arguments.at_once
        )
    if failures := len(errors) - errors.count(None):
        say(f"{failures} of {len(videos)} inputs failed.")
    return min(failures, 1)


def _video(text: str) -> str | int:
    return int(text) if text.isdecimal() and not os.path.exists(text) else text


def _subfolders(inputs: Sequence[str]) -> list[str]:
    """Each input's name, with a number after it where two would collide."""
    names: dict[str, str] = {}
    for text in inputs:
        if is_url(text):
            stem = re.sub(r"[^\w.-]+", "-", shown(text))
        else:
            path = Path(os.path.abspath(text))
            stem = path.name if os.path.isdir(path) else path.stem
        if not stem.strip(". "):  # "..", the stem of "...mp4", would lead out of the folder.
            stem = "input"
        candidates = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        name = next(name for name in candidates if name.casefold() not in names)
        names[name.casefold()] = name
    return list(names.values())


def write(frames: Stream, folder: Path, overlay: bool, overwrite: bool) -> None:
    with progress_bar() as bar, stopping_at_once_unless(partial(under_way, bar)):
        summary, seconds = _save(bar, frames, folder, overlay, overwrite)
    _report(frames, folder, summary, seconds)


def _save(
    bar: Progress, frames: Stream, folder: Path, overlay: bool, overwrite: bool
) -> tuple[Summary, float]:
    source, started = frames.source, time.perf_counter()
    name = f"{source.name} (Ctrl-C ends it)" if source.endless else Path(source.name).name
    with advancing(bar, name, len(source.numbers) if isinstance(source, Clip) else None) as watch:
        summary = api.save(frames, folder, overlay=overlay, overwrite=overwrite, watch=watch)
    return summary, time.perf_counter() - started


def _report(frames: Stream, folder: Path, summary: Summary, seconds: float) -> None:
    source = frames.source
    frame_count = _counted(summary.frames, "frame", "frames")
    print(
        f"{source.name}: {_findings(summary, frames.finds_people)} in {frame_count}; "
        f"took {seconds:.1f} s. Results are in {folder}\n",
        end="",  # In one piece, since other inputs may finish at the same time.
    )
    if summary.overflow_frames:
        log.warning(
            f"{source.name}: {summary.overflow_frames} frames had up to "
            f"{summary.largest_overflow} more people than there was room for"
        )
    if isinstance(source, Feed) and source.dropped:
        log.warning(f"{source.dropped} frames were dropped to keep up with {source.name}")


def _findings(summary: Summary, finds_people: bool) -> str:
    if not finds_people:
        share = summary.foreground / max(summary.frames, 1)
        return f"{share:.1%} foreground" if share else "found no foreground"
    return f"found {_counted(len(summary.ids), 'person', 'people') if summary.ids else 'nobody'}"


def _counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"
