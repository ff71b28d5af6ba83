"""The network's weights as plain arrays in an `.npz` file."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from jaxpedseg.network.layers import Layer
from jaxpedseg.network.model import Weights

SHIPPED = Path(__file__).with_name("weights.npz")


def load_weights(path: str | Path) -> Weights:
    with np.load(path) as stored:
        arrays: dict[str, Any] = dict(stored)
    names = {key.rpartition("/")[0] for key in arrays}
    return {name: Layer(arrays[f"{name}/kernel"], arrays[f"{name}/bias"]) for name in sorted(names)}


def save_weights(path: str | Path, weights: Weights) -> None:
    """In half precision, which halves the file."""
    arrays: dict[str, Any] = {
        f"{name}/{part}": np.asarray(values, np.float16)
        for name, layer in weights.items()
        for part, values in layer._asdict().items()
    }
    np.savez_compressed(path, **arrays)


@cache
def default_weights() -> Weights:
    """Those that come with the package. docs/network.md is their model card."""
    return load_weights(SHIPPED)
