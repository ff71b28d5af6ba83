"""What each person sees of the whole frame."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from jaxpedseg import person
from jaxpedseg.arrays import Boxes
from jaxpedseg.image import Raster, as_raster
from jaxpedseg.scene.finding import Found
from jaxpedseg.scene.hints import Hints, add_to_view
from jaxpedseg.scene.observation import Observation
from jaxpedseg.scene.occlusion import occluders
from jaxpedseg.scene.settings import Params
from jaxpedseg.scene.tracks import Tracks


class Shared(NamedTuple):
    """What everyone in a frame sees."""

    frame: Raster
    found: Found
    hints: Hints | None
    last_masks: Float[Array, "slots height width"]
    """In half precision, since this is a copy of every slot's."""
    reach: Float[Array, "slots 4"]
    """Each box with room for the mask to grow."""


def shared_by(params: Params, people: person.State, seen: Observation, found: Found) -> Shared:
    """`people` are as the last frame left them."""
    boxes = jnp.where(found.looked[:, None], found.predictions.box, found.tracks.boxes)
    return Shared(
        frame=as_raster(seen.frame),
        found=found,
        hints=seen.hints,
        last_masks=people.appearance.mask.astype(jnp.bfloat16),
        reach=_with_slack(params, found.tracks, boxes),
    )


def view_of(window: tuple[int, int], shared: Shared, slot: Int[Array, ""]) -> person.View:
    frame, (scenery, tracks, predictions, looked, own, _), hints, last_masks, reach = shared
    others = occluders(slot, reach, last_masks, (tracks.ids != 0) & ~tracks.born)
    found = jax.tree.map(lambda leaf: leaf[slot], predictions)
    # Someone else's mask and joints tell only where this person is not.
    mask = jnp.where(own[slot], found.mask, jnp.minimum(found.mask, 0))
    found = found._replace(mask=mask, heatmaps=own[slot] * found.heatmaps.astype(jnp.float32))
    reduction = frame.size / jnp.array(scenery.log_odds.shape[::-1])
    view = person.observe(window, frame, reach[slot], scenery, reduction, *others, found)
    view = view._replace(
        body=tracks.boxes[slot],
        network=looked[slot] * view.network,
        stands_out=jnp.where(looked[slot], view.stands_out, view.trust),
    )
    return view if hints is None else add_to_view(hints, tracks.rows[slot], view)


def _with_slack(params: Params, tracks: Tracks, found: Boxes) -> Boxes:
    """Room for each mask: a tracked box is steady, and the network's has this frame's limbs."""
    side, head, foot = params.slack
    steady, reach = tracks.boxes, jnp.array([params.limbs, params.limbs / 2]) * tracks.boxes[:, 3:]
    start, stop = steady[:, :2], steady[:, :2] + steady[:, 2:]
    start = jnp.clip(found[:, :2], start - reach, start)
    stop = jnp.clip(found[:, :2] + found[:, 2:], stop, stop + reach)
    slack = jnp.stack([-side, -head, 2 * side, head + foot]) * steady[:, 3:]
    return jnp.where(tracks.given[:, None], steady, jnp.hstack([start, stop - start]) + slack)
