"""Coordinates in which descent is well scaled, for a network that has no batch norm.

Training moves a change to each layer, which acts on the layer's standardised inputs and is
scaled by the spread of its outputs. Folded in, it leaves the plain layer that the package runs.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxpedseg.network.layers import Layer
from jaxpedseg.network.model import Weights

Forward = Callable[[Any], object]
LEAST_SPREAD = 0.3  # of the layer's mean spread, for channels that are seldom active


class Scales(NamedTuple):
    mean: Array
    """Of each input channel."""
    spread: Array
    gain: Array
    """The spread of each output channel."""


def measured(weights: Weights, forward: Forward, fresh: bool) -> tuple[Weights, dict[str, Scales]]:
    """Each layer's scales under `forward(weights)`. `fresh` heads get standardised inputs too."""
    weights, scales = dict(weights), {}

    def probe(name: str) -> Callable[..., Array]:
        def layer(features: Array, stride: int = 1) -> Array:
            if name not in scales:
                mean, spread, one = features.mean((0, 1, 2)), _spread(features), jnp.ones(())
                if fresh and is_head(name):
                    nothing = jax.tree.map(jnp.zeros_like, weights[name])
                    weights[name] = _folded(nothing, weights[name], Scales(mean, spread, one))
                gain = _spread(weights[name](features, stride))
                scales[name] = Scales(mean, spread, jnp.maximum(gain, 1) if is_head(name) else gain)
            return weights[name](features, stride)

        return layer

    forward({name: probe(name) for name in weights})
    return weights, scales


def is_head(name: str) -> bool:
    return name.startswith(("detector", "person"))


def changed(weights: Weights, changes: Weights, scales: dict[str, Scales]) -> Weights:
    return weights | {name: _folded(weights[name], changes[name], scales[name]) for name in changes}


def _folded(layer: Layer, change: Layer, scales: Scales) -> Layer:
    depthwise = change.kernel.ndim == 3
    mean, spread = (values if depthwise else values[:, None] for values in scales[:2])
    kernel = change.kernel * scales.gain / spread
    offset = (kernel * mean).reshape(-1, kernel.shape[-1]).sum(0)
    return Layer(layer.kernel + kernel, layer.bias + change.bias * scales.gain - offset)


def _spread(features: Array) -> Array:
    spread = features.std((0, 1, 2))
    return jnp.maximum(spread, LEAST_SPREAD * spread.mean())
