"""Whose person the network found in each track's box: their own, or a neighbour's."""

import jax
import jax.numpy as jnp
from jax.nn import sigmoid
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import box_overlap, share_within
from jaxpedseg.image import Window
from jaxpedseg.network import Prediction
from jaxpedseg.scene.tracks.measurement import Measurements, Params
from jaxpedseg.scene.tracks.signature import read
from jaxpedseg.scene.tracks.table import TrackTable

_CONFIRMED, _NAMED = 4.0, 8.0  # what these add to a claim on a person, so that they decide it
_TIE = 1e-4


def own(
    params: Params,
    table: TrackTable,
    found: Prediction,
    measured: Measurements,
    odds: Float[Array, " slots"],
    visible: Float[Array, " slots"],
) -> Bool[Array, " slots"]:
    """Whether the network found each track's own person, and not a neighbour or a part of one."""
    covers = _covers(params, table, found, measured)
    # Of two who found the same person, the one who expected them, there and in those colours, wins.
    claim = box_overlap(table.boxes, found.box) + measured.likeness + visible / 2
    claim += jnp.where(table.confirmed, _CONFIRMED, _CONFIRMED * sigmoid(odds / _CONFIRMED) / 2)
    claim += _NAMED * table.named - _TIE * jnp.arange(len(claim))
    credible = table.confirmed[:, None] | (odds[:, None] > odds - params.part)
    taken = covers & ((claim[:, None] > claim) | (~covers.T & ~table.confirmed & credible))
    # A new track that is itself a duplicate suppresses no other.
    taken &= ~taken.any(0)[:, None] | table.confirmed[:, None]
    strange = table.confirmed & (measured.likeness < params.likeness) & (visible < params.shown)
    strange |= absent(params, table) & (measured.likeness < params.proof)
    return measured.looked & ~taken.any(0) & ~strange


def absent(params: Params, table: TrackTable) -> Bool[Array, " slots"]:
    """Who has been out of sight for so long that someone else may be in their place."""
    return table.confirmed & ~table.named & (table.unseen > params.absence)


def _covers(
    params: Params, table: TrackTable, found: Prediction, measured: Measurements
) -> Bool[Array, "slots slots"]:
    """Whether each row's person includes what was found for each column."""

    def holds(window: Window, mask: Array) -> Array:
        column, row = jnp.moveaxis(window.from_source(measured.cores) + 0.5, -1, 0)
        inside = (column >= 0) & (column < mask.shape[1]) & (row >= 0) & (row < len(mask))
        cell = inside * (row.astype(jnp.int32) * mask.shape[1] + column.astype(jnp.int32))
        return (inside & (read(mask, cell) > 0)).mean(-1)

    covers = jax.vmap(holds)(found.mask_window, found.mask) > params.covered
    covers |= box_overlap(found.box[:, None], found.box) > params.same
    covers &= (measured.looked & (found.score > params.sure))[:, None]
    # Someone whose turn it was not has only their box to keep new tracks off them.
    waiting = table.confirmed & ~measured.looked & (table.gap == 0)
    within = share_within(found.box, table.boxes[:, None]) > params.same
    return covers | (waiting[:, None] & within & ~table.confirmed)
