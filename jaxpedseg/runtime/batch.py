"""Streams that share each call of the compiled scan, on one or several devices.

Each stream has a lane. When all have brought their next chunk, the last to come starts the round.
A stream that is late sits the round out, and is not waited for again until it is back.
"""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Bool, PyTree

from jaxpedseg import streams
from jaxpedseg.io.errors import InputError, expect_integer
from jaxpedseg.runtime import driver
from jaxpedseg.runtime.program import prepare

PATIENCE = 0.05
"""Seconds, for each frame of a chunk, that idle devices wait for a stream that is late."""


class Batch:
    """Room for `size` streams of one frame size and the same settings.

    Give it to each `stream` as `batch`, and read each in a thread of its own. `devices` are this
    host's, by default all of them; `vectorise` is that of `streams.over`.
    """

    def __init__(
        self,
        size: int,
        devices: Sequence[jax.Device] | None = None,
        *,
        vectorise: bool | None = None,
    ) -> None:
        expect_integer("size", size, 1, 1 << 16)
        self._mesh = streams.mesh((devices or jax.local_devices())[:size])
        self._count = -(-size // self._mesh.size) * self._mesh.size
        self._vectorise = vectorise
        self._lanes: _Lanes | None = None
        self._taken: set[int] = set()
        self._expected: set[int] = set()
        """The lanes that a round waits for: those in the last one, and those just seated."""
        self._waiting: dict[int, PyTree] = {}
        self._outputs: dict[int, PyTree] = {}
        self._changed = threading.Condition()

    @contextmanager
    def join(self, job: driver.Job, first_states: Callable[[], PyTree]) -> Iterator[driver.Advance]:
        """As `driver.alone`, but in a free lane."""
        with self._changed:
            self._lanes = lanes = self._lanes or _Lanes(
                job, self._count, self._mesh, self._vectorise
            )
            if _signature(job) != lanes.signature:
                raise InputError("the streams of a batch must agree in frame size and settings")
            lane = min(set(range(self._count)) - self._taken, default=None)
            if lane is None:
                raise InputError(f"the batch is full: it has room for {self._count} streams")
            self._taken.add(lane)

        def advance(*chunk: PyTree) -> Callable[[], PyTree]:
            outputs = self._round_with(lanes, lane, chunk, PATIENCE * job.length)
            return lambda: jax.tree.map(lambda rows: np.asarray(rows)[lane].copy(), outputs)

        try:
            state = first_states()
            with self._changed:
                lanes.seat(lane, state)
                self._expected.add(lane)
            del state
            yield advance
        finally:
            with self._changed:
                self._taken.remove(lane)
                self._expected.discard(lane)
                self._waiting.pop(lane, None)
                self._changed.notify_all()

    def _round_with(self, lanes: "_Lanes", lane: int, chunk: PyTree, patience: float) -> PyTree:
        def settled() -> bool:
            return lane not in self._waiting or self._waiting.keys() >= self._expected

        with self._changed:
            self._waiting[lane] = chunk
            self._expected.add(lane)
            while True:
                idle = lanes.idle()  # Before the wait: the last round's streams need time too.
                if self._changed.wait_for(settled, patience) or idle:
                    break
            if lane in self._waiting:
                self._outputs |= dict.fromkeys(self._waiting, lanes.advance(self._waiting))
                self._expected, self._waiting = set(self._waiting), {}
                self._changed.notify_all()
            return self._outputs.pop(lane)


class _Lanes:
    """The states of a batch's streams on the devices, and the programs that change them."""

    def __init__(self, job: driver.Job, count: int, mesh: Mesh, vectorise: bool | None) -> None:
        self.signature, self._count = _signature(job), count
        self._split = NamedSharding(mesh, PartitionSpec(streams.DEVICES))
        self._whole = NamedSharding(mesh, PartitionSpec())
        self._params = jax.device_put(job.params, self._whole)
        states, chunks = driver.stacked_like((job.states, job.chunk()), count, self._split)
        flags = driver.stacked_like(np.True_, count, self._split)
        fixed = job.steps, job.config, mesh.size, vectorise
        self._scan = prepare(_scan, fixed, self._params, states, chunks, flags, donated=1)
        self._states: PyTree = None

    def seat(self, lane: int, state: PyTree) -> None:
        """The first state fills every lane, so that an unused one holds nothing unsound."""
        state = jax.device_put(state, self._whole)
        if self._states is None:
            fill = jax.jit(_repeated, static_argnums=1, out_shardings=self._split)
            self._states = fill(state, self._count)
        seat = jax.jit(_chosen, donate_argnums=2, out_shardings=self._split)
        self._states = seat(np.arange(self._count) == lane, state, self._states)

    def advance(self, chunks: dict[int, PyTree]) -> PyTree:
        """Start on these lanes' chunks. The other lanes get padding, and keep their states."""
        items, valid = next(iter(chunks.values()))
        rows = [chunks.get(lane, (items, np.zeros_like(valid))) for lane in range(self._count)]
        inputs = jax.tree.map(driver.stack, *rows), np.isin(range(self._count), list(chunks))
        self._states, outputs = self._scan(
            self._params, self._states, *jax.device_put(inputs, self._split)
        )
        return outputs

    def idle(self) -> bool:
        return jax.tree.leaves(self._states)[0].is_ready()


def _scan(
    steps: tuple[driver.PaddedStep, ...],
    config: Hashable,
    devices: int,
    vectorise: bool | None,
    params: PyTree,
    states: PyTree,
    chunks: PyTree,
    active: Bool[Array, " lanes"],
) -> tuple[PyTree, PyTree]:
    def one(config: Hashable, params: PyTree, state: PyTree, chunk: PyTree) -> PyTree:
        return driver.scan(partial(driver.in_series, steps), config, params, state, *chunk)

    mesh = AbstractMesh((devices,), (streams.DEVICES,), (AxisType.Auto,))
    stepped, outputs = streams.over(one, mesh, vectorise=vectorise)(config, params, states, chunks)
    return _chosen(active, stepped, states), outputs


def _repeated(state: PyTree, count: int) -> PyTree:
    return jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (count, *leaf.shape)), state)


def _chosen(lanes: Bool[Array, " lanes"], new: PyTree, old: PyTree) -> PyTree:
    return jax.tree.map(
        lambda new, old: jnp.where(lanes.reshape(-1, *[1] * (old.ndim - 1)), new, old), new, old
    )


def _signature(job: driver.Job) -> tuple[object, ...]:
    values = [leaf.tobytes() for leaf in jax.tree.leaves(job.params)]
    return job.steps, job.config, job.chunk(), values
