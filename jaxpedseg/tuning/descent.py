"""Adam on the free leaves' offsets, with each batch shared out over devices."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import lax
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Array, Float

from jaxpedseg import scene
from jaxpedseg.arrays import Scalar
from jaxpedseg.tuning.leaves import no_offsets, shifted
from jaxpedseg.tuning.replays import Losses, Replay

FARTHEST = 4.0  # offset: a weight changes by a factor of 55 at most
_ADAM = optax.chain(
    optax.zero_nans(), optax.clip_by_global_norm(1.0), optax.scale_by_adam(0.8, 0.98, 1e-4)
)
_RUNNING_MEAN = optax.ema(0.95)


@dataclass(frozen=True)
class Config:
    scene: scene.Config
    free: tuple[str, ...]
    """The names of the leaves that move, from `chosen`."""


class Params(NamedTuple):
    start: scene.Params
    rate: Scalar
    """About how far one step moves an offset."""
    pull: Scalar
    """The cost of a squared offset, where removing 1% of the error gains 0.01."""


class State(NamedTuple):
    offsets: Float[Array, " free"]
    """`shifted` turns them into parameters."""
    moments: optax.OptState
    usual_loss: optax.OptState
    """A running mean over the batches."""


class Batch(NamedTuple):
    """Its rows are shared out over the mesh, so their number is a multiple of its size."""

    replays: Replay
    shares: Float[Array, " rows"]
    """They sum to 1, and are 0 for rows that only pad."""


def init(start: scene.Params, free: tuple[str, ...]) -> State:
    offsets = no_offsets(start, free)
    return State(offsets, _ADAM.init(offsets), _RUNNING_MEAN.init(jnp.zeros(())))


def step(
    config: Config, mesh: Mesh, params: Params, state: State, batch: Batch
) -> tuple[State, Losses]:
    """One step down the batch's loss, plus the pull towards the start.

    The loss counts as a share of the usual one, so that the pull means the same on easy and on hard
    footage. As a share of its own, a hard batch would count for no more than an easy one.
    """
    losses, gradient = jax.shard_map(
        lambda *shards: lax.psum(_summed(config, *shards), mesh.axis_names),
        mesh=mesh,
        in_specs=(PartitionSpec(), PartitionSpec(), PartitionSpec(mesh.axis_names)),
        out_specs=PartitionSpec(),
        check_vma=False,
    )(params, state.offsets, batch)
    usual, usual_loss = _RUNNING_MEAN.update(losses.sum(), state.usual_loss)
    gradient = gradient / (usual + 1e-6) + 2 * params.pull * state.offsets
    direction, moments = _ADAM.update(gradient, state.moments)
    offsets = jnp.clip(state.offsets - params.rate * direction, -FARTHEST, FARTHEST)
    return State(offsets, moments, usual_loss), losses


def _summed(
    config: Config, params: Params, offsets: Array, batch: Batch
) -> tuple[Losses, Float[Array, " free"]]:
    """The rows take turns, so memory does not grow with the batch."""

    def loss(offsets: Array, replay: Replay) -> tuple[Scalar, Losses]:
        losses = replay.losses(config.scene, shifted(params.start, config.free, offsets))
        return losses.sum(), losses

    gradients, losses = lax.map(
        lambda row: jax.grad(loss, has_aux=True)(offsets, row), batch.replays
    )
    return batch.shares @ losses, batch.shares @ gradients
