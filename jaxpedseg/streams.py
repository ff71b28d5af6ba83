"""Many streams at once: any `init` or `step` over a leading axis, on any number of devices.

>>> step = over(lambda config, params, state, frame: (state + params * frame, state))
>>> step(None, 2, np.zeros(3), np.arange(3))[0].tolist()
[0.0, 2.0, 4.0]
"""

import functools
from collections.abc import Callable, Hashable, Sequence

import jax
import numpy as np
from jax import lax
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding, PartitionSpec
from jaxtyping import PyTree

from jaxpedseg.scene.pooling import STREAMS

DEVICES = "devices"
"""The name of the one axis of `mesh`."""


def over(
    function: Callable[..., PyTree],
    mesh: Mesh | AbstractMesh | None = None,
    *,
    vectorise: bool | None = None,
) -> Callable[..., PyTree]:
    """`function(config, params, *rest)` for each row of `rest`, with the results in rows too.

    A device takes its streams under `vmap` if `vectorise`, and otherwise in turn, which is the
    default on a CPU. With a `mesh`, each of its devices takes an equal share of the streams.
    """
    if vectorise is None:
        vectorise = jax.default_backend() != "cpu"

    def on_device(config: Hashable, params: PyTree, rows: tuple[PyTree, ...]) -> PyTree:
        def one(row: tuple[PyTree, ...]) -> PyTree:
            return function(config, params, *row)

        return jax.vmap(one, axis_name=STREAMS)(rows) if vectorise else lax.map(one, rows)

    def mapped(config: Hashable, params: PyTree, *rows: PyTree) -> PyTree:
        if mesh is None:
            return on_device(config, params, rows)
        split = PartitionSpec(mesh.axis_names)
        # Streams never meet, so there is nothing for the check to find.
        return jax.shard_map(
            functools.partial(on_device, config),
            mesh=mesh,
            in_specs=(PartitionSpec(), split),
            out_specs=split,
            check_vma=False,
        )(params, rows)

    return mapped


def mesh(devices: Sequence[jax.Device] | None = None) -> Mesh:
    """These devices in a row; by default all, which after `jax.distributed` spans the hosts."""
    return Mesh(np.array(devices or jax.devices()), (DEVICES,), axis_types=(AxisType.Auto,))


def share[Item](items: Sequence[Item]) -> Sequence[Item]:
    """This host's part of a list that every host holds, in the order that `spread` expects."""
    host, hosts = jax.process_index(), jax.process_count()
    return items[len(items) * host // hosts : len(items) * (host + 1) // hosts]


def spread(rows: PyTree, mesh: Mesh) -> PyTree:
    """Each host's own rows, as its part of arrays that are split over the mesh."""
    sharding = NamedSharding(mesh, PartitionSpec(mesh.axis_names))
    return jax.make_array_from_process_local_data(sharding, rows)


def local(arrays: PyTree) -> PyTree:
    """This host's own rows, as NumPy arrays: the reverse of `spread`."""

    def rows(array: jax.Array) -> np.ndarray:
        shards = {shard.index[0].start or 0: shard.data for shard in array.addressable_shards}
        return np.concatenate([shards[start] for start in sorted(shards)])

    return jax.tree.map(rows, arrays)
