"""Images whose size is a value and not a shape, so that one compiled program serves every size."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Int, Num

from jaxpedseg.image.planes import to_planes

IN_BOUNDS: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
"""Spares a gather or a scatter its checks."""


class Raster(NamedTuple):
    """The functions that sample an image take one of these too."""

    pixels: Num[Array, "room *channels"]
    """Row after row, and then any padding."""
    size: Int[Array, "2"]
    """Width and height."""

    @property
    def shape(self) -> tuple[Any, ...]:
        return self.size[1], self.size[0], *self.pixels.shape[1:]

    @property
    def ndim(self) -> int:
        return self.pixels.ndim + 1

    def nearest(self, x: Array, y: Array) -> Array:
        """The pixel nearest to each point, with any channels first. The edge continues outwards."""
        width, height = self.size
        column = jnp.clip(x + 0.5, 0, width - 1).astype(jnp.int32)
        row = jnp.clip(y + 0.5, 0, height - 1).astype(jnp.int32)
        found = self.pixels.at[row * width + column].get(**IN_BOUNDS)
        return to_planes(found) if self.ndim == 3 else found


def as_raster(image: Num[Array, "height width *channels"] | Raster) -> Raster:
    if isinstance(image, Raster):
        return image
    height, width, *channels = image.shape
    return Raster(jnp.reshape(image, (-1, *channels)), jnp.array([width, height], jnp.int32))
