"""Masks and joints from outside. They come with the rows of a frame's `Detections`."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int, Int16, UInt8

from jaxpedseg import person
from jaxpedseg.image import Raster, sample_window
from jaxpedseg.pose import Keypoints

UNSURE = -1


class Hints(NamedTuple):
    claims: Int16[Array, "*pixels"]
    """1 + the row whose mask holds each pixel, 0 for none, or `UNSURE`. Laid out as the frame."""
    masked: Bool[Array, " rows"]
    """Which rows have a mask."""
    keypoints: Keypoints
    """With a row for each detection."""


def add_to_view(hints: Hints, row: Int[Array, ""], view: person.View) -> person.View:
    """Tell a person what is known of their row, which is -1 if they have none."""
    shape = (view.inside.shape[0], view.inside.shape[1])

    def in_window() -> Array:
        signs = jnp.where(hints.claims == row + 1, 1, -1) * (hints.claims != UNSURE)
        return sample_window(
            Raster(signs.astype(jnp.int8).ravel(), view.frame_size.astype(jnp.int32)),
            view.window,
            shape,
        )

    points, known = jax.tree.map(lambda leaf: leaf[row], hints.keypoints)
    return view._replace(
        given=lax.cond((row >= 0) & hints.masked[row], in_window, lambda: jnp.zeros(shape)),
        keypoints=Keypoints(points, known & (row >= 0)),
    )


def impose(
    hints: Hints, rows: Int[Array, " slots"], owners: UInt8[Array, " room"]
) -> UInt8[Array, " room"]:
    """Give whoever has a mask exactly its pixels. `rows` holds each slot's row, or -1."""

    def imposed() -> Array:
        claims = hints.claims.ravel()
        masked = jnp.append(False, (rows >= 0) & hints.masked[rows])
        holds = jnp.append(-1, rows)[:, None] == jnp.arange(-1, len(hints.masked))
        claimant = holds.argmax(0).astype(jnp.uint8)[jnp.maximum(claims, 0)]
        kept = jnp.where(masked[owners] & (claims != UNSURE), 0, owners)
        return jnp.where(claimant > 0, claimant, kept)

    return lax.cond(hints.masked.any(), imposed, lambda: owners)
