"""One function per command. Each returns the exit status."""

import itertools
import json
import os
import re
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
import jax
import platformdirs

from jaxpedseg import api, evaluation
from jaxpedseg.cli.console import USER_ERRORS, advancing, progress_bar, report_error, say
from jaxpedseg.cli.demo import LABELS, RESULT, VIDEO, write_demo
from jaxpedseg.io.errors import InputError, log, without_secrets
from jaxpedseg.io.folder import OVERLAY, expect_room
from jaxpedseg.io.live import Feed
from jaxpedseg.io.reader import is_url
from jaxpedseg.io.source import Clip
from jaxpedseg.io.writer import Summary
from jaxpedseg.pipelines.foreground import stream_foreground
from jaxpedseg.pipelines.people import stream
from jaxpedseg.pipelines.stream import Stream


def run(arguments: Namespace) -> int:
    if arguments.boxes and len(arguments.inputs) > 1:
        raise InputError("--boxes belongs to one video; run each input with its own boxes")
    names = ("boxes", "params", "fps", "live", "seed", "mattes", "max_people")
    return _each_input(arguments, stream, names)


def foreground(arguments: Namespace) -> int:
    return _each_input(arguments, stream_foreground, ("params", "fps", "live"))


def evaluate(arguments: Namespace) -> int:
    scores = evaluation.evaluate(arguments.result, arguments.labels)
    print(json.dumps(scores, indent=2) if arguments.json else evaluation.as_table(scores))
    return 0


def demo(arguments: Namespace) -> int:
    names = itertools.chain(["jaxpedseg-demo"], map("jaxpedseg-demo-{}".format, itertools.count(2)))
    folder = arguments.output or next(path for path in map(Path, names) if not path.exists())
    expect_room(folder, arguments.overwrite)
    _set_up_process()
    say("Rendering a street scene with exact labels.")
    write_demo(folder, arguments.overwrite)
    _write(stream(folder / VIDEO), folder / RESULT, overlay=True, overwrite=False)
    print(evaluation.as_table(evaluation.evaluate(folder / RESULT, folder / LABELS)))
    print(f"Watch {folder / RESULT / OVERLAY}, then try: jaxpedseg run VIDEO -o DIR")
    return 0


def _each_input(
    arguments: Namespace, open_stream: Callable[..., Stream], options: Sequence[str]
) -> int:
    inputs, status = arguments.inputs, 0
    expect_room(arguments.output, arguments.overwrite)
    _set_up_process()
    several = len(inputs) > 1
    folders = (
        [arguments.output / name for name in _subfolders(inputs)] if several else [arguments.output]
    )
    for text, folder in zip(inputs, folders, strict=True):
        try:
            video = int(text) if text.isdecimal() and not os.path.exists(text) else text
            frames = open_stream(video, **{name: getattr(arguments, name) for name in options})
            frames.inputs += [Path(other) for other in inputs if os.path.exists(other)]
            _write(frames, folder, arguments.overlay, arguments.overwrite)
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


def _write(frames: Stream, folder: Path, overlay: bool, overwrite: bool) -> None:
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


def _set_up_process() -> None:
    """Settings for the whole process, which are the command's to make and never a library's."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    cv2.setNumThreads(0)  # Drawing runs beside the scan, which needs the cores.
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        with suppress(OSError):  # Without a home folder, each run compiles.
            cache = platformdirs.user_cache_dir("jaxpedseg", ensure_exists=True)
            jax.config.update("jax_compilation_cache_dir", cache)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
