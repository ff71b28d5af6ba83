"""Images have their channels last, but loops over pixels vectorise only with the channels first.

XLA cancels `to_planes` against `from_planes`, so an image can pass from one operation to the next
without ever being interleaved in memory.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Num


def to_planes(image: Num[Array, "*shape channels"]) -> Num[Array, "channels *shape"]:
    return jnp.moveaxis(image, -1, 0)


def from_planes(planes: Num[Array, "channels *shape"]) -> Num[Array, "*shape channels"]:
    """The planes as an image. They are computed once, and stay apart in memory."""
    return jnp.moveaxis(lax.optimization_barrier(planes), 0, -1)
