"""Batches of samples, made ahead by several processes so that a GPU need not wait for them."""

import itertools
import mmap
import multiprocessing
from collections import deque
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from scripts.train.crop_samples import crop_sample
from scripts.train.frame_samples import frame_sample
from scripts.train.pools import Pools

SAMPLERS = {"crops": crop_sample, "frames": frame_sample}
Sizes = dict[str, int]
"""How many samples of each task."""

_inherited: tuple[Pools, Sizes, list[dict[str, Any]]]


def batch(pools: Pools, sizes: Sizes, seed: tuple[int, ...]) -> dict[str, Any]:
    random, stacked = np.random.default_rng(seed), {}
    for task, size in sizes.items():
        samples = [SAMPLERS[task](random, pools) for _ in range(size)]
        rgb, *labels = zip(*samples, strict=True)
        stacked[task] = type(samples[0])(np.stack(rgb), *(np.float32(each) for each in labels))
    return stacked


def stream(pools: Pools, sizes: Sizes, seed: tuple[int, ...], processes: int) -> Iterator[dict]:
    """Endless batches, each good until the next is asked for. It forks, so call it before JAX runs.

    They come through shared memory, since a pipe is slower than a GPU.
    """
    global _inherited
    example = batch(pools, sizes, seed)
    ring = [jax.tree.map(_shared_like, example) for _ in range(2 * processes)]
    _inherited = pools, sizes, ring
    workers = multiprocessing.get_context("fork").Pool(processes)
    coming = deque(workers.apply_async(_fill, (seed, number)) for number in range(len(ring)))

    def batches() -> Iterator[dict]:
        with workers:
            for number in itertools.count(len(ring)):
                coming.popleft().get()
                yield ring[number % len(ring)]
                coming.append(workers.apply_async(_fill, (seed, number)))

    return batches()


def _shared_like(array: np.ndarray) -> np.ndarray:
    return np.ndarray(array.shape, array.dtype, mmap.mmap(-1, array.nbytes))


def _fill(seed: tuple[int, ...], number: int) -> None:
    pools, sizes, ring = _inherited
    jax.tree.map(np.copyto, ring[number % len(ring)], batch(pools, sizes, (*seed, number)))
