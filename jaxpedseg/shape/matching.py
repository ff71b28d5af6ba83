"""Find the template that best fits a person in an image (Li 2013, Sec. 4)."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxpedseg.arrays import Box, Image, Plane, Scalar, box_centre
from jaxpedseg.image import EdgeParams, Window, oriented_edges, oriented_steps, sample_window
from jaxpedseg.image.checks import expect_float, expect_shape
from jaxpedseg.parameters import Share, Weight
from jaxpedseg.shape.chamfer import chamfer_distances, point_costs
from jaxpedseg.shape.search import beam_search, guided_search
from jaxpedseg.shape.templates import CANVAS, CENTRE, HEIGHT
from jaxpedseg.shape.tree import Tree


@dataclass(frozen=True)
class Config:
    """The size of the search. Pixels are the templates': a sixtieth of the person's height."""

    search: Literal["guided", "tree", "exhaustive"] = "guided"
    """How templates are chosen; "tree" is the paper's way. See `shape.search`."""
    budget: int = 27
    """How many templates are matched, unless the search is exhaustive."""
    beam: int = 1
    """Nodes that the "tree" search opens at a time."""
    slack: tuple[int, int] = (2, 5)
    """Rows and columns by which a template may leave the middle of the box."""
    scales: tuple[float, ...] = (0.94, 1.0, 1.05)
    reach: int = 4
    """How far along its normal a point looks for an edge: the paper's M."""
    edge_radius: int = 2
    taps: int = 2
    """Samples per pixel, each way. Raise it for people who are over 300 pixels tall."""

    def __post_init__(self) -> None:
        if self.search not in ("guided", "tree", "exhaustive"):
            raise ValueError(f"search must be guided, tree or exhaustive, not {self.search!r}")
        if min(self.budget, self.beam, len(self.scales)) < 1 or min(self.reach, *self.slack) < 0:
            raise ValueError(
                f"a search needs a budget, a beam, scales and no negative size: {self}"
            )


class Params(NamedTuple):
    """The weights of the distance."""

    edges: EdgeParams = EdgeParams()
    alpha: Weight = 3.0  # pixels that a point goes to reach a full edge instead of none
    turn: Weight = 0.4  # edge strength lost per right angle between the edge and the outline
    foreground: Share = 0.6  # share of the evidence that comes from the foreground, where given
    width: Weight = 1.2  # distance added per body height between the template's width and the box's
    drift: Weight = 0.008  # distance added per squared pixel of shift from the box


class Match(NamedTuple):
    """The best template, placed in the image."""

    index: Int[Array, ""]  # type: ignore[assignment]  # hides tuple.index
    distance: Float[Array, ""]
    """0 for a perfect fit, and `alpha` or more where there are no edges."""
    joints: Float[Array, "joints 2"]
    silhouette: Plane
    phase: Float[Array, ""]
    """An outline hardly tells left from right, so `phase + 0.5` is about as likely."""
    heading: Float[Array, ""]
    step_length: Float[Array, ""]


def match(
    config: Config,
    params: Params,
    tree: Tree,
    image: Image,
    box: Box,
    foreground: Plane | None = None,
    aspect: Scalar = 1.0,
) -> Match:
    """Fit a template to the person in `box` of a float RGB image.

    `foreground` is a probability for each pixel, whose edges then join the image's. `aspect` is a
    pixel's width over its height. The box should hold the whole body.
    """
    expect_shape("image", image, ("height", "width", 3))
    expect_float("image", image)
    expect_shape("box", box := jnp.asarray(box, jnp.float32), (4,))
    if foreground is not None:
        expect_shape("foreground", foreground, image.shape[:2])
    tree = jax.tree.map(jnp.asarray, tree)
    templates = tree.templates
    step = jnp.maximum(box[3], 1) / HEIGHT / jnp.array([aspect, 1])
    canvas = Window(box_centre(box) - CENTRE * step, step)
    edges = _edges(config, params, image, foreground, canvas)
    costs = point_costs(edges, reach=config.reach, alpha=params.alpha, turn=params.turn)
    scales, shifts = _placements(config)
    drift = params.drift * ((shifts**2).sum(1) + ((scales - 1) * HEIGHT / 2) ** 2)

    def fit(index: Array) -> Float[Array, " placements"]:
        outline, inward = templates.outline[index] - CENTRE, templates.inward[index]

        def at_scale(scale: Array) -> Array:
            return chamfer_distances(costs, CENTRE + scale * outline, inward, config.slack)

        # Eq. 2 never asks whether the person is covered, so alone it favours narrow templates.
        misfit = params.width * jnp.abs(jnp.ptp(outline[:, 0]) - box[2] / step[0]) / HEIGHT
        return jax.vmap(at_scale)(jnp.array(config.scales)).ravel() + drift + misfit

    if config.search == "guided":
        tried, distances = guided_search(tree, fit, budget=config.budget)
    elif config.search == "tree":
        tried, distances = beam_search(tree, fit, budget=config.budget, beam=config.beam)
    else:
        tried = jnp.arange(len(templates.masks))
        distances = jax.vmap(fit)(tried)
    best, placement = jnp.divmod(distances.argmin(), len(scales))
    index, scale, shift = (
        tried[best],
        jnp.asarray(scales)[placement],
        jnp.asarray(shifts)[placement],
    )

    placed = Window(canvas.to_source((1 - scale) * CENTRE + shift), step * scale)
    image_grid = Window(placed.from_source(jnp.zeros(2)), 1 / placed.step)
    mask = templates.masks[index]
    return Match(
        index=index,
        distance=distances[best, placement],
        joints=placed.to_source(templates.joints[index]),
        silhouette=sample_window(mask, image_grid, (image.shape[0], image.shape[1])) / 255,
        phase=templates.phase[index],
        heading=templates.heading[index],
        step_length=templates.step_length[index],
    )


def _edges(
    config: Config, params: Params, image: Image, foreground: Plane | None, canvas: Window
) -> Float[Array, "directions rows columns"]:
    """Edge strength on the canvas for each direction into the body."""
    if foreground is not None:
        image = jnp.dstack([image, foreground])
    patch = sample_window(image, canvas, CANVAS, taps=config.taps)
    # An image's edge does not say which side is the person, so it counts modulo π.
    edges = jnp.tile(
        oriented_edges(patch[..., :3], params.edges, radius=config.edge_radius), (2, 1, 1)
    )
    if foreground is None:
        return edges
    rise = oriented_steps(patch[..., 3], radius=config.edge_radius)
    return edges + params.foreground * (jnp.maximum(jnp.concatenate([rise, -rise]), 0) - edges)


def _placements(config: Config) -> tuple[np.ndarray, np.ndarray]:
    """The scale and the (x, y) shift of each place where a template is tried."""
    down, across = (np.arange(-slack, slack + 1) for slack in config.slack)
    grid = np.meshgrid(config.scales, down, across, indexing="ij")
    scale, y, x = np.reshape(grid, (3, -1)).astype(np.float32)
    return scale, np.stack([x, y], -1)
