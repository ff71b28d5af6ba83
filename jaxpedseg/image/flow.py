"""Dense optical flow: iterated Lucas-Kanade on a pyramid."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxpedseg.arrays import Plane, Scalar
from jaxpedseg.image.box import box_planes
from jaxpedseg.image.checks import expect_float, expect_shape
from jaxpedseg.image.sampling import Window, halve, sample_window, warp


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
        enlarged = Window(jnp.full(2, -0.25), jnp.full(2, 0.5))
        flow += 2 * sample_window(coarse - start, enlarged, (source.shape[0], source.shape[1]))
    return _refine(source, target, flow, iterations, radius, damping)


def _refine(
    source: Plane, target: Plane, flow: Array, iterations: int, radius: int, damping: Scalar
) -> Array:
    """Gauss-Newton steps. The gradient is the source's, so the normal matrix is built once."""
    dx = jnp.pad(source[:, 2:] - source[:, :-2], ((0, 0), (1, 1))) / 2
    dy = jnp.pad(source[2:] - source[:-2], ((1, 1), (0, 0))) / 2
    xx, xy, yy = (box_planes(product, radius) for product in (dx * dx, dx * dy, dy * dy))
    xx, yy = xx + damping, yy + damping
    determinant = jnp.maximum(xx * yy - xy * xy, damping**2)
    height, width = source.shape

    def improve(flow: Array, _: None) -> tuple[Array, None]:
        u, v = flow[..., 0], flow[..., 1]
        x, y = jnp.arange(width) + u, jnp.arange(height)[:, None] + v
        seen = (x >= -0.5) & (x < width - 0.5) & (y >= -0.5) & (y < height - 0.5)
        residual = jnp.where(seen, warp(target, flow) - source, 0)
        # Each pixel is linearised about its own flow, and the window solves for the whole motion.
        # Solving for an increment would let neighbours' errors pile up from step to step.
        change = dx * u + dy * v - residual
        bx = box_planes(dx * change, radius) + damping * u
        by = box_planes(dy * change, radius) + damping * v
        solved = [(yy * bx - xy * by) / determinant, (xx * by - xy * bx) / determinant]
        return jnp.stack(solved, axis=-1), None

    return lax.scan(improve, flow, length=iterations)[0]
