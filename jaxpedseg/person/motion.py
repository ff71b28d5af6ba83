"""How the person, and the scenery behind them, have moved between two windows."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array

from jaxpedseg.arrays import Image, Plane, Point, barrier
from jaxpedseg.image import (
    Window,
    box_filter,
    box_planes,
    double,
    from_planes,
    halve,
    optical_flow,
    to_planes,
    warp,
)
from jaxpedseg.image.symmetric import UPPER, solve_symmetric
from jaxpedseg.person.view import View

CLEARANCE, CROWDED = 3, 0.25  # pixels about a point, and the share of person there that spoils it
GROUND_ROW = 7 / 8  # of the window's height
OUTLIER = 0.5  # pixels off the fitted plane, at which a flow has half its weight
LOCAL_RADIUS, LOCAL_PRIOR = 8, 0.05  # of the corrections to it, and the weight of making none
SCENERY_FIRST = 0.8  # factor on the misfit of its flow, since a plain wall fits any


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
    x, y = view.axes()
    now = jnp.stack(jnp.broadcast_arrays(x, y))
    origin, step, moved = (point[:, None, None] for point in (*last_window, shift))
    grid = jnp.indices(shape, jnp.float32)[::-1]
    by_camera = barrier((now - moved - origin) / step - grid)
    coarse_camera, person = halve(jnp.moveaxis(by_camera, 0, -1)) / 2, halve(last_mask)
    coarse = optical_flow(
        halve(view.lab[..., 0] / 100),
        halve(last_lab[..., 0] / 100),
        levels=3,
        radius=2,
        initial=coarse_camera * (1 - person[..., None]),
    )

    def with_parallax() -> Array:
        in_sight = halve(view.inside * (1 - view.nearer))
        clear = jnp.clip(1 - box_filter(person, CLEARANCE) / CROWDED, 0, 1) * in_sight
        parallax = double(2 * _fill(coarse - coarse_camera, clear), shape)
        return by_camera + (1 - view.trust) * to_planes(parallax)

    flow = double(2 * coarse, shape)
    scenery_flow = lax.cond(view.trust < 1, with_parallax, lambda: by_camera)

    def come(flow: Array) -> Image:
        return jnp.moveaxis(now - origin - (grid + flow) * step, 0, -1)

    return Motion(
        flow=flow,
        scenery_flow=from_planes(scenery_flow),
        in_source=come(to_planes(flow)),
        ground_shift=come(scenery_flow)[int(shape[0] * GROUND_ROW), shape[1] // 2],
    )


def sharpened(motion: Motion, view: View, last_window: Window, last_lab: Image) -> Motion:
    """With edges, as Li's variational flow has them. It costs several times as much as `measure`.

    Each pixel takes whichever flow fits best about it: the scenery's, the coarse one, one at full
    resolution, or the window's own.
    """
    fine = optical_flow(view.lab[..., 0] / 100, last_lab[..., 0] / 100, levels=4)
    flows = jnp.stack([motion.scenery_flow, motion.flow, fine, jnp.zeros_like(fine)])
    misfits = jax.vmap(lambda flow: jnp.sqrt(((warp(last_lab, flow) - view.lab) ** 2).sum(-1) + 1))
    best = box_planes(misfits(flows), 2).at[0].multiply(SCENERY_FIRST).argmin(0)
    flow = jnp.take_along_axis(flows, best[None, ..., None], 0)[0]
    return motion._replace(
        flow=flow, in_source=motion.in_source - (flow - motion.flow) * last_window.step
    )


def _fill(flow: Image, clear: Plane) -> Image:
    """Continue the flow from where it is clear: a robust plane, then local corrections to it."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in clear.shape), indexing="ij")
    basis = np.stack([np.ones_like(x), x, y], dtype=np.float32)
    products = np.stack([basis[i] * basis[j] for i, j in UPPER])
    flow = to_planes(flow)
    terms = barrier(jnp.concatenate([products, *(basis[:, None] * flow)]))

    def refit(fitted: tuple[Plane, Array], _: None) -> tuple[tuple[Plane, Array], None]:
        sums = jnp.tensordot(terms, fitted[0], 2, precision="highest")
        solved = solve_symmetric(list(sums[:6]), list(sums[6:].reshape(3, 2)), jnp.ones(()))
        level, across, down = barrier(jnp.stack(solved))[..., None, None]
        plane = level + across * basis[1] + down * basis[2]
        u, v = flow - plane
        return (clear / (1 + (u**2 + v**2) / OUTLIER**2), plane), None

    weights, plane = lax.scan(refit, (clear, flow), length=3)[0]
    local = box_planes(jnp.concatenate([weights * (flow - plane), weights[None]]), LOCAL_RADIUS)
    return from_planes(plane + local[:2] / (local[2] + LOCAL_PRIOR))
