"""The background model alone."""

import functools
import os
from collections.abc import Generator
from contextlib import closing
from typing import TypedDict

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, UInt8

from jaxpedseg import background
from jaxpedseg.arrays import Frame, Scalar
from jaxpedseg.background import motion
from jaxpedseg.background.settings import bounded
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.regions import Region, read_region
from jaxpedseg.io.video.excerpts import Moment, excerpt
from jaxpedseg.io.video.reader import Video, open_video
from jaxpedseg.pipeline.feeding import Feeding, Stage
from jaxpedseg.pipeline.settings import as_record, chosen_model, files_among, origin
from jaxpedseg.pipeline.stream import Stream
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.person import FOREGROUND
from jaxpedseg.runtime import driver
from jaxpedseg.runtime.batch import Batch

TRUSTED = 0.5
"""Below this trust, the camera counts as moving."""
SPANS_NAMED = 5


class ForegroundOptions(TypedDict, total=False):
    """The keywords of `stream_foreground`."""

    params: background.Params | str | os.PathLike[str]
    config: background.Config | None
    fps: float | None
    start: Moment
    end: Moment
    ignore: Region | None
    live: bool
    chunk: int | None
    batch: Batch | None


def stream_foreground(
    video: Video,
    *,
    params: background.Params | str | os.PathLike[str] = "default",
    config: background.Config | None = None,
    fps: float | None = None,
    start: Moment = None,
    end: Moment = None,
    ignore: Region | None = None,
    live: bool = False,
    chunk: int | None = None,
    batch: Batch | None = None,
) -> Stream:
    """Masks of 255 and 0, and no people. The arguments are those of `stream`."""
    model = chosen_model(background, params, config)
    source = excerpt(open_video(video, fps), start, end)
    if len(source.shapes()) > 1:
        raise InputError(
            f"a background needs a video, and the images of {source.name} differ in size"
        )
    feeding = Feeding(source, live, chunk, batch)
    ignored = None if ignore is None else read_region(ignore, source)
    moved: list[list[int]] = []
    return Stream(
        feeding.source,
        files_among(feeding.source.path, params, ignore),
        _frames(feeding, model.config, model.params, moved, ignored),
        as_record(
            model.preset,
            {"background": model.config},
            {"background": model.params},
            live=feeding.live,
            ignore=origin(ignore),
        )
        | {"camera_moved": moved},
    )


def _frames(
    feeding: Feeding,
    config: background.Config,
    params: background.Params,
    moved: list[list[int]],
    ignored: np.ndarray | None,
) -> Generator[FrameResult]:
    """`moved` gains the first and last frame of each span in which the camera moved."""
    stage = Stage(
        _init,
        (_padded_step,),
        config,
        params,
        config.priming_frames,
        start=lambda frames: frames,
        observe=lambda _, image, dt: (image, dt),
    )
    outputs = feeding.scan(stage)
    with closing(outputs):
        for number, (frame, (mask, moving)) in enumerate(outputs, feeding.source.first):
            if moving and moved and moved[-1][1] == number - 1:
                moved[-1][1] = number
            elif moving:
                moved.append([number, number])
            mask = mask if ignored is None else mask * ~ignored
            yield FrameResult(number, frame.time, mask, image=frame.image)
    if moved:
        spans = ", ".join(f"{first} to {last}" for first, last in moved[:SPANS_NAMED])
        log.warning(
            f"{feeding.source.name}: the camera moved in frames {spans}"
            f"{' and others' if len(moved) > SPANS_NAMED else ''}, so their masks are less sure"
        )


def _init(
    config: background.Config, params: background.Params, frames: Array
) -> tuple[background.State]:
    return (background.init(config, params, frames),)


def _step(
    config: background.Config,
    params: background.Params,
    state: background.State,
    observation: tuple[Frame, Scalar],
) -> tuple[background.State, tuple[UInt8[Array, "height width"], Bool[Array, ""]]]:
    state, output = background.step(config, params, state, *observation)
    mask = jnp.where(output.probability > 0.5, FOREGROUND, 0).astype(jnp.uint8)
    # The trust in the camera's motion alone, since `output.trust` is also 0 on a blank frame.
    width = max(output.log_odds.shape)
    return state, (mask, motion.trust(bounded(params), state.motion, width) < TRUSTED)


_padded_step = functools.partial(driver.unless_padding, _step)
