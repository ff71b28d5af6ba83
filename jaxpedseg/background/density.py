"""Each pixel's colour density and its recursive update (Zhu 2012, Eq. 1, 2 and 12 to 15)."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane, Scalar, barrier
from jaxpedseg.background.colours import Colours
from jaxpedseg.image.planes import total

TINY = 1e-18
"""Keeps logarithms and quotients finite, and their gradients too, where a density underflows."""


class Modes(NamedTuple):
    """A mixture of Gaussians with diagonal covariances at every pixel.

    The weights sum to one, an empty slot has weight zero, and slot 0 is the heaviest.
    """

    weight: Float[Array, "slots rows columns"]
    mean: Float[Array, "slots 3 rows columns"]
    variance: Float[Array, "slots 3 rows columns"]


def single_mode(slots: int, mean: Colours, variance: Colours) -> Modes:
    """The density that has seen one sample."""
    weight = jnp.broadcast_to(_slot_numbers(slots) == 0, (slots, *mean.shape[1:]))
    shape = (slots, *mean.shape)
    return Modes(
        weight.astype(jnp.float32), jnp.broadcast_to(mean, shape), jnp.broadcast_to(variance, shape)
    )


def squared_distance(offset: Array, variance: Array) -> Array:
    """Eq. 2, squared, over the channel axis that precedes the rows and the columns."""
    return total(offset[..., c, :, :] ** 2 / variance[..., c, :, :] for c in range(3))


def determinant(variance: Array) -> Array:
    """The determinant of a diagonal covariance."""
    return variance[..., 0, :, :] * variance[..., 1, :, :] * variance[..., 2, :, :]


def gaussian(offset: Array, variance: Array) -> Array:
    """The normal density in three dimensions, at `offset` from its mean."""
    height = lax.rsqrt(determinant(2 * np.pi * variance))
    return height * jnp.exp(-squared_distance(offset, variance) / 2)


def density(modes: Modes, colour: Colours, noise: Sequence[Plane | float] = (0, 0, 0)) -> Plane:
    """Eq. 1, as a normalised mixture. `noise` is added to the variance of every mode.

        f(x) = Σ ωᵢ exp(-D²(x, pᵢ, Cᵢ) / 2) / √det(2πCᵢ)

    >>> black = jnp.zeros((3, 1, 1))
    >>> modes = single_mode(2, black, black + 1 / (2 * np.pi))
    >>> print(density(modes, black).round(3))
    [[1.]]
    """

    # Plane by plane and over a common denominator: one loop, with no division in it.
    def term(slot: int) -> Plane:
        y, b, r = ((colour[c] - modes.mean[slot, c]) ** 2 for c in range(3))
        yy, bb, rr = (modes.variance[slot, c] + noise[c] for c in range(3))
        root = lax.rsqrt(yy * bb * rr)
        distance = (y * bb * rr + yy * (b * rr + r * bb)) * root * root
        return modes.weight[slot] * root * jnp.exp(-distance / 2)

    return total(map(term, range(len(modes.weight)))) / (2 * np.pi) ** 1.5


def observe(modes: Modes, colour: Colours, rate: Plane, bandwidth: Array, reach: Scalar) -> Modes:
    """Eq. 12: the old density keeps the share α = 1 - `rate`, and a kernel at `colour` the rest.

    The kernel, of variance `bandwidth`, joins the nearest mode if that is within `reach` (ε)
    standard deviations (Eq. 15), and otherwise replaces the lightest. Where the rate is zero,
    not a bit changes.

        fₜ(x) = α fₜ₋₁(x) + (1 - α) N(x; colour, bandwidth)

    >>> black = jnp.zeros((3, 1, 1))
    >>> modes = single_mode(2, black, black + 0.01)
    >>> observe(modes, black + 1, jnp.full((1, 1), 0.25), 0.01, 3.5).weight.ravel().tolist()
    [0.75, 0.25]
    """
    offset = colour - modes.mean
    distance = barrier(
        jnp.where(modes.weight > 0, squared_distance(offset, modes.variance), jnp.inf)
    )
    matched = total(distance, jnp.minimum) <= reach**2
    slot = barrier(jnp.where(matched, _smallest(distance), _smallest(modes.weight)))
    chosen = (_slot_numbers(len(distance)) == slot) & (rate > 0)

    weight = barrier(jnp.where(chosen & ~matched, 0, modes.weight * (1 - rate)) + chosen * rate)
    share = barrier(jnp.where(chosen, rate / jnp.maximum(weight, TINY), 0))[:, None]
    mean = modes.mean + share * offset
    variance = (1 - share) * (modes.variance + share * offset**2) + share * bandwidth
    weight = weight / jnp.where(rate > 0, total(weight), 1)
    return heaviest_first(Modes(weight, mean, variance))


def heaviest_first(modes: Modes) -> Modes:
    """Exchange slot 0 with the heaviest slot."""
    modes = barrier(modes)
    slots = _slot_numbers(len(modes.weight))
    heaviest = barrier(_smallest(-modes.weight))

    def exchange(field: Array) -> Array:
        number = slots.reshape(-1, *[1] * (field.ndim - 1))
        best = field[0]
        for slot in range(1, len(field)):
            best = jnp.where(heaviest == slot, field[slot], best)
        return jnp.where(number == 0, best, jnp.where(number == heaviest, field[0], field))

    return Modes(*map(exchange, modes))


def _slot_numbers(slots: int) -> Array:
    return jnp.arange(slots, dtype=jnp.int32)[:, None, None]


def _smallest(stack: Array) -> Array:
    """`argmin` over the first axis, unrolled."""
    least, index = stack[0], jnp.zeros(stack.shape[1:], jnp.int32)
    for slot in range(1, len(stack)):
        index = jnp.where(stack[slot] < least, slot, index)
        least = jnp.minimum(least, stack[slot])
    return index
