"""Fit everyone, from the nearest to the farthest, each among the latest fits of the others."""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import share_within
from jaxpedseg.scene.tracks import fitting, kalman
from jaxpedseg.scene.tracks.boxes import feet, to_boxes
from jaxpedseg.scene.tracks.crop import FrameView
from jaxpedseg.scene.tracks.table import TrackTable, rows

NEIGHBOURS = 3
"""How many of the people who overlap someone compete for their pixels."""
OWN_WIDTH, OTHERS_WIDTH = 0.8, 0.5  # heights: of the boxes by which overlap is judged


def fit_all(
    params: fitting.Params,
    view: FrameView,
    table: TrackTable,
    presence: Float[Array, " slots"],
) -> tuple[TrackTable, fitting.Fit]:
    """Update whoever has some presence. The others cost nothing, and their `Fit` is all zero."""
    slots = len(presence)

    def overlaps(bodies: Array, body: Array) -> Array:
        return share_within(to_boxes(body, OWN_WIDTH), to_boxes(bodies, OTHERS_WIDTH)) * presence

    def neighbours(slot: Array, bodies: Array) -> fitting.Neighbours:
        # A far smaller track may sit on a limb, and must not keep the body from growing over it.
        least = jnp.where(table.confirmed, params.peer, params.unsure_peer) * bodies[slot, 2]
        overlap = overlaps(bodies, bodies[slot]).at[slot].set(0.0) * (bodies[:, 2] > least)
        amount, near = lax.top_k(overlap, min(NEIGHBOURS, slots))
        lead = (feet(bodies[near]) - feet(bodies[slot])) / (params.depth * bodies[slot, 2])
        equals = table.confirmed[near] == table.confirmed[slot]
        return fitting.Neighbours(
            bodies=bodies[near],
            palettes=fitting.palette(params, table.colours[near]),
            presence=presence[near] * (amount > 0),
            # Someone not yet confirmed may only have what the confirmed leave.
            in_front=jnp.where(equals, jax.nn.sigmoid(lead), table.confirmed[near]),
        )

    # Whoever touches someone else has a second turn, once all have been moved.
    bodies, active = table.motion.body, presence > 0
    touch = (overlaps(bodies, bodies[:, None]) * (1 - jnp.eye(slots))).max(1)
    turns = jnp.concatenate([active, active & (touch > params.touch)])
    order = jnp.lexsort((jnp.tile(-feet(bodies), 2), jnp.arange(2 * slots) // slots, ~turns))

    def take_turn(turn: Array, done: tuple[kalman.Gaussian, fitting.Fit]) -> tuple:
        slot = order[turn] % slots
        prior, colours = rows(table.motion, slot), fitting.palette(params, table.colours[slot])
        found = fitting.fit(params, view, prior, colours, neighbours(slot, done[0].body))
        return jax.tree.map(lambda column, row: column.at[slot].set(row), done, found)

    blank = fitting.Fit._make(jnp.zeros(slots) for _ in fitting.Fit._fields)
    motion, fits = lax.fori_loop(0, turns.sum(), take_turn, (table.motion, blank))
    return table._replace(motion=motion), fits
