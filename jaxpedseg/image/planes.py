"""Images have their channels last, but loops over pixels vectorise only with the channels first.

XLA cancels `to_planes` against `from_planes`, so an image can pass from one operation to the next
without ever being interleaved in memory.
"""

from collections.abc import Callable, Iterable
from functools import reduce

import jax.numpy as jnp
from jaxtyping import Array, Float, Num

from jaxpedseg.arrays import barrier

type Planes = Float[Array, "*planes rows columns"]


def to_planes(image: Num[Array, "*shape channels"]) -> Num[Array, "channels *shape"]:
    return jnp.moveaxis(image, -1, 0)


def from_planes(planes: Num[Array, "channels *shape"]) -> Num[Array, "*shape channels"]:
    """The planes as an image. They are computed once, and stay apart in memory."""
    return jnp.moveaxis(barrier(planes), 0, -1)


def total(stack: Iterable[Array], combine: Callable[[Array, Array], Array] = jnp.add) -> Array:
    """Sum over a short first axis, unrolled so that it fuses with the arithmetic around it."""
    return reduce(combine, stack)
