"""The whole scene in a batch. Its separate runs share their program with test_api.py."""

import os
import subprocess
import sys

import jax
import numpy as np
import pytest

import jaxpedseg
from jaxpedseg import driver, metrics, program, scene, streams, synthetic

pytestmark = pytest.mark.slow

BATCHED = """if True:
    import sys, numpy as np, jaxpedseg

    names, batch = sys.argv[1:], jaxpedseg.Batch(4, vectorise=True)
    videos = [np.load(f"{name}.npy") for name in names]
    jaxpedseg.run_many(videos, names, overlay=False, batch=batch, at_once=4)
"""


@pytest.fixture(scope="module")
def clips():
    frames = synthetic.render(synthetic.demo_scene(size=(320, 180), frames=40)).frames
    return {"street": frames, "mirrored": frames[:29, :, ::-1], "empty": frames[:3] * 0}


@pytest.fixture(scope="module")
def separate(clips):
    return {name: jaxpedseg.run(frames) for name, frames in clips.items()}


def joints(result):
    return np.array([person.joints for frame in result for person in frame.people])


def test_two_at_a_time_equal_separate_runs_and_nothing_compiles_again(clips, separate, caplog):
    programs = program._prepared.cache_info().misses
    *found, failure = jaxpedseg.run_many([*clips.values(), "absent.mp4"])
    for result, expected in zip(found, separate.values(), strict=True):
        np.testing.assert_equal(result.masks(), expected.masks())
        np.testing.assert_equal(joints(result), joints(expected))
    assert str(failure) == "absent.mp4 does not exist"
    assert str(failure) in caplog.messages
    assert len({len(frame.people) for result in found for frame in result}) > 1
    assert program._prepared.cache_info().misses == programs


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"outputs": ["a"]}, "2 videos need as many"),
        ({"outputs": ["a", "b/../a"]}, "different output folders"),
        ({"boxes": "boxes.txt"}, "boxes belongs to one video"),
    ],
)
def test_what_cannot_serve_several_videos_is_refused(options, expected):
    with pytest.raises(jaxpedseg.InputError, match=expected):
        jaxpedseg.run_many(["a.mp4", "b.mp4"], **options)


def test_the_accelerators_way_on_two_devices_agrees_with_separate_runs(clips, separate, tmp_path):
    for name, frames in clips.items():
        np.save(tmp_path / name, frames)
    command, settings = [sys.executable, "-c", BATCHED, *clips], {"JAX_NUM_CPU_DEVICES": "2"}
    subprocess.run(command, cwd=tmp_path, env=os.environ | settings, check=True)
    for name, expected in separate.items():
        result = jaxpedseg.load(tmp_path / name)
        assert (result.ids, len(result)) == (expected.ids, len(expected))
        if expected.ids:
            # Sums are rounded in another order, so a particle filter may come to draw others.
            assert metrics.overlap(expected.masks() > 0, result.masks() > 0).f_measure > 0.99
            assert np.abs(joints(result) - joints(expected)).mean() < 0.5


def test_a_sharded_step_lowers_for_tpu_and_cuda():
    config, params = scene.Config(), driver.as_arrays(scene.Params())
    mesh = jax.sharding.AbstractMesh((8,), (streams.DEVICES,), (jax.sharding.AxisType.Auto,))
    split = jax.NamedSharding(mesh, jax.P(streams.DEVICES))
    frame = np.zeros((180, 320, 3), np.uint8)
    state = jax.eval_shape(lambda: scene.init(config, params, frame[None]))
    rows = driver.stacked_like((state, scene.Observation(frame, np.float32(0.04))), 32, split)
    step = streams.over(scene.step, mesh, vectorise=True)
    jitted = jax.jit(lambda params, *rows: jax.tree.leaves(step(config, params, *rows)))
    exported = jax.export.export(jitted, platforms=["tpu", "cuda"])(params, *rows)
    assert (exported.platforms, exported.nr_devices) == (("tpu", "cuda"), 8)
    text = exported.mlir_module()
    assert not any(word in text for word in ("lapack", "callback", "all_gather", "all_reduce"))
