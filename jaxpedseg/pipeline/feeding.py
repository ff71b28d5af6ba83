"""The one frame loop: an input's frames on their way through a compiled scan."""

import functools
import itertools
from collections.abc import Callable, Generator, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import PyTree

from jaxpedseg.io.errors import expect_integer
from jaxpedseg.io.video.source import Clip, Pixels, Source, TimedFrame, with_intervals
from jaxpedseg.runtime import driver
from jaxpedseg.runtime.batch import Batch

READ_AHEAD = 3  # chunks, so that one step can go on while another has a costly frame


class Stage(NamedTuple):
    """A pure stage, and how frames become its inputs."""

    init: Callable[..., PyTree]
    """`init(config, params, start)` gives a state for each of the steps."""
    steps: tuple[driver.PaddedStep, ...]
    """Those of `driver.Job`."""
    config: Hashable
    params: PyTree
    priming_frames: int
    start: Callable[[Pixels], PyTree]
    """From a stack of frames to what `init` takes. Each leaf has a row for each frame."""
    observe: Callable[[int, Pixels, np.float32], PyTree]
    """From a frame's number, image and interval to what the steps take."""
    flush: int = 0
    """Steps of padding after the last frame."""


class Feeding:
    """An open input. If `live`, no frame's result may depend on a later frame."""

    def __init__(
        self,
        source: Source,
        live: bool = False,
        chunk: int | None = None,
        batch: Batch | None = None,
    ) -> None:
        if not isinstance(batch, Batch | None):
            raise TypeError(f"batch must be a Batch, not {type(batch).__name__}")
        if chunk is not None:
            expect_integer("chunk", chunk, 1, 4096)
        self.source = source
        self.batch, self._chunk, self._stored = batch, chunk, isinstance(self.source, Clip)
        self.live = bool(live) or not self._stored

    def scan(
        self, stage: Stage, watch: driver.Watch = lambda *_: None
    ) -> Generator[tuple[Any, PyTree]]:
        """Each `TimedFrame` with its output, and then None with each step of the flush."""

        def observed(frames: Iterator[TimedFrame]) -> Iterator[tuple[TimedFrame, PyTree]]:
            timed = with_intervals(frames, self.source.fps)
            for number, (frame, dt) in enumerate(timed, self.source.first):
                yield frame, stage.observe(number, frame.image, dt)

        def sampled() -> list[PyTree]:
            """In a list, so that they can be taken out and freed while their future lives on."""
            if isinstance(self.source, Clip) and not self.live:
                return [stage.start(self.source.sample(count))]
            return [stage.start(first.image[None])]

        params, count = driver.as_arrays(stage.params), 1 if self.live else stage.priming_frames
        scanning = self.batch.join if self.batch else functools.partial(driver.alone, watch=watch)
        with closing(self.source.frames()) as frames, ThreadPoolExecutor(1) as thread:
            inputs = observed(frames)
            first, item = next(inputs)
            # Sampling the clip, compiling `init` and compiling the scan all go on at once.
            samples = thread.submit(sampled)
            row = jax.tree.map(lambda leaf: leaf[0], stage.start(first.image[None]))
            start = driver.starting(
                stage.init, stage.config, params, driver.stacked_like(row, count)
            )
            length = self._chunk or (driver.chunk_length(item) if self._stored else 1)
            job = driver.Job(stage.steps, stage.config, params, start.results, item, length)
            with scanning(job, lambda: start(params, samples.result().pop())) as advance:
                yield from driver.drive(
                    advance,
                    itertools.chain([(first, item)], inputs),
                    length=length,
                    flush=stage.flush,
                    read_ahead=self._stored * (1 if self.batch else READ_AHEAD),
                )
