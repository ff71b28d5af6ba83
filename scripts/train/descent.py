"""One step of descent: Muon for matrices and Adam for the rest, with a running average."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from jaxpedseg.network.layers import Layer
from jaxpedseg.network.model import Weights
from scripts.train.conditioning import Scales, changed, is_head

HEAD_RATE = 2.5  # over the trunk's
ADAM_RATE = 0.35  # over Muon's
DECAY = 0.02  # towards the weights that the stage began with
AVERAGED_STEPS = 250


def _kinds(changes: Weights) -> dict[str, Layer]:
    """Muon would give a head's few outputs equal steps, however little each has to learn."""

    def kind(name: str, kernel: jax.Array) -> str:
        return "adam" if kernel.ndim == 3 or name.endswith((".out", ".score")) else "muon"

    return {name: Layer(kind(name, layer.kernel), "adam") for name, layer in changes.items()}


def _as_matrices(kernels: Weights) -> Weights:
    return jax.tree.map(
        lambda k: optax.contrib.MuonDimensionNumbers(tuple(range(k.ndim - 1)), k.ndim - 1), kernels
    )


OPTIMISER = optax.chain(
    optax.zero_nans(),
    optax.partition(
        {
            "muon": optax.contrib.scale_by_muon(
                ns_steps=4, beta=0.9, weight_dimension_numbers=_as_matrices
            ),
            "adam": optax.chain(optax.scale_by_adam(b2=0.99), optax.scale(ADAM_RATE)),
        },
        _kinds,
    ),
    optax.add_decayed_weights(DECAY),
    optax.scale(-1),
)


class State(NamedTuple):
    changes: Weights
    average: Weights
    optimiser: optax.OptState
    steps: jax.Array


@jax.jit
def init(weights: Weights) -> State:
    changes = jax.tree.map(jnp.zeros_like, weights)
    return State(changes, changes, OPTIMISER.init(changes), jnp.zeros(()))


@jax.jit
def step(
    state: State, start: Weights, scales: dict[str, Scales], gradients: list[Weights], rate: float
) -> tuple[State, Weights]:
    """Takes several batches' gradients of the plain weights, and returns the next such weights."""
    _, pull_back = jax.vjp(lambda changes: changed(start, changes, scales), state.changes)
    (gradient,) = pull_back(jax.tree.map(lambda *parts: sum(parts) / len(parts), *gradients))
    updates, optimiser = OPTIMISER.update(gradient, state.optimiser, state.changes)
    changes = {
        name: optax.tree.add_scale(
            change, rate * (HEAD_RATE if is_head(name) else 1), updates[name]
        )
        for name, change in state.changes.items()
    }
    weight = jnp.maximum(8 / (state.steps + 8), 1 / AVERAGED_STEPS)
    average = optax.incremental_update(changes, state.average, weight)
    return State(changes, average, optimiser, state.steps + 1), changed(start, changes, scales)
