import itertools
import threading
import weakref

import chex
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxpedseg.runtime import driver
from jaxpedseg.runtime.batch import Batch


def init(config, gain):
    return {"total": 0.0, "steps": 0}


def add(config, gain, state, value):
    total = state["total"] + gain * value.sum()
    return {"total": total, "steps": state["steps"] + 1}, total


def padded(config, gain, state, value, valid):
    state, total = driver.unless_padding(add, config, gain, state, value, valid)
    return state, (total, state["steps"], valid)


def drive(inputs, step=padded, gain=2.0, *, length, **options):
    state = driver.start(init, None, gain)
    job = driver.Job(
        (step,), None, driver.as_arrays(gain), (state,), np.zeros(3, np.float32), length
    )
    with driver.alone(job, lambda: (state,)) as advance:
        yield from driver.drive(advance, inputs, length=length, **options)


def counted(values):
    return ((value, np.full(3, value, np.float32)) for value in values)


@given(st.integers(0, 12), st.sampled_from([1, 4, 5]), st.integers(0, 11), st.integers(0, 3))
def test_every_chunk_length_gives_a_plain_loop_and_then_the_flush(count, length, flush, ahead):
    outputs = list(drive(counted(range(count)), length=length, flush=flush, read_ahead=ahead))
    expected = [(i, (3 * i * (i + 1), i + 1, True)) for i in range(count)]
    assert outputs == expected + [(None, (0, count, False))] * (flush if count else 0)


def running_mean(config, gain, count, seen, valid):
    value, (total, _, _) = seen
    return count + valid, (value[0], total / (count + 1))


@pytest.mark.parametrize("scanning", [driver.alone, Batch(1).join])
def test_a_later_step_gets_the_input_and_the_output_of_the_one_before(scanning):
    states = driver.start(init, None, 1.0), np.int32(0)
    job = driver.Job((padded, running_mean), None, np.float32(1), states, np.zeros(3, "f"), 2)
    with scanning(job, lambda: states) as advance:
        outputs = list(driver.drive(advance, counted(range(21)), length=2, read_ahead=3))
    assert outputs == [(i, (i, pytest.approx(1.5 * i))) for i in range(21)]


def test_one_program_serves_every_chunk_clip_and_parameter():
    chex.clear_trace_counter()
    step = chex.assert_max_traces(padded, n=1)
    for count, gain in ((3, 2.0), (11, np.float64(1)), (4, jnp.float32(3))):
        outputs = list(drive(counted(range(count)), step, gain, length=4))
        assert outputs[-1][1][0] == gain * 3 * sum(range(count))


def test_memory_does_not_grow_with_the_length():
    class Frame:
        pass

    alive = weakref.WeakSet()

    def endless():
        while True:
            alive.add(frame := Frame())
            yield frame, np.zeros(3, np.float32)

    assert max(len(alive) for _ in itertools.islice(drive(endless(), length=4), 2000)) <= 6 * 4


def test_without_reading_ahead_each_output_comes_before_the_next_input():
    values = iter(range(10))
    outputs = drive(counted(values), length=1, read_ahead=False)
    assert [next(outputs)[0], next(outputs)[0], next(values)] == [0, 1, 2]


def test_a_failing_input_reaches_the_caller_and_ends_the_thread():
    def failing():
        yield from counted(range(9))
        raise OSError("unplugged")

    before = set(threading.enumerate())
    with pytest.raises(OSError, match="unplugged"):
        list(drive(failing(), length=4))
    assert set(threading.enumerate()) <= before


def test_the_sum_of_a_broadcast_product_is_right():
    def blend(config, weights, samples):
        return (weights[:, None] * samples).sum(0)

    samples = np.random.default_rng(0).random((32, 3, 180, 320), np.float32)
    arguments = None, samples[:, 0], samples
    np.testing.assert_allclose(driver.start(blend, *arguments), blend(*arguments), rtol=1e-5)


def test_large_frames_come_in_short_chunks():
    sizes = [(180, 144), (1920, 1080), (7680, 4320)]
    assert [driver.chunk_length(np.empty((*size, 3), np.uint8)) for size in sizes] == [16, 2, 1]
