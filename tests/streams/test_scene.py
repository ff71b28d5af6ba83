"""The whole scene in a batch."""

import dataclasses

import jax
import numpy as np
import pytest

import jaxpedseg
from jaxpedseg import background, person, scene, streams, synthetic
from jaxpedseg.evaluation import metrics
from jaxpedseg.person import cues
from jaxpedseg.pose.settings import Config as PoseConfig
from jaxpedseg.runtime import driver, program

# Compiling is nearly all that this costs, so the model is cut down.
SMALL = scene.Config(
    background=dataclasses.replace(background.PAPER[0], working_pixels=12_000),
    tracks=scene.tracks.Config(capacity=4),
    person=person.Config(
        (32, 32), (cues.network,), (cues.network,), (), 1, pose=PoseConfig(8, refinement_steps=0)
    ),
    lag=4,
)


@pytest.fixture(scope="module")
def clips():
    frames = synthetic.render(synthetic.demo_scene(size=(320, 180), frames=20)).frames
    return {"street": frames, "mirrored": frames[:13, :, ::-1], "empty": frames[:3] * 0}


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


@pytest.mark.slow
def test_the_accelerators_way_gives_each_stream_its_own_people(clips, monkeypatch):
    options = program.compiler_options() | {"xla_backend_optimization_level": 0}
    monkeypatch.setattr(program, "compiler_options", lambda: options)
    street = synthetic.render(synthetic.demo_scene(size=(320, 180), frames=6))
    videos = [street.frames, street.frames[:4, :, ::-1], clips["empty"]]
    batch = jaxpedseg.Batch(3, vectorise=True)
    *found, empty = jaxpedseg.run_many(
        videos, config=SMALL, live=True, chunk=1, batch=batch, at_once=3
    )
    assert [len(result) for result in (*found, empty)] == [6, 4, 3]
    assert not empty.ids
    for result, truth in zip(found, (street.masks[-1], street.masks[3, :, ::-1]), strict=True):
        assert metrics.overlap(truth > 0, result[-1].mask > 0).f_measure > 0.7


@pytest.mark.slow
def test_a_sharded_step_lowers_for_tpu_and_cuda():
    config, params = SMALL, driver.as_arrays(scene.Params())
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
