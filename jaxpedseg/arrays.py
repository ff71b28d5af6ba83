"""Array types shared by the whole package, and the conventions that they stand for.

Images are RGB, height by width by channel. Points are (x, y) in pixels, with the centre of the
top left pixel at (0, 0). A box is (left, top, width, height), where `left` and `top` index its
first column and row, so that its centre is at `left + (width - 1) / 2`.
"""

from typing import TypeAlias

from jaxtyping import Array, Float, UInt8

Scalar: TypeAlias = float | Float[Array, ""]
Frame: TypeAlias = UInt8[Array, "height width 3"]
Image: TypeAlias = Float[Array, "height width channels"]
Plane: TypeAlias = Float[Array, "height width"]
Point: TypeAlias = Float[Array, "2"]
Box: TypeAlias = Float[Array, "4"]


def box_centre(box: Float[Array, "*boxes 4"]) -> Float[Array, "*boxes 2"]:
    return box[..., :2] + (box[..., 2:] - 1) / 2
