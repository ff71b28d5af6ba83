"""From a command's inputs to their result folders and summaries."""

import itertools
import os
import re
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from jaxpedseg import api
from jaxpedseg.cli.console import USER_ERRORS, advancing, progress_bar, report_error, say
from jaxpedseg.cli.process import set_up_process
from jaxpedseg.io.errors import log, without_secrets
from jaxpedseg.io.folder import expect_room
from jaxpedseg.io.live import Feed
from jaxpedseg.io.reader import is_url
from jaxpedseg.io.source import Clip
from jaxpedseg.io.writer import Summary
from jaxpedseg.pipelines.stream import Stream


def each_input(
    arguments: Namespace, open_stream: Callable[..., Stream], options: Sequence[str]
) -> int:
    inputs, status = arguments.inputs, 0
    expect_room(arguments.output, arguments.overwrite)
    set_up_process()
    several = len(inputs) > 1
    folders = (
        [arguments.output / name for name in _subfolders(inputs)] if several else [arguments.output]
    )
    for text, folder in zip(inputs, folders, strict=True):
        try:
            video = int(text) if text.isdecimal() and not os.path.exists(text) else text
            frames = open_stream(video, **{name: getattr(arguments, name) for name in options})
            frames.inputs += [Path(other) for other in inputs if os.path.exists(other)]
            write(frames, folder, arguments.overlay, arguments.overwrite)
        except USER_ERRORS as error:
            report_error(error)
            status += 1
    if status and several:
        say(f"{status} of {len(inputs)} inputs failed.")
    return min(status, 1)


def _subfolders(inputs: Sequence[str]) -> list[str]:
    """Each input's name, with a number after it where two would collide."""
    names: dict[str, str] = {}
    for text in inputs:
        if is_url(text):
            stem = re.sub(r"[^\w.-]+", "-", without_secrets(text.replace(" ", "%20")))
        else:
            path = Path(os.path.abspath(text))
            stem = path.name if path.is_dir() else path.stem
        candidates = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        name = next(name for name in candidates if name and name.casefold() not in names)
        names[name.casefold()] = name
    return list(names.values())


def write(frames: Stream, folder: Path, overlay: bool, overwrite: bool) -> None:
    source, started = frames.source, time.perf_counter()
    name = f"{source.name} (Ctrl-C ends it)" if source.endless else Path(source.name).name
    total = source.length if isinstance(source, Clip) else None
    with progress_bar() as bar:
        watch = partial(advancing, bar, name=name, total=total)
        summary = api.save(frames, folder, overlay=overlay, overwrite=overwrite, watch=watch)
    seconds = time.perf_counter() - started
    frame_count = _counted(summary.frames, "frame", "frames")
    print(
        f"{source.name}: {_findings(summary, frames.finds_people)} in {frame_count}; "
        f"took {seconds:.1f} s. Results are in {folder}"
    )
    if summary.overflow_frames:
        log.warning(
            f"{summary.overflow_frames} frames had up to {summary.largest_overflow} more people "
            "than there was room for"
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
