"""Each pixel's nearest limb, through which alone it pulls on the body."""

from functools import reduce

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import barrier
from jaxpedseg.image.raster import IN_BOUNDS
from jaxpedseg.pose.body import LIMBS, Limbs, limb_distance

Ends = Float[Array, "6 limbs"]  # x and y of the start, x and y of the end, and the two radii
_NUMBER_BITS = 0b1111  # of a distance, which hold a limb's number
_VECTORS = 32  # products for each pixel, filled up to a whole number of SIMD vectors


def nearest_limb(
    ends: Ends, x: Float[Array, " pixels"], y: Float[Array, " pixels"]
) -> tuple[Int[Array, " pixels"], Float[Array, " pixels"], Float[Array, "6 pixels"]]:
    """The nearest limb, the distance to it, and the derivative of that by the limb's ends."""

    def distance_to(ends: Array) -> tuple[Array, Array]:
        return limb_distance(Limbs(*jnp.split(jnp.moveaxis(ends, 0, -1), 3, -1)), x, y)

    # A limb's number takes the lowest bits of its distance, so the least carries it along.
    distances = distance_to(lax.stop_gradient(ends)[..., None])[0].astype(jnp.float32)
    numbers = np.arange(ends.shape[1], dtype=np.int32)[:, None]
    tagged = (distances.view(jnp.int32) & ~_NUMBER_BITS | numbers).view(jnp.float32)
    least = reduce(jnp.minimum, barrier(tagged)).view(jnp.int32)
    nearest = barrier(jnp.minimum(least & _NUMBER_BITS, numbers.max()))
    own = barrier(ends.T.at[nearest].get(**IN_BOUNDS).T)
    distance, along = barrier(distance_to(own))
    inward = own[:2] + along * (own[2:4] - own[:2]) - jnp.stack([x, y])
    inward *= lax.rsqrt(inward[0] ** 2 + inward[1] ** 2 + 1e-6)
    by_ends = jnp.vstack([(1 - along) * inward, along * inward, along - 1, -along])
    return nearest, distance, barrier(by_ends)


def sums_by_limb(
    nearest: Int[Array, " pixels"], left: Float[Array, "7 pixels"], right: Float[Array, "6 pixels"]
) -> Float[Array, "limbs 7 6"]:
    """Of each pixel's outer product, whose first six rows must be symmetric."""
    rows, columns = np.tril_indices(7, m=6)
    entry = np.zeros((7, 7), int)
    entry[rows, columns] = entry[columns, rows] = range(len(rows))
    products = barrier(left)[np.resize(rows, _VECTORS)] * right[np.resize(columns, _VECTORS)]
    products = barrier(products).T
    return jnp.zeros((len(LIMBS), _VECTORS)).at[nearest].add(products, **IN_BOUNDS)[:, entry[:, :6]]
