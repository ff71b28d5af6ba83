"""Where scenery hides people: signs, posts and desks, learned from those who pass behind them."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane
from jaxpedseg.scene.tracks import figure
from jaxpedseg.scene.tracks.boxes import Bodies
from jaxpedseg.scene.tracks.glimpse import View, centres, nearest

_CELLS = 16_000


def empty(frame_shape: tuple[int, ...]) -> Plane:
    """For each cell of a coarse grid, the chance that a body there goes unnoticed: none yet."""
    cell = np.ceil(np.sqrt(frame_shape[0] * frame_shape[1] / _CELLS))
    return jnp.zeros((int(np.ceil(frame_shape[0] / cell)), int(np.ceil(frame_shape[1] / cell))))


def learn(view: View, bodies: Bodies, rate: Float[Array, " people"]) -> Plane:
    """Move the cells under each body's solid core towards whether they show no foreground."""
    x, y = centres(view.blinds, view.cell(view.blinds))
    core = figure.cover(bodies, rate, x, y, half_width=0.08, top=-0.3, bottom=0.25)
    (foreground,) = nearest(view.foreground[..., None], x, y, view.cell(view.foreground))
    return view.blinds + jnp.minimum(core, 0.5) * (1 - foreground - view.blinds)
