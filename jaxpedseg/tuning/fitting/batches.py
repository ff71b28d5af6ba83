"""Steps of the descent over recorded replays, on every device of every host."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec
from jaxtyping import PyTree

from jaxpedseg import scene, streams, tuning
from jaxpedseg.person.retouch import FEATURES
from jaxpedseg.runtime import driver

DRIFT = 0.25  # of the features that a retouch sees, from one step to the next


class Recording(NamedTuple):
    """One clip's replays, and the shapes that they were made with."""

    config: scene.Config
    replays: list[tuning.Replay]


class Descent:
    """Each host must make the same calls. Its devices then take their share of each batch."""

    def __init__(
        self, start: scene.Params, free: tuple[str, ...], pull: float, batch: int, seed: int
    ) -> None:
        self._start, self._free, self._pull, self._batch = start, free, pull, batch
        self._mesh = streams.mesh()
        self._state = jax.device_get(tuning.init(start, free))
        self._random = np.random.default_rng(seed)

    @property
    def params(self) -> scene.Params:
        found = tuning.shifted(self._start, self._free, self._state.offsets)
        return jax.tree.map(lambda leaf: np.array(leaf) if np.ndim(leaf) else float(leaf), found)

    def steps(self, recordings: Sequence[Recording], rates: Iterable[float]) -> Iterator[float]:
        """Take a step at each rate, and yield its loss."""
        start = self._spread(driver.as_arrays(self._start))
        for rate, (config, replays) in zip(rates, self._batches(recordings), strict=False):
            params = tuning.Params(start, *self._spread((np.float32(rate), np.float32(self._pull))))
            state, losses = driver.compiled(tuning.step)(
                tuning.Config(config, self._free),
                self._mesh,
                params,
                self._spread(self._state),
                self._spread(self._padded(replays), *self._mesh.axis_names),
            )
            self._state = jax.device_get(state)
            yield float(np.sum(jax.device_get(losses)))

    def _batches(self, recordings: Sequence[Recording]) -> Iterator[Recording]:
        """Every replay has its turn, so a crowd counts for more than one walker.

        Clips share a batch where their replays have one shape.
        """
        pairs = [(config, replay) for config, replays in recordings for replay in replays]
        filling = defaultdict(list)
        while pairs:
            for index in self._random.permutation(len(pairs)):
                config, replay = pairs[index]
                shapes = config, *(leaf.shape for leaf in jax.tree.leaves(replay))
                filling[shapes].append(self._varied(replay))
                if len(filling[shapes]) == self._batch:
                    yield Recording(config, filling.pop(shapes))

    def _varied(self, replay: tuning.Replay) -> tuning.Replay:
        """Or a retouch would tell the few labelled people apart, and learn each one's faults."""
        if not isinstance(replay, tuning.RetouchReplay):
            return replay
        drift: Any = DRIFT * self._random.standard_normal(FEATURES - 1, np.float32)
        return replay._replace(drift=drift)

    def _padded(self, replays: list[tuning.Replay]) -> tuning.Batch:
        padding = -len(replays) % self._mesh.size
        shares: Any = np.pad(np.full(len(replays), 1 / len(replays), np.float32), (0, padding))
        return tuning.Batch(stacked(replays + replays[:1] * padding), shares)

    def _spread(self, tree: PyTree, *axes: str) -> PyTree:
        """Split by rows along an axis of the mesh, or else copied to every device."""
        sharding = NamedSharding(self._mesh, PartitionSpec(*axes))
        return jax.tree.map(
            lambda leaf: jax.make_array_from_process_local_data(sharding, leaf, leaf.shape), tree
        )


def stacked(trees: Sequence[PyTree]) -> PyTree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)
