"""Many streams at once, which is what an accelerator is for."""

import functools
from argparse import Namespace

import jax
import jax.numpy as jnp
import numpy as np
from clips import Clip
from kernels import background_scan, one_person
from measuring import compiled, jaxpedseg, row, seconds, table

from jaxpedseg import evaluate, scene, streams
from jaxpedseg.runtime import driver
from jaxpedseg.scene.pooling import as_mapped

FRAMES, SETTLING, FILES = 16, 48, 32
PEOPLE_A_STREAM = 6


def batches(clip: Clip, arguments: Namespace) -> None:
    """The background, people and the whole scene over many streams, with frames on the device."""
    count = arguments.streams or (2 if jax.default_backend() == "cpu" else 128)
    table("figure", "measured", "s to compile")
    frames = clip.images(FRAMES, "1920x1080")
    each, compiling = background_scan(np.stack([frames] * min(count, 8)))
    row("background at 1080p, ms a frame", 1000 * each, compiling)
    each, compiling = one_person(clip, PEOPLE_A_STREAM * count)
    row("person-frames a second", 1 / each, compiling)
    each, people, compiling = _scene(clip, count * jax.local_device_count())
    name = f"whole scene, {clip.size}, {people:.1f} people, frames a second"
    row(name, 1 / each, compiling)
    files, output = min(count, FILES), arguments.scratch / "result"
    line = "run", *[clip.video] * files, "--no-overlay"
    first, later = jaxpedseg(*line, output=output), jaxpedseg(*line, output=output)
    name = f"`run --no-overlay` on {files} files, frames a second"
    row(name, files * clip.length / later.seconds, first.seconds - later.seconds)


def agreement(clip: Clip, arguments: Namespace) -> None:
    """The default device's results scored against the CPU's, beside another seed's on the CPU."""
    labels, result = arguments.scratch / "cpu", arguments.scratch / "result"
    scores = "mask_f", "joint_error", "idf1"

    def show(name: str, folder: str = "") -> None:
        found = evaluate(result / folder, labels)
        row(name, *(float(found[score]) for score in scores))

    jaxpedseg("run", clip.video, "--no-overlay", output=labels, JAX_PLATFORMS="cpu")
    table("against the CPU", *(f"`{score}`" for score in scores))
    jaxpedseg("run", clip.video, "--no-overlay", "--seed", 1, output=result, JAX_PLATFORMS="cpu")
    show("the CPU with another seed")
    jaxpedseg("run", clip.video, "--no-overlay", output=result)
    show(f"{jax.default_backend()}, alone")
    jaxpedseg("run", clip.video, clip.video, "--no-overlay", output=result)
    show(f"{jax.default_backend()}, beside another stream", clip.video.stem)


def _scene(clip: Clip, count: int) -> tuple[float, float, float]:
    """Seconds a frame, people a frame, and seconds to compile. Streams begin far apart."""
    config, params, mesh = scene.Config(), driver.as_arrays(scene.Params()), streams.mesh()
    images = clip.images(4 * SETTLING)
    starts = np.linspace(0, max(0, len(images) - SETTLING - FRAMES), count).astype(np.int32)
    samples = images[np.linspace(0, len(images) - 1, config.background.priming_frames).astype(int)]
    first = driver.start(scene.init, config, params, samples), scene.lookahead.init(config)

    def scan(config: scene.Config, params: scene.Params, state: tuple, frames: jax.Array) -> tuple:
        def step(state: tuple, frame: jax.Array) -> tuple:
            seen = scene.Observation(frame, 1 / clip.fps)
            now, output = scene.step(config, params, state[0], seen, as_mapped)
            held, people = scene.lookahead.step(config, params, state[1], output.record, True)
            return (now, held), (output.owners, people, output.record.tracks.ids != 0)

        return jax.lax.scan(step, state, frames)

    def chunk(offset: int) -> jax.Array:
        numbers = starts[:, None] + offset + np.arange(FRAMES)
        return jax.block_until_ready(streams.spread(images.take(numbers, 0, mode="clip"), mesh))

    states = streams.spread(jax.tree.map(lambda leaf: np.stack([leaf] * count), first), mesh)
    batched = functools.partial(streams.over(scan, mesh), config)
    program, compiling = compiled(batched, params, states, chunk(0), donate_argnums=1)
    for offset in range(0, SETTLING, FRAMES):  # Until those who were there at the start are found.
        states, _ = jax.block_until_ready(program(params, states, chunk(offset)))
    frames, results = chunk(SETTLING), []
    total = seconds(lambda: results.append(program(params, states, frames)) or results)
    return total / FRAMES / count, float(jnp.sum(results[0][1][2])) / FRAMES / count, compiling
