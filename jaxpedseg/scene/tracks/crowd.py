"""Fit everyone, from the nearest to the farthest, each among the latest fits of the others."""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import share_within
from jaxpedseg.scene.tracks import fitting, kalman
from jaxpedseg.scene.tracks.boxes import feet, to_boxes
from jaxpedseg.scene.tracks.glimpse import View
from jaxpedseg.scene.tracks.roster import Roster, rows

NEIGHBOURS = 3
"""How many of the people who overlap someone compete for their pixels."""


def fit_all(
    params: fitting.Params,
    view: View,
    roster: Roster,
    presence: Float[Array, " slots"],
) -> tuple[Roster, fitting.Fit]:
    """Update whoever has some presence. The others cost nothing, and their `Fit` is all zero."""
    slots, palettes = len(presence), fitting.palette(params, roster.colours)

    def overlaps(bodies: Array, body: Array) -> Array:
        return share_within(to_boxes(body, 0.8), to_boxes(bodies, 0.5)) * presence

    def neighbours(slot: Array, bodies: Array) -> fitting.Neighbours:
        # A far smaller track may sit on a limb, and must not keep the body from growing over it.
        least = jnp.where(roster.confirmed, params.peer, params.unsure_peer) * bodies[slot, 2]
        overlap = overlaps(bodies, bodies[slot]).at[slot].set(0.0) * (bodies[:, 2] > least)
        amount, near = lax.top_k(overlap, min(NEIGHBOURS, slots))
        lead = (feet(bodies[near]) - feet(bodies[slot])) / (params.depth * bodies[slot, 2])
        equals = roster.confirmed[near] == roster.confirmed[slot]
        return fitting.Neighbours(
            bodies=bodies[near],
            palettes=rows(palettes, near),
            presence=presence[near] * (amount > 0),
            # Someone not yet confirmed may only have what the confirmed leave.
            in_front=jnp.where(equals, jax.nn.sigmoid(lead), roster.confirmed[near]),
        )

    # Whoever touches someone else has a second turn, once all have been moved.
    bodies, active = roster.motion.body, presence > 0
    touch = (overlaps(bodies, bodies[:, None]) * (1 - jnp.eye(slots))).max(1)
    turns = jnp.concatenate([active, active & (touch > params.touch)])
    order = jnp.lexsort((jnp.tile(-feet(bodies), 2), jnp.arange(2 * slots) // slots, ~turns))

    def take_turn(turn: Array, table: tuple[kalman.Gaussian, fitting.Fit]) -> tuple:
        slot = order[turn] % slots
        prior, colours = rows((roster.motion, palettes), slot)
        found = fitting.fit(params, view, prior, colours, neighbours(slot, table[0].body))
        return jax.tree.map(lambda column, row: column.at[slot].set(row), table, found)

    blank = fitting.Fit._make(jnp.zeros(slots) for _ in fitting.Fit._fields)
    motion, fits = lax.fori_loop(0, turns.sum(), take_turn, (roster.motion, blank))
    return roster._replace(motion=motion), fits
