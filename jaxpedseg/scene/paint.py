"""From soft masks in windows to one hard image of who owns each source pixel."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, UInt8

from jaxpedseg import person
from jaxpedseg.arrays import Frame

TILE = 48  # pixels; people are painted tile by tile, so that the cost follows their area
TILES_AT_ONCE = 64  # on an accelerator, where a turn of a loop costs more than that many tiles
MOST_SLOTS = 255
_LEVELS_PER_NAT = 16


def paint(
    frame: Frame, masks: person.Mask, present: Bool[Array, " slots"]
) -> UInt8[Array, "height width"]:
    """0 for the background, and otherwise 1 + the slot with the best odds.

    `masks` has a row for each slot. This is the hard decision, so no gradient passes.
    """
    masks = lax.stop_gradient(masks)
    size = jnp.array([frame.shape[1], frame.shape[0]])
    rows, columns = min(TILE, frame.shape[0]), min(TILE, frame.shape[1])
    tile = jnp.array([columns, rows])
    first, last = jax.vmap(person.Mask.bounds)(masks)
    first, last = jnp.clip(jnp.ceil(first), 0, size), jnp.clip(jnp.ceil(last), 0, size)
    tiles = jnp.ceil((last - first) / tile).astype(int)
    counts = jnp.where(present, tiles.prod(1), 0)
    ends = jnp.cumsum(counts)

    def claim_of(index: Array) -> tuple[Array, Array]:
        """A tile's row and column in the frame, and its person's claim on each pixel."""
        slot = (index >= ends).sum()
        row, column = jnp.divmod(index - ends[slot] + counts[slot], tiles[slot, 0])
        left, top = jnp.minimum(
            first[slot].astype(int) + jnp.stack([column, row]) * tile, size - tile
        )
        pixels = lax.dynamic_slice(frame, (top, left, 0), (rows, columns, 3))
        log_odds = person.lift(
            jax.tree.map(lambda leaf: leaf[slot], masks), pixels, jnp.stack([left, top])
        )
        # The odds in the high byte and the slot in the low one: a maximum then finds the owner.
        level = jnp.clip(log_odds * _LEVELS_PER_NAT, 0, 255).astype(int)
        claim = jnp.where(log_odds > 0, level * 256 + slot + 1, 0).astype(jnp.uint16)
        return jnp.stack([top, left]), claim

    def paint_tile(index: Array, canvas: Array) -> Array:
        corner, claim = claim_of(index)
        best = jnp.maximum(claim, lax.dynamic_slice(canvas, corner, claim.shape))
        return lax.dynamic_update_slice(canvas, best, corner)

    def paint_batch(batch: Array, canvas: Array) -> Array:
        indices = jnp.minimum(batch * TILES_AT_ONCE + jnp.arange(TILES_AT_ONCE), ends[-1] - 1)
        whole_tiles = lax.ScatterDimensionNumbers((1, 2), (), (0, 1))
        return lax.scatter_max(canvas, *jax.vmap(claim_of)(indices), whole_tiles)

    canvas = lax.platform_dependent(
        jnp.zeros(frame.shape[:2], jnp.uint16),
        cpu=partial(lax.fori_loop, 0, ends[-1], paint_tile),
        default=partial(lax.fori_loop, 0, -(-ends[-1] // TILES_AT_ONCE), paint_batch),
    )
    return (canvas % 256).astype(jnp.uint8)
