"""The boxes that enter and leave the tracker, and the bodies that stand for them inside it."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxpedseg.arrays import Boxes, box_centre

type Bodies = Float[Array, "*people 3"]
"""The x and y of a body's centre, and its height."""


class Detections(NamedTuple):
    """Boxes given from outside for one frame, padded to a fixed number of rows."""

    boxes: Float[Array, "rows 4"]
    ids: Int[Array, " rows"]
    """Above 0 a given id, -1 a box still to be linked, 0 an empty row."""
    scores: Float[Array, " rows"]
    """Above 0. A weak detector's boxes go by their rank, up to 1, and a certain box has 2."""
    measured: Bool[Array, " rows"]
    """False for a row interpolated in a gap between an id's first and last boxes."""
    onward: Bool[Array, " rows"] | bool = False
    """Whether to follow a given id by the pixels alone when it has no row. Otherwise it ends."""
    complete: Bool[Array, ""] | bool = False
    """A good detector has searched this frame, so having no box counts against a track."""
    exclusive: Bool[Array, ""] | bool = False
    """Nobody else is wanted, whatever `Config.search` says."""


class Tracks(NamedTuple):
    """One row per slot. A person keeps their slot for life."""

    ids: Int[Array, " slots"]
    """0 for an empty slot. Unique from birth and never reused."""
    boxes: Float[Array, "slots 4"]
    """The whole body, hidden parts too."""
    confidence: Float[Array, " slots"]
    """That a person is in the box. It falls below a half when a coasting track is lost."""
    born: Bool[Array, " slots"]
    """This is the person's first frame in this slot."""
    seen: Bool[Array, " slots"]
    """Evidence in this frame supports the box; otherwise it coasts."""
    confirmed: Bool[Array, " slots"]
    """Sure to be a person."""
    given: Bool[Array, " slots"]
    """The box is exactly one given from outside."""
    overflow: Int[Array, ""]
    """How many people in this frame found no slot."""
    last_seen: Float[Array, "slots 4"]
    """The box on the latest frame with evidence, where a bridge over a gap starts."""
    gap: Int[Array, " slots"]
    """Frames since then."""
    rows: Int[Array, " slots"]
    """Each person's row among this frame's detections, or -1."""
    aliases: Int[Array, " slots"]
    """The id of the new track that last proved to be this person, found again; or 0."""


def to_bodies(boxes: Boxes) -> Bodies:
    """The centre and height of each box."""
    return jnp.concatenate([box_centre(boxes), jnp.maximum(boxes[..., 3:], 1.0)], -1)


def to_boxes(bodies: Bodies, aspect: Float[Array, "*people"] | float) -> Boxes:
    """Boxes around bodies, `aspect` heights wide."""
    size = jnp.stack([aspect * bodies[..., 2], bodies[..., 2]], -1)
    return jnp.concatenate([bodies[..., :2] - (size - 1) / 2, size], -1)


def feet(bodies: Bodies) -> Float[Array, "*people"]:
    """The row on which each body stands."""
    return bodies[..., 1] + bodies[..., 2] / 2
