"""How an input's frames reach the scan."""

import itertools
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import closing
from typing import Any

import numpy as np
from jaxtyping import PyTree

from jaxpedseg import driver
from jaxpedseg.io.reader import Video, open_video
from jaxpedseg.io.source import Clip, Pixels, TimedFrame
from jaxpedseg.pipelines.settings import expect_integer


class Feeding:
    """An open input. If `live`, no frame's result may depend on a later frame."""

    def __init__(self, video: Video, fps: float | None, live: bool, chunk: int | None) -> None:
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
    ) -> Generator[tuple[Any, PyTree]]:
        """Each `TimedFrame` with its step's output, and then None with each of `flush` more.

        The state is `init(config, params, frames, *init_arguments)`, and a step's input is
        `observe(number, image, dt)`.
        """

        def inputs() -> Iterator[tuple[TimedFrame, PyTree]]:
            before = -1 / self.source.fps
            for number, frame in enumerate(itertools.chain([first], frames), 1):
                yield frame, observe(number, frame.image, np.float32(frame.time - before))
                before = frame.time

        with closing(self.source.frames()) as frames:
            first = next(frames)
            state = driver.start(
                init, config, params, self._priming(first, priming_frames), *init_arguments
            )
            yield from driver.drive(
                step,
                config,
                params,
                state,
                inputs(),
                length=self._chunk,
                flush=flush,
                read_ahead=self._stored,
            )

    def _priming(self, first: TimedFrame, count: int) -> np.ndarray:
        if isinstance(self.source, Clip) and not self.live:
            return self.source.sample(count)
        return first.image[None]
