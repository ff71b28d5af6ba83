"""The whole scene through each way in, and with more and more people."""

import functools
import time
from argparse import Namespace

import jax
import numpy as np
from clips import Clip, sides
from measuring import compiled, row, seconds, table, timed
from measuring import jaxpedseg as command

import jaxpedseg
from jaxpedseg import scene
from jaxpedseg.runtime import driver

FRAMES, CROWD_FRAMES = 96, 96


def interfaces(clip: Clip, arguments: Namespace) -> None:
    """`scene.step` under `jit`, a scan of it, the Python call and the command, with boxes given."""
    config, params = scene.Config(), jax.device_put(driver.as_arrays(scene.Params()))
    seen = clip.observations(FRAMES, boxes=True)
    count = len(seen.frame)
    state = driver.start(scene.init, config, params, seen.frame[:1])
    each = [jax.tree.map(lambda leaf, at=at: leaf[at], seen) for at in range(count)]

    def step(params: scene.Params, state: scene.State, seen: scene.Observation) -> tuple:
        state, output = scene.step(config, params, state, seen)
        return state, (output.owners, output.record)

    def scan(params: scene.Params, state: scene.State, seen: scene.Observation) -> tuple:
        return jax.lax.scan(functools.partial(step, params), state, seen)

    table("interface", "frames", "ms a frame", "s to compile or start")
    total, compiling = timed(scan, params, state, seen, repeats=2)
    row("`lax.scan` of `scene.step`", count, 1000 * total / count, compiling)
    program, compiling = compiled(step, params, state, each[0], donate_argnums=1)
    total = seconds(lambda: functools.reduce(lambda s, x: program(params, s, x)[0], each, state))
    row("`jit` of `scene.step`, frame by frame", count, 1000 * total / count, compiling)
    call = functools.partial(jaxpedseg.run, clip.video, boxes=clip.boxes)
    first, total = seconds(call), seconds(call)
    row("`jaxpedseg.run`, decoding too", clip.length, 1000 * total / clip.length, first - total)
    for name, *options in (["the command, all files"], ["with `--no-overlay`", "--no-overlay"]):
        line = "run", clip.video, "--boxes", clip.boxes, *options
        run = min(command(*line, output=arguments.scratch / "result") for _ in range(2))
        rate = 1000 * (run.seconds - run.first_frame) / clip.length
        row(name, clip.length, rate, run.first_frame)


def people(clip: Clip, arguments: Namespace) -> None:
    """The Python call with 0 to 32 boxes in a grid, all through one compiled program."""
    frames, most = clip.images(CROWD_FRAMES), max(arguments.people)
    width, height = sides(clip.size)
    columns = 8
    tall = min(height / 7, height / -(-most // columns))
    table("people", "ms a frame", "ms a person", "s to a frame")
    for count in sorted(arguments.people):
        # One box in the last frame alone gives an empty scene the same shapes as a crowd's.
        rows = [[len(frames), most + n, 1, 1, 9, 9] for n in range(1, most + 1)][count:] + [
            [
                frame,
                n + 1,
                (n % columns + 0.3) * width / columns,
                n // columns * tall,
                tall / 3,
                tall,
            ]
            for frame in range(1, len(frames) + 1)
            for n in range(count)
        ]
        start = time.perf_counter()
        with jaxpedseg.stream(frames, boxes=rows, fps=clip.fps, live=True) as stream:
            times = np.array([time.perf_counter() for _ in stream])
        last = len(frames) - 3  # The last frames have no successors to be read meanwhile.
        rate = 1000 * (times[last] - times[0]) / last
        row(count, rate, rate / count if count else None, times[0] - start)
