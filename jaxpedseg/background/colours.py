"""The model's colours: luma and two signed chromas, whose noise is nearly uncorrelated."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxpedseg.image.colour import LUMA, mix

Colours = Float[Array, "3 rows columns"]

BLACK = 0.02
"""Added to both sides of a ratio of lumas, which is mere noise in the dark."""
CLIPPED = 0.96
"""A channel above this may have saturated the sensor."""

_TO_YCC = np.array([LUMA, [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])


def per_channel(luma: Array | float, chroma: Array | float) -> Float[Array, "3 1 1"]:
    """One value for Y and another for Cb and Cr, ready to broadcast."""
    return jnp.array([luma, chroma, chroma], jnp.float32)[:, None, None]


def to_ycc(rgb: Colours) -> Colours:
    return mix(_TO_YCC, rgb)


def to_rgb(ycc: Colours) -> Colours:
    return mix(np.linalg.inv(_TO_YCC), ycc)
