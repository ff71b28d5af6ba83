"""Who stands in front of whom."""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from jaxpedseg.arrays import Plane
from jaxpedseg.image import sample_window, window_inside
from jaxpedseg.person import window_around


def occluders(
    slot: Int[Array, ""],
    boxes: Float[Array, "slots 4"],
    masks: Float[Array, "slots height width"],
    present: Bool[Array, " slots"],
) -> tuple[Plane, Plane]:
    """The other people in one person's window: those nearer to the camera, and those farther.

    Windows follow their boxes, so the last frame's `masks` are close to this frame's. Whoever
    stands lower in the image is nearer.
    """
    shape = (masks.shape[1], masks.shape[2])
    own = window_around(boxes[slot], shape)
    starts, ends = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    overlaps = ((starts < own.to_source(jnp.array(shape[::-1]))) & (ends > own.origin)).all(1)
    others = jnp.arange(len(boxes))
    relevant = present & overlaps & (others != slot)
    farther = (ends[:, 1] < ends[slot, 1]) | ((ends[:, 1] == ends[slot, 1]) & (others > slot))

    def layers_of(other: Array) -> Float[Array, "2 height width"]:
        theirs = window_around(boxes[other], shape)
        window = own.within(theirs)
        mask = sample_window(masks[other], window, shape) * window_inside(window, shape, shape)
        return mask * (farther[other] == jnp.array([False, True]))[:, None, None]

    def visit(layers: Array, other: Array) -> tuple[Array, None]:
        def add(layers: Array) -> Array:
            return jnp.maximum(layers, layers_of(other))

        return lax.cond(relevant[other], add, lambda same: same, layers), None

    def at_once() -> Array:
        # An empty slot's box may have no size, so the person's own stands in for it.
        everyone = jax.vmap(layers_of)(jnp.where(relevant, others, slot))
        return (everyone * relevant[:, None, None, None]).max(0)

    layers = lax.platform_dependent(
        cpu=lambda: lax.scan(visit, jnp.zeros((2, *shape)), others)[0],
        default=at_once,
    )
    return layers[0], layers[1]
