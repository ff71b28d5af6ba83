"""Each stage's share of `run`'s time."""

import dataclasses
import functools
import itertools
import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any
from unittest import mock

import cv2
import jax
import jax.numpy as jnp
from clips import Clip
from measuring import row, seconds, table

import jaxpedseg
from jaxpedseg import scene
from jaxpedseg.io.video.movie import MovieWriter
from jaxpedseg.results.pictures import encode_frame
from jaxpedseg.results.rows import rows_of
from jaxpedseg.runtime import driver
from jaxpedseg.runtime.program import compiler_options

FRAMES = 120
CORE = {
    "background": "background_model.step",
    "tracks": "tracker.step",
    "people: masks and poses": "follow_everyone",
    "masks at the source's size": "paint",
}
"""The functions that `scene.step` calls."""


def stages(clip: Clip, arguments: Namespace) -> None:
    """Each stage's share of the time of `run`, with the stages taken one at a time."""
    count = min(FRAMES, clip.length)
    spent = _core(clip, count) | _shell(clip, count, arguments)
    table("stage", "ms a frame", "share")
    for name, each in spent.items():
        row(name, 1000 * each, f"{each / sum(spent.values()):.0%}")


def _core(clip: Clip, count: int) -> dict[str, float]:
    """Runs `scene.step` uncompiled, with each stage compiled by itself and put under a clock."""
    config, params = scene.Config(), jax.device_put(driver.as_arrays(scene.Params()))
    times = defaultdict(list)

    def clocked(name: str, stage: Callable) -> Callable:
        @functools.cache
        def jitted(static: tuple[int, ...]) -> Callable:
            state = () if stage.__name__ == "paint" else (2,)
            options = {"donate_argnums": state, "compiler_options": compiler_options()}
            return jax.jit(stage, static_argnums=static, **options)

        def call(*given: Any) -> Any:
            static = tuple(index for index, value in enumerate(given) if _is_static(value))
            given = *given[:2], jax.tree.map(jnp.copy, given[2]), *given[3:]
            jax.block_until_ready(given)
            results = []
            times[name].append(seconds(lambda: results.append(jitted(static)(*given)) or results))
            return results[0]

        return call

    samples = jaxpedseg.open_video(clip.video).sample(config.background.priming_frames)
    state, held = driver.start(scene.init, config, params, samples), scene.lookahead.init(config)
    with ExitStack() as patches:
        for name, path in CORE.items():
            stage = functools.reduce(getattr, path.split("."), scene.model)
            patches.enter_context(
                mock.patch(f"{scene.model.__name__}.{path}", clocked(name, stage))
            )
        look_ahead = clocked("look-ahead", scene.lookahead.step)
        for image in clip.images(count):
            seen = scene.Observation(*jax.device_put((image, jnp.float32(1 / clip.fps))))
            state, output = scene.step(config, params, state, seen)
            held, _ = look_ahead(config, params, held, output.record, True)
    # The first calls compile.
    return {name: sum(each[2:]) / len(each[2:]) for name, each in times.items()}


def _shell(clip: Clip, count: int, arguments: Namespace) -> dict[str, float]:
    def each(work: Callable, items: Iterable) -> float:
        start = time.perf_counter()
        for item in itertools.islice(items, count):
            work(item)
        return (time.perf_counter() - start) / count

    with jaxpedseg.stream(clip.video) as stream:
        frames = list(itertools.islice(stream, count))
    threads = cv2.getNumThreads()
    cv2.setNumThreads(0)  # As the command has it.
    drawn = [(jaxpedseg.draw(frame), frame.time) for frame in frames]
    with MovieWriter(arguments.scratch / "overlay.mp4", clip.fps) as movie:
        spent = {
            "decoding": each(id, jaxpedseg.open_video(clip.video).frames()),
            "drawing the overlay": each(jaxpedseg.draw, frames),
            "encoding the overlay": each(lambda pair: movie.write(*pair), drawn),
            "PNG masks": each(encode_frame, frames),
            "tables": each(rows_of, frames),
        }
    cv2.setNumThreads(threads)
    return spent


def _is_static(value: object) -> bool:
    return dataclasses.is_dataclass(value) or callable(value) or type(value) is int
