"""What the pixels in and around a fitted figure look like."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane, Scalar
from jaxpedseg.scene.tracks import figure
from jaxpedseg.scene.tracks.glimpse import Glimpse

# In heights: top and bottom from the crown, then the nearest and farthest from the body's axis.
_ZONES = np.array(
    [
        [0.02, 0.15, -1.0, 0.05],  # head
        [0.18, 0.55, -1.0, 0.08],  # trunk
        [0.6, 0.95, -1.0, 0.12],  # legs
        [0.15, 0.65, 0.2, 0.36],  # flanks
        [0.0, 0.12, 0.11, 0.24],  # shoulders
        [-0.14, -0.04, -1.0, 0.15],  # above
        [1.04, 1.14, -1.0, 0.15],  # below
        [0.0, 1.0, -1.0, 0.25],  # around
    ],
    np.float32,
)


class Traits(NamedTuple):
    """Shares from 0 to 1. Also holds the weight of each as evidence of a person."""

    head: Scalar
    """Of the head, that is foreground."""
    trunk: Scalar
    legs: Scalar
    flanks: Scalar
    """Of the strips beside the body, that is foreground and nobody else's."""
    shoulders: Scalar
    """The same beside the head, where a vehicle is solid."""
    above: Scalar
    """The same over the head, where a limb has the rest of its body."""
    below: Scalar
    upright: Scalar
    """Of the foreground's edges, that run up and down. Those of vehicles lie flat."""
    outline: Scalar
    """Of the contrast along the foreground's rim, that is the frame's and not the background's."""


def measure(glimpse: Glimpse, body: Float[Array, "3"], clear: Plane, unclaimed: Plane) -> Traits:
    """`clear` is where nobody hides the body, and `unclaimed` where nobody else is at all."""
    across, down = (glimpse.x - body[0]) / body[2], (glimpse.y - body[1]) / body[2] + 0.5
    top, bottom, inner, outer = _ZONES.T[..., None]
    rows, columns = figure.between(down, top, bottom), figure.between(jnp.abs(across), inner, outer)

    def change(plane: Plane, axis: int) -> Plane:
        return jnp.abs(jnp.roll(plane, 1, axis) - jnp.roll(plane, -1, axis))

    foreground, sideways = glimpse.foreground, change(glimpse.grey, 1)
    rim, own = change(foreground, 1) * unclaimed, foreground * clear
    planes = [own, clear, foreground * unclaimed, jnp.ones_like(own)]
    planes += [own * sideways, own * change(glimpse.grey, 0)]
    planes += [rim * sideways, rim * change(glimpse.scenery, 1)]
    sums = ((rows @ (jnp.stack(planes) * glimpse.inside)) * columns).sum(-1)
    filled, clutter = (sums[0, :3] + 0.7) / (sums[1, :3] + 1), sums[2, 3:7] / (sums[3, 3:7] + 1)
    upright, flat, now, before = sums[4:, -1] + 1
    # Differences grow about as the root of the distance, which is not the same along both axes.
    flat *= jnp.sqrt(glimpse.step[0] / glimpse.step[1])
    return Traits._make([*filled, *clutter, upright / (upright + flat), now / (now + before)])


def width(glimpse: Glimpse, body: Float[Array, "3"], own: Plane, sliver: Scalar) -> Array:
    """The width in heights of the columns that hold at least `sliver` heights of the person."""
    across, down = (glimpse.x - body[0]) / body[2], (glimpse.y - body[1]) / body[2] + 0.5
    step = glimpse.step / body[2]
    # Shadows start at the soles.
    occupied = jnp.minimum((figure.between(down, 0.0, 0.92) @ own) * step[1] / sliver, 1.0)
    left, right = occupied @ (across < 0), occupied @ (across >= 0)
    # Limbs swing both ways, and what juts out on one side only is mostly someone else.
    return step[0] * jnp.minimum(left + right, 2.4 * jnp.minimum(left, right))
