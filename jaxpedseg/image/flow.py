"""Dense optical flow: iterated Lucas-Kanade on a pyramid."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane, Scalar, barrier
from jaxpedseg.image.box import box_planes
from jaxpedseg.image.checks import expect_float, expect_shape
from jaxpedseg.image.planes import from_planes, to_planes
from jaxpedseg.image.sampling import double, halve, warp


def optical_flow(
    source: Plane,
    target: Plane,
    *,
    levels: int = 3,
    iterations: int = 2,
    radius: int = 3,
    initial: Float[Array, "height width 2"] | None = None,
    damping: Scalar = 5e-5,
) -> Float[Array, "height width 2"]:
    """The (x, y) motion of each pixel, such that source(x) ≈ target(x + flow(x)).

    Both are grey planes in [0, 1]. Motions of up to about `2 ** levels` pixels from `initial` (by
    default, rest) are found. Where the mean squared gradient in a window of `radius` is below
    `damping`, the image says little, and the flow stays with the coarser level's.
    """
    expect_shape("source", source, ("height", "width"))
    expect_shape("target", target, source.shape)
    expect_float("source", source)
    expect_float("target", target)
    if levels < 1 or min(source.shape) < 2**levels:
        raise ValueError(f"levels must be 1 to log2 of the shorter side of {source.shape}")
    if initial is None:
        initial = jnp.zeros((*source.shape, 2))
    expect_shape("initial", initial, (*source.shape, 2))

    flow = initial
    if levels > 1:
        start = halve(initial) / 2
        coarse = optical_flow(
            halve(source),
            halve(target),
            levels=levels - 1,
            iterations=iterations,
            radius=radius,
            initial=start,
            damping=damping,
        )
        flow += 2 * double(coarse - start, (source.shape[0], source.shape[1]))
    return _refine(source, target, flow, iterations, radius, damping)


def _refine(
    source: Plane, target: Plane, flow: Array, iterations: int, radius: int, damping: Scalar
) -> Array:
    """Gauss-Newton steps. The gradient is the source's, so the normal matrix is built once."""
    dx = jnp.pad(source[:, 2:] - source[:, :-2], ((0, 0), (1, 1))) / 2
    dy = jnp.pad(source[2:] - source[:-2], ((1, 1), (0, 0))) / 2
    gradient = barrier(jnp.stack([dx, dy]))
    dx, dy = gradient
    xx, xy, yy = barrier(box_planes(jnp.stack([dx * dx, dx * dy, dy * dy]), radius))
    xx, yy = xx + damping, yy + damping
    determinant = jnp.maximum(xx * yy - xy * xy, damping**2)
    inverse = barrier(jnp.stack([yy, -xy, xx]) / determinant)
    height, width = source.shape

    def improve(flow: Float[Array, "2 height width"], _: None) -> tuple[Array, None]:
        u, v = flow
        x, y = jnp.arange(width) + u, jnp.arange(height)[:, None] + v
        seen = (x >= -0.5) & (x < width - 0.5) & (y >= -0.5) & (y < height - 0.5)
        residual = jnp.where(seen, warp(target, from_planes(flow)) - source, 0)
        # Each pixel is linearised about its own flow, and the window solves for the whole motion.
        # Solving for an increment would let neighbours' errors pile up from step to step.
        bx, by = box_planes(gradient * (dx * u + dy * v - residual), radius) + damping * flow
        return inverse[:2] * bx + inverse[1:] * by, None

    return from_planes(lax.scan(improve, to_planes(flow), length=iterations)[0])
