"""Masks correct the boxes that they came from. The average figure knows no thin shin or stoop."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxpedseg.arrays import Scalar
from jaxpedseg.scene.tracks import kalman
from jaxpedseg.scene.tracks.boxes import Boxes, share_within, to_bodies
from jaxpedseg.scene.tracks.roster import Newcomers, Roster, select

_USUAL_STRETCH = 0.1


class Params(NamedTuple):
    least_visible: Scalar = 0.3  # the share of a body below which its mask says nothing
    touch: Scalar = 0.05  # the share of a box within another's at which its mask counts half
    memory: Scalar = 0.25  # s: of how far a mask reaches beyond the figure
    fading: Scalar = 0.5  # s: of the same, while others are too near to tell
    reach: Scalar = 0.25  # heights: the most that this grows to
    foot_reach: Scalar = 0.12  # the same below the feet, where a reflection would draw it on
    growing: Scalar = 0.6  # s after birth, in which a figure that was too short grows
    margin: Scalar = 0.03  # heights: what ends this near the bottom of the frame may go on
    error: Scalar = 0.005  # heights: of the box about a mask, where that leads the track
    widest: Scalar = 1.5  # heights


class Outlines(NamedTuple):
    """What the person stage made of each slot."""

    extents: Boxes
    """About the mask; of size 0 if that is empty."""
    visible: Float[Array, " slots"]
    frame_height: int


def observe(params: Params, roster: Roster, masks: Outlines, trust: Scalar, dt: Scalar) -> Roster:
    """Learn from the masks of those whose boxes were not given.

    Where the figure finds foreground, it is the surer guide, and a mask only stretches the box.
    Under a moving camera, or on someone known who has never moved, the mask leads.
    """
    usable = roster.alive & ~roster.named & (masks.extents[:, 3] > 0)
    usable &= masks.visible > params.least_visible
    others = roster.confirmed[:, None] & ~jnp.eye(len(usable), dtype=bool)
    shared = (others * share_within(roster.boxes, roster.boxes[:, None])).max(0)
    weight = usable * jnp.minimum(masks.visible * roster.inside, 1) / (1 + shared / params.touch)
    leads = roster.confirmed * (1 - trust * (~roster.onward | (roster.gap == 0)))

    stretch = _restretched(params, roster, masks, weight, dt)
    roster = roster._replace(stretch=stretch * (1 - leads[:, None]))
    roster = select(weight * leads > 0, _led(params, roster, masks.extents, weight * leads), roster)
    # A mask can linger on scenery, so it keeps alive only those known to be people.
    return _sighted(roster, usable & roster.onward)


def taken_up(params: Params, before: Roster, fitted: Roster) -> Roster:
    """As a new figure grows into its stretch, the stretch gives way by as much."""
    beyond = _beyond(fitted.boxes, stretched(before.boxes, before.stretch))
    left = jnp.clip(beyond, 0, before.stretch.clip(0))
    return fitted._replace(
        stretch=jnp.where(fitted.age[:, None] < params.growing, left, fitted.stretch)
    )


def without_parts(params: Params, roster: Roster, found: Newcomers) -> Newcomers:
    """Leave out those who are only the rest of someone whose figure is still far too short."""
    boxes = jnp.concatenate([roster.boxes, found.boxes])
    stretch = jnp.concatenate([roster.stretch, found.stretch])
    growing = jnp.concatenate([roster.alive & (roster.age < params.growing), found.ids != 0])
    wholes = growing & (stretch.sum(1) > params.reach)
    within = share_within(found.boxes[:, None], stretched(boxes, stretch)) > 0.5
    earlier = jnp.tri(len(within), len(boxes), len(roster.ids) - 1, bool)
    return found._replace(ids=found.ids * ~(wholes & within & earlier).any(1))


def stretched(boxes: Boxes, stretch: Float[Array, "slots 2"]) -> Boxes:
    """Longer boxes, which also widen once the figure is far too small."""
    above, below = (stretch * boxes[:, 3:]).T
    wider = boxes[:, 2] * jnp.maximum(stretch.sum(1) - _USUAL_STRETCH, 0)
    return boxes + jnp.stack([-wider / 2, -above, wider, above + below], 1)


def _restretched(
    params: Params, roster: Roster, masks: Outlines, weight: Array, dt: Scalar
) -> Array:
    """The stretch follows the mask as far as that has `weight`, and otherwise fades."""
    follows = weight[:, None] * -jnp.expm1(-dt / params.memory)
    fades = (1 - weight[:, None]) * -jnp.expm1(-dt / params.fading)
    beyond = _beyond(roster.boxes, masks.extents)
    stretch = roster.stretch + follows * (beyond - roster.stretch) - fades * roster.stretch
    # Past the frame's edge a figure is free to be too long. If the feet are in sight, they tell.
    (_, top, _, height), (_, start, _, length) = roster.boxes.T, masks.extents.T
    edge = masks.frame_height - params.margin * height
    may_shorten = jnp.outer((top + height > edge) & (start + length < edge), jnp.arange(2))
    usual = jnp.array([params.reach, params.foot_reach])
    most = jnp.maximum(usual, roster.stretch * (roster.age[:, None] < params.growing))
    return jnp.clip(stretch, -params.reach * may_shorten, most)


def _beyond(boxes: Boxes, others: Boxes) -> Float[Array, "slots 2"]:
    (_, top, _, height), (_, start, _, length) = boxes.T, others.T
    return jnp.stack([top - start, start + length - top - height], 1) / height[:, None]


def _led(params: Params, roster: Roster, extents: Boxes, weight: Array) -> Roster:
    bodies = to_bodies(extents)
    error = jnp.broadcast_to(
        (params.error * bodies[:, 2] / (weight**2 + 1e-4))[:, None], bodies.shape
    )
    aspect = jnp.minimum(extents[:, 2] / bodies[:, 2], params.widest)
    return roster._replace(
        motion=jax.vmap(kalman.observe)(roster.motion, bodies, error),
        aspect=roster.aspect + weight * (aspect - roster.aspect),
    )


def _sighted(roster: Roster, seen: Bool[Array, " slots"]) -> Roster:
    return roster._replace(
        unseen=roster.unseen * ~seen,
        missed=roster.missed * ~seen,
        gap=roster.gap * ~seen,
        last_seen=jnp.where(seen[:, None], roster.boxes, roster.last_seen),
    )
