"""How the person, and the scenery behind them, have moved between two windows."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array

from jaxpedseg.arrays import Image, Plane, Point
from jaxpedseg.image import Window, box_filter, halve, optical_flow, sample_window
from jaxpedseg.image.box import box_planes
from jaxpedseg.image.symmetric import UPPER, solve_symmetric
from jaxpedseg.person.view import View


class Motion(NamedTuple):
    """Flows lead from a pixel of this window to its place in the last one, in window pixels."""

    flow: Image
    scenery_flow: Image
    """What the flow would be with nobody there."""
    in_source: Image
    """How far each pixel has come, in source pixels."""
    ground_shift: Point
    """How far the scenery about the feet has come, in source pixels."""


def measure(
    view: View, last_window: Window, last_lab: Image, last_mask: Plane, shift: Point
) -> Motion:
    """Windows follow the person: the flow starts at rest on them, and at `shift` elsewhere."""
    shape = (view.inside.shape[0], view.inside.shape[1])
    pixels = view.pixels()
    grid = view.window.from_source(pixels)
    by_camera = last_window.from_source(pixels - shift) - grid
    person = halve(last_mask)
    start = halve(by_camera) / 2 * (1 - person[..., None])
    coarse = optical_flow(
        halve(view.lab[..., 0]) / 100,
        halve(last_lab[..., 0]) / 100,
        levels=3,
        radius=2,
        initial=start,
    )
    clear = jnp.clip(1 - 4 * box_filter(person, 3), 0, 1) * halve(view.inside * (1 - view.nearer))
    both = jnp.concatenate([coarse, _fill(coarse - halve(by_camera) / 2, clear)], -1)
    enlarged = Window(jnp.full(2, -0.25), jnp.full(2, 0.5))
    flow, parallax = jnp.split(2 * sample_window(both, enlarged, shape), 2, -1)
    scenery_flow = by_camera + (1 - view.trust) * parallax
    feet = (shape[0] * 7 // 8, shape[1] // 2)
    return lax.optimization_barrier(
        Motion(
            flow=flow,
            scenery_flow=scenery_flow,
            in_source=pixels - last_window.to_source(grid + flow),
            ground_shift=pixels[feet] - last_window.to_source(grid[feet] + scenery_flow[feet]),
        )
    )


def _fill(flow: Image, clear: Plane) -> Image:
    """Continue the flow from where it is clear: a robust plane, then local corrections to it."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in clear.shape), indexing="ij")
    basis = np.stack([np.ones_like(x), x, y], dtype=np.float32)
    products = np.stack([basis[i] * basis[j] for i, j in UPPER])
    flow = jnp.moveaxis(flow, -1, 0)

    def refit(weights: Plane, _: None) -> tuple[Plane, Array]:
        normal = (products * weights).sum((1, 2))
        moments = (basis[:, None] * (flow * weights)).sum((2, 3))
        terms = lax.optimization_barrier(solve_symmetric(list(normal), list(moments), jnp.ones(())))
        level, across, down = (term[:, None, None] for term in terms)
        plane = level + across * basis[1] + down * basis[2]
        return clear / (1 + 4 * ((flow - plane) ** 2).sum(0)), plane

    weights, planes = lax.scan(refit, clear, length=3)
    corrections = box_planes(weights * (flow - planes[-1]), 8) / (box_planes(weights, 8) + 0.05)
    return jnp.moveaxis(planes[-1] + corrections, 0, -1)
