"""The tree of templates, by recursive normalised cuts (Li 2013, Eq. 3). Built once, in NumPy."""

from collections import deque
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from numpy.typing import ArrayLike

from jaxpedseg.shape.chamfer import TURNS
from jaxpedseg.shape.templates import CANVAS, CENTRE, DIRECTIONS, Templates, make_templates

_TURN_COST = 3.0  # pixels per right angle: the paper's α
_WIDTH_COST = 0.25  # per pixel of difference in width, which `match` charges for too
_LLOYD_STEPS = 8


class Tree(NamedTuple):
    """Templates, and nodes that each stand for a set of them. Node 0 stands for all."""

    templates: Templates
    prototype: Int[np.ndarray, " nodes"]
    """The template that is most like the rest of the node's."""
    children: Int[np.ndarray, "nodes branches"]
    """Nodes; 0 where there is none."""
    likeness: Float[np.ndarray, "templates templates"]
    """A positive semi-definite kernel: about 1 for equal outlines, and less as they differ."""


def build_tree(
    masks: ArrayLike,
    joints: ArrayLike,
    *,
    phase: ArrayLike = 0.0,
    heading: ArrayLike = 0.0,
    step_length: ArrayLike = 0.0,
    branches: int = 3,
) -> Tree:
    """Make a tree for `match` from your own people.

    `masks` holds a 2-D array for each, of any size: integers that are 0 outside the person, or
    floats from 0 to 1. `joints` is (people, 14, 2): x and y in that mask's pixels, in the order of
    `pose.JOINTS`; heels and toes may follow, and are left out. `phase`, `heading` and `step_length`
    have a value for each person or one for all, and come back with a match. Each node is cut into
    `branches` parts.
    """
    if branches < 2:
        raise ValueError(f"branches must be 2 or more, not {branches}")
    templates = make_templates(masks, joints, phase=phase, heading=heading, step_length=step_length)
    distances = outline_distances(templates)
    prototype: list[int] = []
    children = []
    waiting = deque([np.arange(len(distances))])
    while waiting:
        members = waiting.popleft()
        among = distances[np.ix_(members, members)]
        parts = normalised_cut(among, branches) if len(members) > 1 or not prototype else []
        prototype.append(members[among.sum(1).argmin()])
        first = len(prototype) + len(waiting)
        children.append([*range(first, first + len(parts)), *[0] * (branches - len(parts))])
        waiting.extend(members[part] for part in parts)
    nodes = np.array(prototype, np.int32), np.array(children, np.int32)
    return Tree(templates, *nodes, _likeness(distances))


def outline_distances(templates: Templates) -> np.ndarray:
    """w(i, j) = d(i, j) + d(j, i): oriented chamfer distances between centred outlines."""
    across = np.array([1, 0], np.float32)
    outlines = templates.outline - across * templates.outline.mean(1, keepdims=True)
    outlines[..., 0] += CENTRE[0]
    x, y = np.moveaxis(np.rint(outlines).astype(int), -1, 0)
    # Outlines share most of their pixels, so each pixel finds its nearest point only once.
    used, pixel_of = np.unique(y * 2 * CANVAS[1] + x % (2 * CANVAS[1]), return_inverse=True)
    pixels = np.empty((len(used), 2), np.float32)
    pixels[pixel_of] = np.stack([x, y], -1)
    turning = (_TURN_COST * 4 / DIRECTIONS * TURNS).astype(np.float32)
    entry = pixel_of * DIRECTIONS + templates.inward
    directed = []
    for outline, inward in zip(outlines, templates.inward, strict=True):
        nearest = ((outline**2).sum(1) / 2 - pixels @ outline.T).argmin(1)
        costs = np.hypot(*(pixels - outline[nearest]).T)[:, None] + turning[inward[nearest]]
        directed.append(costs.take(entry).mean(1))
    distances = np.add(directed, np.transpose(directed))
    np.fill_diagonal(distances, 0)
    widths = np.ptp(outlines[..., 0], axis=1)
    return distances + _WIDTH_COST * np.abs(widths - widths[:, None])


def normalised_cut(distances: np.ndarray, parts: int) -> list[np.ndarray]:
    """Split items into sets with little affinity between them (Shi and Malik 2000).

    Affinity is a Gaussian of distance. The leading solutions of W x = λ D x place each item on a
    sphere, where k-means separates the sets.

    >>> places = np.array([0.0, 0.1, 0.2, 5.0, 5.1])
    >>> sorted(part.tolist() for part in normalised_cut(abs(places - places[:, None]), 2))
    [[0, 1, 2], [3, 4]]
    """
    count = len(distances)
    if count <= parts:
        return list(np.arange(count)[:, None])
    affinity = np.exp(-((distances / (np.median(distances) + 1e-6)) ** 2))
    root_degree = np.sqrt(affinity.sum(1, dtype=float))
    places = np.linalg.eigh(affinity / root_degree / root_degree[:, None])[1][:, -parts:]
    places /= np.linalg.norm(places, axis=1, keepdims=True) + 1e-12

    centres = places[[distances.sum(1).argmax()]]
    while len(centres) < parts:
        centres = np.vstack([centres, places[(places @ centres.T).max(1).argmin()]])
    for _ in range(_LLOYD_STEPS):
        members = (places @ centres.T).argmax(1) == np.arange(parts)[:, None]
        centres = members @ places
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-12
    sets = [np.flatnonzero(row) for row in members if row.any()]
    return sets if len(sets) > 1 else np.array_split(np.arange(count), parts)


def _likeness(distances: np.ndarray) -> np.ndarray:
    # Chamfer distance is not a metric, so its exponential can have negative eigenvalues.
    values, vectors = np.linalg.eigh(np.exp(-distances / (np.median(distances) + 1e-6)))
    return ((vectors * values.clip(0)) @ vectors.T).astype(np.float32)
