"""Array types shared by the whole package, and the conventions that they stand for.

Images are RGB, height by width by channel. Points are (x, y) in pixels, with the centre of the
top left pixel at (0, 0). A box is (left, top, width, height), where `left` and `top` index its
first column and row, so that its centre is at `left + (width - 1) / 2`.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, UInt8

type Scalar = float | Float[Array, ""]
type Frame = UInt8[Array, "height width 3"]
type Image = Float[Array, "height width channels"]
type Plane = Float[Array, "height width"]
type Point = Float[Array, "2"]
type Box = Float[Array, "4"]
type Boxes = Float[Array, "*boxes 4"]

barrier = lax.optimization_barrier
"""Compute a value once. Without this, XLA repeats its arithmetic inside every loop that uses it."""


def box_centre(box: Boxes) -> Float[Array, "*boxes 2"]:
    return box[..., :2] + (box[..., 2:] - 1) / 2


def share_within(boxes: Boxes, others: Boxes) -> Float[Array, "*boxes"]:
    """The share of each box's area that lies in the other box."""
    start = jnp.maximum(boxes[..., :2], others[..., :2])
    stop = jnp.minimum(boxes[..., :2] + boxes[..., 2:], others[..., :2] + others[..., 2:])
    shares = jnp.maximum(stop - start, 0.0) / jnp.maximum(boxes[..., 2:], 1e-3)
    return shares[..., 0] * shares[..., 1]


def box_overlap(boxes: Boxes, others: Boxes) -> Float[Array, "*boxes"]:
    """Intersection over union."""
    area, other_area = boxes[..., 2] * boxes[..., 3], others[..., 2] * others[..., 3]
    shared = share_within(boxes, others) * area
    return shared / (area + other_area - shared + 1e-6)
