"""A person's colours: a histogram for each of the template's bands."""

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import Plane
from jaxpedseg.image import quantise
from jaxpedseg.image.raster import IN_BOUNDS
from jaxpedseg.scene.tracks.template import BANDS

# Edges in grey levels. They crowd near black and near grey, where most clothes are.
_LIGHTNESS = (20, 36, 56, 82, 116, 158, 208)
_HUE = (-20, -6, 6, 20)
_SPILL = 0.3  # of a band's colours are those of the whole body: the bands' borders are rough
BINS = (len(_LIGHTNESS) + 1) * (len(_HUE) + 1) ** 2

type Signature = Float[Array, "*people bands bins"]
"""Counts, in any unit."""
_UNSEEN, _UNSEEN_SHARE = 1e-3, 0.03  # the count of a prior, and the share that it gives each colour


def colour_bins(red: Plane, green: Plane, blue: Plane) -> Int[Array, "rows columns"]:
    """The bin of each colour, given in 0..255."""
    axes = (red + green + blue) / 3, red - green, (red + green) / 2 - blue
    return quantise(axes, (_LIGHTNESS, _HUE, _HUE))


def count(
    bins: Int[Array, "rows columns"],
    band: Int[Array, " rows"],
    weight: Float[Array, "rows columns"],
) -> Signature:
    """The signature of the weighted pixels."""
    flat = jnp.zeros(BANDS * BINS).at[(band[:, None] * BINS + bins).ravel()].add(weight.ravel())
    return flat.reshape(BANDS, BINS)


def shares(signature: Signature) -> Signature:
    """Each band as a distribution; a band never seen takes every colour for a likely one."""
    own = (signature + _UNSEEN * _UNSEEN_SHARE) / (signature.sum(-1, keepdims=True) + _UNSEEN)
    return own + _SPILL * (own.mean(-2, keepdims=True) - own)


def likeness(first: Signature, second: Signature) -> Float[Array, "first second"]:
    """The Bhattacharyya coefficient of every pair, averaged over the bands below the head."""

    def roots(signature: Signature) -> Array:
        clothes = signature[:, 1:]
        return jnp.sqrt(clothes / (clothes.sum(-1, keepdims=True) + 1e-6)).reshape(len(clothes), -1)

    return roots(first) @ roots(second).T / (BANDS - 1)


def read(table: Array, index: Int[Array, "*shape"]) -> Array:
    """The entries of a table, by their flat index."""
    return table.ravel().at[index].get(**IN_BOUNDS)
