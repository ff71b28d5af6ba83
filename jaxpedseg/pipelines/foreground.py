"""The background model alone."""

import functools
import os
from collections.abc import Generator
from contextlib import closing
from typing import TypedDict

import jax.numpy as jnp
from jaxtyping import Array, UInt8

from jaxpedseg import background, driver
from jaxpedseg.arrays import Frame, Scalar
from jaxpedseg.batch import Batch
from jaxpedseg.io.reader import Video
from jaxpedseg.pipelines.feeding import Feeding
from jaxpedseg.pipelines.settings import as_record, chosen_model, files_among
from jaxpedseg.pipelines.stream import Stream
from jaxpedseg.results import FOREGROUND, FrameResult


class ForegroundOptions(TypedDict, total=False):
    """The keywords of `stream_foreground`."""

    params: background.Params | str | os.PathLike[str]
    config: background.Config | None
    fps: float | None
    live: bool
    chunk: int | None
    batch: Batch | None


def stream_foreground(
    video: Video,
    *,
    params: background.Params | str | os.PathLike[str] = "default",
    config: background.Config | None = None,
    fps: float | None = None,
    live: bool = False,
    chunk: int | None = None,
    batch: Batch | None = None,
) -> Stream:
    """Masks of 255 and 0, and no people. The arguments are those of `stream`."""
    model = chosen_model(background, params, config)
    feeding = Feeding(video, fps, live, chunk, batch)
    return Stream(
        feeding.source,
        files_among(feeding.source.path, params),
        _frames(feeding, model.config, model.params),
        as_record(
            model.preset,
            {"background": model.config},
            {"background": model.params},
            live=feeding.live,
        ),
    )


def _frames(
    feeding: Feeding, config: background.Config, params: background.Params
) -> Generator[FrameResult]:
    outputs = feeding.scan(
        background.init,
        _padded_step,
        config,
        params,
        priming_frames=config.priming_frames,
        observe=lambda _, image, dt: (image, dt),
    )
    with closing(outputs):
        for number, (frame, mask) in enumerate(outputs, 1):
            yield FrameResult(number, frame.time, mask, image=frame.image)


def _step(
    config: background.Config,
    params: background.Params,
    state: background.State,
    observation: tuple[Frame, Scalar],
) -> tuple[background.State, UInt8[Array, "height width"]]:
    state, output = background.step(config, params, state, *observation)
    return state, jnp.where(output.probability > 0.5, FOREGROUND, 0).astype(jnp.uint8)


_padded_step = functools.partial(driver.unless_padding, _step)
