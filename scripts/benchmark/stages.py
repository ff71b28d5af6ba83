"""Each stage's share of `run`'s time."""

import functools
import itertools
import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import cv2
import jax
import jax.numpy as jnp
from clips import Clip
from measuring import compiled, row, table

import jaxpedseg
from jaxpedseg import scene
from jaxpedseg.io.video.movie import MovieWriter
from jaxpedseg.results.pictures import encode_frame
from jaxpedseg.results.rows import rows_of
from jaxpedseg.runtime import driver
from jaxpedseg.scene import finding, following

FRAMES = 120


def stages(clip: Clip, arguments: Namespace) -> None:
    """Each stage's share of the time of `run`, with the stages taken one at a time."""
    count = min(FRAMES, clip.length)
    spent = _core(clip, count) | _shell(clip, count, arguments)
    table("stage", "ms a frame", "share")
    for name, each in spent.items():
        row(name, 1000 * each, f"{each / sum(spent.values()):.0%}")


def _core(clip: Clip, count: int) -> dict[str, float]:
    """The halves of `scene.step` and the look-ahead, each compiled by itself."""
    config, params = scene.Config(), jax.device_put(driver.as_arrays(scene.Params()))
    samples = jaxpedseg.open_video(clip.video).sample(config.background.priming_frames)
    steps = {
        "background, tracks and the network": finding.step,
        "masks and poses": following.step,
        "look-ahead": scene.lookahead.step,
    }
    held = jax.tree.map(jnp.copy, scene.lookahead.init(config))  # Its leaves share buffers.
    states = [*driver.start(scene.init, config, params, samples), held]
    programs, times = {}, defaultdict(list)

    def clocked(index: int, *given: Any) -> Any:
        name, step = list(steps.items())[index]
        given = jax.block_until_ready((params, states[index], *given))
        if name not in programs:
            programs[name], _ = compiled(functools.partial(step, config), *given, donate_argnums=1)
        start = time.perf_counter()
        states[index], output = jax.block_until_ready(programs[name](*given))
        times[name].append(time.perf_counter() - start)
        return output

    for image in clip.images(count):
        seen = scene.Observation(*jax.device_put((image, jnp.float32(1 / clip.fps))))
        clocked(2, clocked(1, seen, clocked(0, seen)).record, True)
    return {name: sum(each) / count for name, each in times.items()}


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
