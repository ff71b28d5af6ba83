"""Who is being tracked: a table with a fixed number of slots, and how people join and leave it."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxpedseg.scene.tracks import kalman, signature, template
from jaxpedseg.scene.tracks.boxes import to_bodies, to_boxes


class TrackTable(NamedTuple):
    """One row per slot."""

    ids: Int[Array, " slots"]
    """0 for an empty slot."""
    named: Bool[Array, " slots"]
    """A row with their id was given for this frame."""
    onward: Bool[Array, " slots"]
    """They are known to be a person, and are followed between and beyond such rows."""
    vouched: Bool[Array, " slots"]
    """They have had a box from outside."""
    row: Int[Array, " slots"]
    """That of this frame's box, or -1."""
    motion: kalman.Gaussian
    aspect: Float[Array, " slots"]
    """The box's width in heights."""
    colours: signature.Signature
    score: Float[Array, " slots"]
    """Log-odds that this is a person."""
    detected: Float[Array, " slots"]
    """The detector's recent score for them."""
    foreground: Float[Array, " slots"]
    """The share of the network's latest mask that was foreground."""
    unmeasured: Float[Array, " slots"]
    """Seconds since that mask."""
    confirmed: Bool[Array, " slots"]
    age: Float[Array, " slots"]
    """Seconds since birth."""
    unseen: Float[Array, " slots"]
    """Seconds since the last evidence."""
    missed: Float[Array, " slots"]
    """Those of them that count against the person: few while someone else hides them."""
    inside: Float[Array, " slots"]
    """The share of the body in the frame."""
    last_seen: Float[Array, "slots 4"]
    gap: Int[Array, " slots"]
    alias: Int[Array, " slots"]
    """As in `Tracks.aliases`."""

    @property
    def alive(self) -> Bool[Array, " slots"]:
        return self.ids > 0

    @property
    def boxes(self) -> Float[Array, "slots 4"]:
        return to_boxes(self.motion.body, self.aspect)

    def without(self, leaving: Bool[Array, " slots"]) -> "TrackTable":
        """Empty some slots."""
        staying = self.alive & ~leaving
        return self._replace(
            ids=self.ids * staying, named=self.named & staying, confirmed=self.confirmed & staying
        )


class Newcomers(NamedTuple):
    """People who ask for a slot."""

    boxes: Float[Array, "rows 4"]
    ids: Int[Array, " rows"]
    """As in `Detections`: given, -1 for a new one, or 0 for nobody."""
    scores: Float[Array, " rows"]
    """The detector's, or as in `Detections`."""
    row: Int[Array, " rows"]
    """Among the detections, or -1."""
    onward: Bool[Array, " rows"]

    @staticmethod
    def unannounced(boxes: Array, ids: Array, scores: Array) -> "Newcomers":
        """People of whom nobody has told."""
        return Newcomers(boxes, ids, scores, jnp.full_like(ids, -1), jnp.zeros(len(ids), bool))


def enrol(params: kalman.Params, people: Newcomers) -> TrackTable:
    """The rows of people on their first frame."""
    bodies, zero = to_bodies(people.boxes), jnp.zeros(len(people.ids))
    return TrackTable(
        ids=people.ids,
        named=people.ids > 0,
        onward=people.onward,
        vouched=people.row >= 0,
        row=people.row,
        motion=jax.vmap(kalman.start, (None, 0))(params, bodies),
        aspect=people.boxes[:, 2] / bodies[:, 2],
        colours=jnp.zeros((len(zero), template.BANDS, signature.BINS)),
        score=zero,
        detected=people.scores,
        foreground=zero,
        unmeasured=zero,
        confirmed=people.ids > 0,
        age=zero,
        unseen=zero,
        missed=zero,
        inside=zero + 1,
        last_seen=people.boxes,
        gap=zero.astype(jnp.int32),
        alias=jnp.zeros_like(people.ids),
    )


def admit(
    params: kalman.Params, table: TrackTable, people: Newcomers, spare: Array, next_id: Array
) -> tuple[TrackTable, Bool[Array, " slots"], Array, Array]:
    """Give newcomers the empty slots and then the `spare` ones: given ids first, then by score.

    Only a given id can take a slot that is in use, from someone without one.
    Returns the roster, who was born, the next free id and the number of people left out.
    """
    asking = people.ids != 0
    queue = _rank(jnp.where(asking, jnp.where(people.ids > 0, -1e6, -people.scores), jnp.inf))
    free = ~table.alive | spare
    claim = jnp.where(free, table.alive / (1 + table.unseen), 2 + jax.nn.sigmoid(table.score))
    turn = _rank(jnp.where(table.named, jnp.inf, claim))
    allowed = free[:, None] | (~table.named[:, None] & (people.ids > 0))
    takes = allowed & asking & (turn[:, None] == queue)
    born = takes.any(1)
    arrivals = enrol(params, rows(people, takes.argmax(1)))
    unnamed = born & ~arrivals.named
    arrivals = arrivals._replace(
        ids=jnp.where(unnamed, next_id + unnamed.cumsum() - 1, arrivals.ids)
    )
    return (
        select(born, arrivals, table),
        born,
        next_id + unnamed.sum(),
        asking.sum() - (born & (free | ~table.confirmed)).sum(),
    )


def rows[Table](table: Table, index: Int[Array, "*rows"]) -> Table:
    """Some rows of a table."""
    return jax.tree.map(lambda column: column[index], table)


def select[Table](chosen: Bool[Array, " slots"], first: Table, second: Table) -> Table:
    """The rows of `first` where chosen, and those of `second` elsewhere."""

    def pick(a: Array, b: Array) -> Array:
        return jnp.where(chosen.reshape(-1, *(1,) * (a.ndim - 1)), a, b)

    return jax.tree.map(pick, first, second)


def _rank(keys: Float[Array, " rows"]) -> Int[Array, " rows"]:
    """Each key's place in a stable sort."""
    earlier = jnp.tri(len(keys), k=-1, dtype=bool)
    return ((keys < keys[:, None]) | ((keys == keys[:, None]) & earlier)).sum(1)
