"""What to report about a frame, with hindsight from the frames after it."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxpedseg.scene.tracks.boxes import Tracks

_LIKELY = 0.44  # the confidence from which someone is reported unconfirmed; set on photos
_SMOOTHING = 3.0  # frames: the time constant of the weights on later boxes


def report(
    tracks: Tracks, valid: Bool[Array, " frames"], ended: Bool[Array, ""] | None = None
) -> tuple[Int[Array, " slots"], Float[Array, "slots 4"]]:
    """The ids and boxes to report for the oldest of some consecutive frames; id 0 is nobody.

    `tracks` is stacked from that frame to the newest, and `valid` is False for padding. A track is
    reported from its birth once it is confirmed. While it coasts it is reported only if it is seen
    again, on the straight line between the two sightings, or if it is still followed on the newest
    frame. Boxes given from outside stay as they are, and the others are smoothed. Unless told
    otherwise, the input has `ended` if the last frame is padding.
    """
    ids, frames = tracks.ids[0], jnp.arange(len(valid))
    same = valid[:, None] & (tracks.ids == ids) & (ids > 0)
    seen = same & tracks.seen
    newest = jnp.where(valid, frames, 0).max()
    hopeful = same[newest] & (tracks.confidence[newest] > 0.5)
    # Where the input ends, as a photo does at once, no more evidence will come.
    ended = ~valid[-1] if ended is None else ended
    likely = ended & same[newest] & (tracks.confidence[newest] > _LIKELY)
    confirmed = (same & tracks.confirmed).any(0)
    reported = same[0] & jnp.where(confirmed, seen.any(0) | hopeful, likely)
    # A track that proves to be someone who was lost stands in for them, if they are out of sight.
    becomes = valid[:, None, None] & (tracks.aliases[..., None] == ids) & seen[0]
    true_ids = (becomes * tracks.ids[..., None]).max((0, 1))
    stands_in = (true_ids[:, None] == ids) & same[0] & ~seen[0]
    stands_in &= stands_in.cumsum(0) == 1  # They may be found twice, but are reported once.
    shown = jnp.where(stands_in.any(1), true_ids, ids * (reported & ~stands_in.any(0)))

    wait, gap = seen.argmax(0), tracks.gap[0]
    ahead = jnp.take_along_axis(tracks.boxes, wait[None, :, None], 0)[0]
    share = (gap / jnp.maximum(gap + wait, 1))[:, None]
    bridge = tracks.last_seen[0] + share * (ahead - tracks.last_seen[0])
    boxes = jnp.where(seen[0, :, None], _smooth(tracks.boxes, seen), bridge)
    keep = tracks.given[0] | ~seen.any(0)
    return shown, jnp.where(keep[:, None], tracks.boxes[0], boxes)


def _smooth(
    boxes: Float[Array, "frames slots 4"], seen: Bool[Array, "frames slots"]
) -> Float[Array, "slots 4"]:
    """Where a line through the sightings, weighted towards the earliest, starts."""
    time = jnp.arange(len(boxes), dtype=jnp.float32)[:, None, None]
    weight = seen[..., None] * jnp.exp(-time / _SMOOTHING)
    weight /= weight.sum(0) + 1e-12
    offset, middle = boxes - boxes[0], (weight * time).sum(0)
    slope = (weight * (time - middle) * offset).sum(0)
    slope /= (weight * (time - middle) ** 2).sum(0) + 1e-6
    smooth = boxes[0] + (weight * offset).sum(0) - slope * middle
    return smooth.at[:, 2:].max(boxes[0, :, 2:] / 2)
