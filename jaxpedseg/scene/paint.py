"""From soft masks in windows to one hard image of who owns each source pixel."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, UInt8

from jaxpedseg import person
from jaxpedseg.image import Raster

TILE = 48  # pixels; people are painted tile by tile, so that the cost follows their area
TILES_AT_ONCE = 64  # on an accelerator, where a turn of a loop costs more than that many tiles
MOST_SLOTS = 255
_LEVELS_PER_NAT = 16
_WHOLE_ROWS = lax.ScatterDimensionNumbers((1,), (), (0,))


def paint(
    frame: Raster, masks: person.Mask, present: Bool[Array, " slots"]
) -> UInt8[Array, " room"]:
    """For each of the frame's pixels, 0 on the background, or 1 + the slot with the best odds.

    `masks` has a row for each slot. This is the hard decision, so no gradient passes.
    """
    masks, (width, height) = lax.stop_gradient(masks), frame.size
    first, last = (
        jnp.clip(jnp.ceil(c), 0, frame.size) for c in jax.vmap(person.Mask.bounds)(masks)
    )
    tiles = jnp.ceil((last - first) / TILE).astype(int)
    counts = jnp.where(present, tiles.prod(1), 0)
    ends = jnp.cumsum(counts)

    def claim_of(index: Array) -> tuple[Array, Array]:
        """Where each of a tile's rows starts in the frame, and its person's claim on each pixel."""
        slot = (index >= ends).sum()
        row, column = jnp.divmod(index - ends[slot] + counts[slot], tiles[slot, 0])
        corner = first[slot].astype(int) + jnp.stack([column, row]) * TILE
        x, y = corner[0] + jnp.arange(TILE), corner[1] + jnp.arange(TILE)[:, None]
        pixels = jnp.moveaxis(frame.nearest(x, y), 0, -1)
        log_odds = person.lift(jax.tree.map(lambda leaf: leaf[slot], masks), pixels, corner)
        # The odds in the high byte and the slot in the low one: a maximum then finds the owner.
        level = jnp.clip(log_odds * _LEVELS_PER_NAT, 0, 255).astype(int)
        claim = jnp.where((log_odds > 0) & (x < width) & (y < height), level * 256 + slot + 1, 0)
        return jnp.minimum(y, height - 1) * width + corner[0], claim.astype(jnp.uint16)

    def painted(batch: int, canvas: Array) -> Array:
        def paint_batch(turn: Array, canvas: Array) -> Array:
            indices = jnp.minimum(turn * batch + jnp.arange(batch), ends[-1] - 1)
            starts, claims = jax.vmap(claim_of)(indices)
            return lax.scatter_max(
                canvas, starts.reshape(-1, 1), claims.reshape(-1, TILE), _WHOLE_ROWS
            )

        return lax.fori_loop(0, -(-ends[-1] // batch), paint_batch, canvas)

    canvas = lax.platform_dependent(
        jnp.zeros(len(frame.pixels) + TILE, jnp.uint16),
        cpu=partial(painted, 1),
        default=partial(painted, TILES_AT_ONCE),
    )
    return canvas[:-TILE].astype(jnp.uint8)
