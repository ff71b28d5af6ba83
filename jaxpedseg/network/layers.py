"""The network's layers, written for XLA on a CPU. Batch norm is folded into their weights."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import barrier

type Features = Float[Array, "batch rows columns channels"]

FEW_PIXELS = 16


class Layer(NamedTuple):
    kernel: Float[Array, "*taps outputs"]
    """(inputs, outputs) if pointwise, (k, k, outputs) if depthwise, or (k, k, inputs, outputs)."""
    bias: Float[Array, " outputs"]

    @jax.default_matmul_precision("default")  # With more, a CPU's product of one row is slow.
    def __call__(self, features: Features, stride: int = 1) -> Features:
        """Convolve, with zero padding. The weights may be in half precision."""
        kernel, bias = self
        if kernel.ndim == 2 and features.size <= FEW_PIXELS * len(kernel):
            # Reading the weights is then most of the work, so they are widened only now.
            kernel, features = barrier((kernel, features))
        kernel, bias = kernel.astype(features.dtype), bias.astype(features.dtype)
        if kernel.ndim == 2:
            return features @ kernel + bias
        if kernel.ndim == 3:
            return depthwise(features, kernel, stride) + bias
        padding = [(len(kernel) // 2,) * 2] * 2
        layout = ("NHWC", "HWIO", "NHWC")
        return bias + lax.conv_general_dilated(
            features, kernel, (stride, stride), padding, dimension_numbers=layout
        )


@partial(jax.custom_vjp, nondiff_argnums=(2,))
def depthwise(features: Features, kernel: Float[Array, "k k channels"], stride: int) -> Features:
    """One filter for each channel. XLA's grouped convolution takes 20 to 50 times as long."""
    return _weighted(_taps(features, len(kernel), stride), kernel)


def enlarged(features: Features) -> Features:
    """Twice the rows and columns, by repeating each pixel."""
    return jnp.repeat(jnp.repeat(features, 2, 1), 2, 2)


def pixel_shuffle(features: Float[Array, "batch rows columns 4"]) -> Float[Array, "batch _ _"]:
    """Lay each pixel's four channels out as a 2x2 block."""
    batch, rows, columns, _ = features.shape
    blocks = features.reshape(batch, rows, columns, 2, 2).swapaxes(2, 3)
    return blocks.reshape(batch, 2 * rows, 2 * columns)


def _taps(features: Features, size: int, stride: int) -> list[Features]:
    """What each of a kernel's taps sees, row by row."""
    _, rows, columns, _ = features.shape
    rim = (size // 2,) * 2
    padded = barrier(jnp.pad(features, ((0, 0), rim, rim, (0, 0))))
    return [
        lax.slice(
            padded,
            (0, row, column, 0),
            (len(padded), row + rows, column + columns, padded.shape[3]),
            (1, stride, stride, 1),
        )
        for row in range(size)
        for column in range(size)
    ]


def _weighted(taps: list[Features], kernel: Array) -> Features:
    first, *rest = map(jnp.multiply, taps, kernel.reshape(len(taps), -1), strict=True)
    return barrier(sum(rest, first))


def _forward(features: Features, kernel: Array, stride: int) -> tuple[Features, tuple]:
    return depthwise(features, kernel, stride), (features, kernel)


def _backward(stride: int, saved: tuple, cotangent: Features) -> tuple[Features, Array]:
    """Both gradients as shifted products, which take a fifth of the time of the derived ones."""
    features, kernel = saved
    cotangent = barrier(cotangent)
    gaps = [(0, (size - 1) % stride, stride - 1) for size in features.shape[1:3]]
    spread = lax.pad(cotangent, jnp.zeros((), cotangent.dtype), [(0, 0, 0), *gaps, (0, 0, 0)])
    products = [tap * cotangent for tap in _taps(features, len(kernel), stride)]
    if jax.default_backend() == "cpu":
        # Adding the samples first leaves XLA's slow reduction little to do.
        sums = barrier(jnp.stack([sum(list(product)) for product in products])).sum((1, 2))
    else:
        sums = jnp.stack([product.sum((0, 1, 2)) for product in products])
    return (
        _weighted(_taps(spread, len(kernel), 1), kernel[::-1, ::-1]),
        sums.reshape(kernel.shape),
    )


depthwise.defvjp(_forward, _backward)
