"""How an input's frames reach the scan."""

import itertools
from collections.abc import Callable, Generator, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import numpy as np
from jaxtyping import PyTree

from jaxpedseg import driver
from jaxpedseg.batch import Batch
from jaxpedseg.io.reader import Video, open_video
from jaxpedseg.io.source import Clip, Pixels, TimedFrame, with_intervals
from jaxpedseg.pipelines.settings import expect_integer


class Feeding:
    """An open input. If `live`, no frame's result may depend on a later frame."""

    def __init__(
        self,
        video: Video,
        fps: float | None,
        live: bool,
        chunk: int | None,
        batch: Batch | None = None,
    ) -> None:
        if not isinstance(batch, Batch | None):
            raise TypeError(f"batch must be a Batch, not {type(batch).__name__}")
        self._scanning = batch.join if batch else driver.alone
        if chunk is not None:
            expect_integer("chunk", chunk, 1, 4096)
        self.source = source = open_video(video, fps)
        self._stored = isinstance(source, Clip)
        self.live = bool(live) or not self._stored
        usual = driver.chunk_length(3 * source.width * source.height) if self._stored else 1
        self._chunk = chunk or usual

    def scan(
        self,
        init: Callable[..., PyTree],
        step: driver.PaddedStep,
        config: Hashable,
        params: PyTree,
        *,
        priming_frames: int,
        init_arguments: tuple[Any, ...] = (),
        observe: Callable[[int, Pixels, np.float32], PyTree],
        flush: int = 0,
        resized: Callable[[Pixels], Pixels] | None = None,
    ) -> Generator[tuple[Any, PyTree]]:
        """Each `TimedFrame` with its step's output, and then None with each of `flush` more.

        The state is `init(config, params, frames, *init_arguments)`, and a step's input is
        `observe(number, image, dt)`. The frames for `init` are `resized`, if that is given.
        """

        def observed(frames: Iterator[TimedFrame]) -> Iterator[tuple[TimedFrame, PyTree]]:
            for number, (frame, dt) in enumerate(with_intervals(frames, self.source.fps), 1):
                yield frame, observe(number, frame.image, dt)

        params = driver.as_arrays(params)
        with closing(self.source.frames()) as frames, ThreadPoolExecutor(1) as thread:
            inputs = observed(frames)
            first, item = next(inputs)
            # Sampling the clip, compiling `init` and compiling the scan all go on at once.
            count = 1 if self.live else priming_frames
            samples = thread.submit(self._samples, first, count, resized)
            shape = driver.stacked_like(resized(first.image) if resized else first.image, count)
            start = driver.starting(init, config, params, shape, *init_arguments)
            job = driver.Job(step, config, params, start.results, item, self._chunk)
            with self._scanning(
                job, lambda: start(params, samples.result().pop(), *init_arguments)
            ) as advance:
                yield from driver.drive(
                    advance,
                    itertools.chain([(first, item)], inputs),
                    length=self._chunk,
                    flush=flush,
                    read_ahead=self._stored,
                )

    def _samples(
        self, first: TimedFrame, count: int, resized: Callable[[Pixels], Pixels] | None
    ) -> list[np.ndarray]:
        """In a list, so that they can be taken out and freed while their future lives on."""
        frames = first.image[None]
        if isinstance(self.source, Clip) and not self.live:
            frames = self.source.sample(count)
        return [np.stack([resized(frame) for frame in frames]) if resized else frames]
