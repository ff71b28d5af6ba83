"""The second half of a frame: each person's mask and pose, and who owns each pixel."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, PyTree, UInt8, UInt32

from jaxpedseg import person
from jaxpedseg.image import Raster, Window
from jaxpedseg.scene.finding import Found
from jaxpedseg.scene.hints import impose
from jaxpedseg.scene.observation import Observation
from jaxpedseg.scene.paint import paint
from jaxpedseg.scene.pooling import as_mapped
from jaxpedseg.scene.settings import Config, Params
from jaxpedseg.scene.slots import OverSlots
from jaxpedseg.scene.tracks import Tracks
from jaxpedseg.scene.views import shared_by, view_of

NOWHERE = -1e4  # the corner of an empty slot's window, so that its mask holds no pixel


class State(NamedTuple):
    people: person.State
    """With a row for each slot, as have the masks."""
    masks: person.Mask
    """They stay in their slots between frames, so that an empty slot costs no time."""
    key: UInt32[Array, "2"]
    frames: Int[Array, ""]


class Record(NamedTuple):
    """The small part of a frame's result, which `lookahead` turns into `People`."""

    tracks: Tracks
    figures: person.Figure
    dt: Float[Array, ""]


class Output(NamedTuple):
    owners: UInt8[Array, "*pixels"]
    """0 for the background, and otherwise 1 + the person's slot. Laid out as the frame."""
    masks: person.Mask
    """Each slot's soft mask, for `person.lift`. Gradients pass through these."""
    record: Record
    overflow: Int[Array, ""]
    """How many people found no slot."""


def init(config: Config, seed: int | Int[Array, ""]) -> State:
    nobody, slots = jax.eval_shape(lambda: person.vacant(config.person)), config.tracks.capacity
    people, masks = jax.tree.map(lambda leaf: jnp.zeros((slots, *leaf.shape), leaf.dtype), nobody)
    return State(people, masks, jax.random.key_data(jax.random.key(seed)), jnp.zeros((), int))


def step(
    config: Config,
    params: Params,
    state: State,
    seen: Observation,
    found: Found,
    over_slots: OverSlots = as_mapped,
) -> tuple[State, Output]:
    tracks, shared = found.tracks, shared_by(params, state.people, seen, found)
    key = jax.random.fold_in(jax.random.wrap_key_data(state.key), state.frames)
    follow, present = partial(_follow, config.person, params.person), tracks.ids != 0
    (people, masks), figures = over_slots(
        follow, (shared, key), (state.people, state.masks), present, tracks.born
    )
    window = jax.tree.map(
        partial(jnp.where, present[:, None]),
        masks.window,
        Window(NOWHERE * jnp.ones(2), jnp.ones(2)),
    )
    masks = masks._replace(window=window)

    owners = paint(shared.frame, masks, present)
    if seen.hints is not None:
        owners = impose(seen.hints, tracks.rows, owners)
    if not isinstance(seen.frame, Raster):
        owners = owners.reshape(seen.frame.shape[:2])
    return (
        State(people, masks, state.key, state.frames + 1),
        Output(owners, masks, Record(tracks, figures, found.dt), tracks.overflow),
    )


def _follow(
    config: person.Config,
    params: person.Params,
    common: PyTree,
    slot: Array,
    row: tuple[person.State, person.Mask],
    born: Array,
) -> tuple[tuple[person.State, person.Mask], person.Figure]:
    (shared, key), (last, _) = common, row
    view = view_of(config.window, shared, slot)
    salts = shared.found.tracks.ids[slot] * jnp.array([-1, 1])
    birth_key, step_key = jax.vmap(jax.random.fold_in, (None, 0))(key, salts)
    state = lax.cond(born, lambda: person.init(config, params, birth_key, view), lambda: last)
    state, (mask, figure) = person.step(config, params, state, step_key, view, shared.found.dt)
    return (state, mask), figure
