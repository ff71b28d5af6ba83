"""Each person's step, and what it sees of the whole frame."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, PyTree

from jaxpedseg import background, network, person
from jaxpedseg.arrays import Scalar
from jaxpedseg.image import Raster
from jaxpedseg.scene.hints import Hints, add_to_view
from jaxpedseg.scene.occlusion import occluders
from jaxpedseg.scene.slots import OverSlots
from jaxpedseg.scene.tracks import Tracks


class Shared(NamedTuple):
    """What everyone in a frame sees."""

    frame: Raster
    scenery: background.Output
    tracks: Tracks
    predictions: network.Prediction
    looked: Bool[Array, " slots"]
    """Whose prediction is of this frame."""
    own: Bool[Array, " slots"]
    """Whose prediction shows them, and not a neighbour."""
    hints: Hints | None
    last_masks: Float[Array, "slots height width"]
    """In half precision, since this is a copy of every slot's."""
    reach: Float[Array, "slots 4"]
    """Each box with room for the mask to grow."""


def follow_everyone(
    config: person.Config,
    params: person.Params,
    slots: tuple[person.State, person.Mask],
    shared: Shared,
    key: PRNGKeyArray,
    dt: Scalar,
    over_slots: OverSlots,
) -> tuple[tuple[person.State, person.Mask], person.Figure]:
    """Masks stay in their slots between frames, so that an empty slot costs no time."""

    def follow(common: PyTree, slot: Array, row: PyTree, born: Array) -> PyTree:
        (shared, key, dt), last = common, row[0]
        view = view_of(config.window, shared, slot)
        salts = shared.tracks.ids[slot] * jnp.array([-1, 1])
        birth_key, step_key = jax.vmap(jax.random.fold_in, (None, 0))(key, salts)
        state = lax.cond(born, lambda: person.init(config, params, birth_key, view), lambda: last)
        state, (mask, figure) = person.step(config, params, state, step_key, view, dt)
        return (state, mask), figure

    return over_slots(follow, (shared, key, dt), slots, shared.tracks.ids != 0, shared.tracks.born)


def view_of(window: tuple[int, int], shared: Shared, slot: Int[Array, ""]) -> person.View:
    frame, scenery, tracks, predictions, looked, own, hints, last_masks, reach = shared
    others = occluders(slot, reach, last_masks, (tracks.ids != 0) & ~tracks.born)
    found = jax.tree.map(lambda leaf: leaf[slot], predictions)
    # Someone else's mask and joints tell only where this person is not.
    mask = jnp.where(own[slot], found.mask, jnp.minimum(found.mask, 0))
    found = found._replace(mask=mask, heatmaps=own[slot] * found.heatmaps)
    reduction = frame.size / jnp.array(scenery.log_odds.shape[::-1])
    view = person.observe(window, frame, reach[slot], scenery, reduction, *others, found)
    view = view._replace(
        body=tracks.boxes[slot],
        network=looked[slot] * view.network,
        stands_out=jnp.where(looked[slot], view.stands_out, view.trust),
    )
    return view if hints is None else add_to_view(hints, tracks.rows[slot], view)
