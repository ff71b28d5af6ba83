"""Two processes on loopback, with two CPU devices each, against separate runs in this one."""

import os
import socket
import subprocess
import sys

import jax
import numpy as np
import pytest
from PIL import Image

import jaxpedseg
from jaxpedseg import background, scene, streams

PURE = """if True:
    import sys, jax, numpy as np
    from jaxpedseg import background, streams
    from jaxpedseg.cli import main

    status = main(sys.argv[1:])
    mesh, (config, params) = streams.mesh(), background.PAPER
    assert mesh.size == 4

    def scan(config, params, frames):
        state = background.init(config, params, frames[:1])
        return background.scan(config, params, state, frames, 0.04)[1].probability

    clips = streams.spread(streams.share(np.load("clips.npy")), mesh)
    found = jax.jit(streams.over(scan, mesh), static_argnums=0)(config, params, clips)
    np.save(f"host-{jax.process_index()}.npy", streams.local(found))
    sys.exit(status)
"""
LENGTHS = {"a": 20, "b": 3, "absent": 0, "c": 35, "d": 17, "e": 1}


def passing_square(seed, count):
    frames = np.random.default_rng(seed).integers(90, 96, (count, 32, 48, 3), np.uint8)
    for index, frame in enumerate(frames[1:]):
        frame[seed : seed + 12, index : index + 12] = 200, 30 * seed, 0
    return frames


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    """Each runs the command on its share of the inputs, and then the pure functions."""
    folder = tmp_path_factory.mktemp("hosts")
    for seed, (name, count) in enumerate(LENGTHS.items()):
        for number, frame in enumerate(passing_square(seed, count), 1):
            (folder / name).mkdir(exist_ok=True)
            Image.fromarray(frame).save(folder / name / f"{number}.bmp")
    np.save(folder / "clips.npy", [passing_square(seed, 6) for seed in range(8)])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = f"foreground {' '.join(LENGTHS)} -o out --live --params paper --cluster 127.0.0.1:{port}"
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", PURE, *f"{line},2,{index}".split()],
            cwd=folder,
            env=os.environ | {"JAX_NUM_CPU_DEVICES": "2", "no_proxy": "127.0.0.1"},
            stderr=subprocess.PIPE,
            text=True,
        )
        for index in range(2)
    ]
    try:
        return folder, [(p.communicate(timeout=600)[1], p.returncode) for p in processes]
    finally:
        for process in processes:
            process.kill()


@pytest.mark.slow
def test_the_command_shares_its_inputs_among_hosts_and_devices(hosts):
    folder, ((complaint, first), (said, second)) = hosts
    assert (first, second) == (1, 0), complaint + said
    assert "error: absent does not exist\n1 of 3 inputs failed.\n" in complaint
    for name in LENGTHS.keys() - {"absent"}:
        expected = jaxpedseg.foreground(folder / name, params="paper", live=True).masks()
        np.testing.assert_array_equal(jaxpedseg.load(folder / "out" / name).masks(), expected)
        assert expected.any() or len(expected) == 1


@pytest.mark.slow
def test_a_step_over_all_hosts_devices_equals_separate_runs(hosts):
    folder, (config, params) = hosts[0], background.PAPER

    @jax.jit
    def alone(params, frames):
        state = background.init(config, params, frames[:1])
        return background.scan(config, params, state, frames, 0.04)[1].probability

    found = np.concatenate([np.load(folder / f"host-{index}.npy") for index in range(2)])
    expected = [alone(params, clip) for clip in np.load(folder / "clips.npy")]
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("vectorise", [False, True])
def test_gradients_pass_through_the_mesh(vectorise):
    mesh = streams.mesh()
    step = streams.over(lambda _, gain, x: (gain * x) ** 2, mesh, vectorise=vectorise)
    values = streams.spread(np.arange(4.0 * mesh.size), mesh)
    seen = streams.local(
        streams.spread(scene.Observation(np.ones(mesh.size), np.zeros(mesh.size)), mesh)
    )
    assert (seen.frame.sum(), seen.detections) == (mesh.size, None)
    gradient = jax.jit(jax.grad(lambda gain: step(None, gain, values).sum()))(0.5)
    assert gradient == (streams.local(values) ** 2).sum()
