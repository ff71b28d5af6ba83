"""The lanes of a batch and the threads that feed them, on a step that only adds."""

import threading
from concurrent.futures import ThreadPoolExecutor

import chex
import numpy as np
import pytest

from jaxpedseg import Batch, FrameResult, InputError, Stream
from jaxpedseg.io.video.live import FrameIterator
from jaxpedseg.pipeline import many
from jaxpedseg.runtime import driver

LENGTH, FLUSH = 3, 2


def add(config, gain, total, value):
    return total + gain * value, total


def padded(config, gain, state, value, valid):
    total, before = driver.unless_padding(add, config, gain, state["total"], value, valid)
    # Like the look-ahead, the count goes on through padding.
    return {"total": total, "steps": state["steps"] + 1}, (before, state["steps"])


def scanned(scanning, values, step=padded, gain=2):
    state = {"total": np.float32(values[0]), "steps": np.int32(0)}
    job = driver.Job((step,), None, np.float32(gain), (state,), np.float32(0), LENGTH)
    with scanning(job, lambda: (state,)) as advance:
        inputs = ((value, np.float32(value)) for value in values)
        yield from driver.drive(advance, inputs, length=LENGTH, flush=FLUSH)


@pytest.mark.parametrize("vectorise", [False, True])
def test_streams_of_any_length_come_and_go_with_the_results_of_separate_runs(vectorise):
    chex.clear_trace_counter()
    batch, step = Batch(3, vectorise=vectorise), chex.assert_max_traces(padded, n=1)
    rng = np.random.default_rng(0)
    clips = [rng.integers(0, 99, count).tolist() for count in (1, 40, 7, 3, 22, 9, 2, 13)]
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda clip: list(scanned(batch.join, clip, step)), clips))
    assert found == [list(scanned(driver.alone, clip)) for clip in clips]


def test_a_stream_that_nobody_reads_holds_up_no_other_and_loses_nothing():
    batch, clip = Batch(2), list(range(10))
    idle = scanned(batch.join, clip)
    first, expected = next(idle), list(scanned(driver.alone, clip))
    assert list(scanned(batch.join, clip)) == expected
    assert [first, *idle] == expected


def test_a_batch_refuses_other_settings_and_more_streams_than_it_has_room_for():
    batch = Batch(1)
    next(seated := scanned(batch.join, [1] * 9))
    with pytest.raises(InputError, match="must agree"):
        next(scanned(batch.join, [1], gain=3))
    with pytest.raises(InputError, match="room for 1"):
        next(scanned(batch.join, [1]))
    seated.close()
    assert len(list(scanned(batch.join, [1]))) == 1 + FLUSH


def open_stream(source, batch):
    frames = (FrameResult(1, frame.time, frame.image[..., 0]) for frame in source.frames())
    return Stream(source, [], frames, {"batch": batch})


def test_on_several_devices_the_inputs_of_each_size_share_a_batch(monkeypatch):
    monkeypatch.setattr(many.jax, "local_device_count", lambda: 2)
    sizes = (32, 48, 32, 8, 64, 48, 32)
    videos, errors = [np.zeros((2, size, size, 3), np.uint8) for size in sizes], []
    found = many.each_stream(
        videos, open_stream, {}, lambda _, frames: frames.describe()["batch"], errors.append
    )
    assert found[0] is found[2] is found[6] is not found[1] is found[5] is not None
    assert found[4] is None
    assert errors == [found[3]]
    assert "outside the limits" in str(found[3])


def test_cameras_all_run_from_the_start_whatever_the_limit():
    cameras = [FrameIterator(np.zeros((1, 32, 32, 3), np.uint8)) for _ in range(3)]
    for camera in cameras:
        camera.endless = True
    everyone = threading.Barrier(len(cameras) + 1, timeout=60)
    videos = [np.zeros((1, 32, 32, 3), np.uint8), *cameras]
    found = many.each_stream(videos, open_stream, {}, lambda *_: everyone.wait(), print, at_once=1)
    assert sorted(found) == [0, 1, 2, 3]


def test_a_fault_of_the_program_is_raised_and_stops_the_other_streams():
    def work(index, frames):
        both_at_work.wait()
        assert index, "a fault"
        stopped.append(frames.source.interrupted.wait(60))

    stopped, both_at_work = [], threading.Barrier(2, timeout=60)
    with pytest.raises(AssertionError, match="a fault"):
        many.each_stream(np.zeros((2, 1, 32, 32, 3), np.uint8), open_stream, {}, work, print, 2)
    assert stopped == [True]
