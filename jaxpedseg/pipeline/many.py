"""Several inputs at once, each in a thread of its own, and in batches where that pays."""

import functools
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import jax

from jaxpedseg.io.errors import InputError, expect_integer
from jaxpedseg.io.video.cameras import StreamURL
from jaxpedseg.io.video.reader import Video, open_video
from jaxpedseg.io.video.source import Clip, Source
from jaxpedseg.pipeline.prompts.keyframes import leave_gpu_memory
from jaxpedseg.pipeline.stream import Stream
from jaxpedseg.runtime.batch import Batch

ACCELERATOR_PIXELS = 32 * 768 * 576
"""Of the frames that an accelerator takes together. Each stream holds about 80 on the host."""


class Kind(NamedTuple):
    """What the inputs of a batch have in common."""

    finite: bool
    stored: bool = False
    width: int = 0
    height: int = 0
    pixel_aspect: float = 1


def each_stream[Done](
    videos: Sequence[Video],
    open_stream: Callable[..., Stream],
    options: Mapping[str, Any],
    work: Callable[[int, Stream], Done],
    failed: Callable[[InputError | OSError], object],
    at_once: int | None = None,
) -> list[Done | InputError | OSError]:
    """`work(index, open_stream(video, **options))` for each video, or the error that stopped it.

    Cameras and streams all run from the start, and the others `at_once` at a time. Ctrl-C reaches
    every stream, as it would reach one that runs alone.
    """
    if at_once is not None:
        expect_integer("at_once", at_once, 1, 4096)
    if options.get("detector") or options.get("segmenter"):
        leave_gpu_memory()
        batched, at_once = False, at_once or 1  # A network takes every core, and much memory.
    else:
        batched = jax.default_backend() != "cpu" or jax.local_device_count() > 1
    interrupted = threading.Event()

    def attempt(task: Callable[[], object]) -> object:
        if interrupted.is_set():
            raise KeyboardInterrupt
        try:
            return task()
        except (InputError, OSError) as error:
            failed(error)
            return error

    def look_at(video: Video) -> tuple[Kind, Video]:
        source = open_video(video, options.get("fps"), options.get("photos", False))
        # A server would not hold a recording open until its turn comes.
        served = isinstance(source, StreamURL) and not source.endless
        kind = _kind(source) if batched and not source.photos else Kind(not source.endless)
        return kind, video if served else source

    def start(pool: ThreadPoolExecutor, index: int, video: Video, batch: Batch | None) -> Future:
        def task() -> Done:
            frames = open_stream(video, **{"batch": batch, **options})
            frames.source.interrupted = interrupted
            try:
                return work(index, frames)
            finally:
                frames.source.interrupted = None  # A caller's own source may be used again.

        return pool.submit(attempt, task)

    outcomes: dict[int, Future] = {}
    kinds: dict[Kind, dict[int, Video]] = defaultdict(dict)
    with ExitStack() as stack:

        def threads(count: int) -> ThreadPoolExecutor:
            pool = stack.enter_context(ThreadPoolExecutor(count))
            stack.callback(interrupted.set)  # Before the pool is waited for.
            return pool

        opening = threads(16)
        for index, video in enumerate(videos):
            outcomes[index] = opening.submit(attempt, functools.partial(look_at, video))
        for index, opened in outcomes.items():
            if not isinstance(opened.result(), Exception):
                kind, video = opened.result()
                kinds[kind][index] = video
        for kind, group in sorted(kinds.items()):
            count = min(at_once or _width(kind), len(group)) if kind.finite else len(group)
            pool, batch = threads(count), Batch(count) if kind.width and count > 1 else None
            outcomes |= {index: start(pool, index, video, batch) for index, video in group.items()}
            if kind.finite:
                _finish([outcomes[index] for index in group])
        with suppress(KeyboardInterrupt):  # That is how cameras and streams finish.
            _finish(list(outcomes.values()))
    return [outcome.result() for outcome in outcomes.values()]


def _kind(source: Source) -> Kind:
    size = source.width, source.height, source.pixel_aspect
    return Kind(not source.endless, isinstance(source, Clip), *size)


def _width(kind: Kind) -> int:
    """How many inputs keep this host busy."""
    if not kind.width:
        return min(max(2, (os.cpu_count() or 1) // 2), 8)
    each = 1 if jax.default_backend() == "cpu" else ACCELERATOR_PIXELS // (kind.width * kind.height)
    return jax.local_device_count() * min(max(each, 1), 32)


def _finish(futures: list[Future]) -> None:
    """Wait for them all, unless one meets a fault that is not its input's."""
    for future in wait(futures, return_when=FIRST_EXCEPTION).done:
        future.result()
