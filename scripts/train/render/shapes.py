"""Meshes for what is not a thickened body: shoes, bags, hats, long hair and skirts."""

import numpy as np
from scipy.spatial import ConvexHull

RINGS, AROUND = 14, 24
_angle = np.linspace(0, 2 * np.pi, AROUND, endpoint=False)
CIRCLE = np.stack([np.sin(_angle), np.zeros(AROUND), np.cos(_angle)], axis=1)
_polar = np.linspace(0, np.pi, RINGS)[:, None, None]
SPHERE = (np.sin(_polar) * CIRCLE + np.cos(_polar) * [0, 1, 0]).reshape(-1, 3)
# Every shape is the same grid of rings, from top to bottom.
_grid = np.arange(RINGS * AROUND, dtype=np.int32).reshape(RINGS, AROUND)
_next = np.roll(_grid, -1, axis=1)
_quads = np.stack([_grid[:-1], _grid[1:], _next[1:], _next[:-1]], axis=-1)
FACES = _quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
HULL_SHARPNESS = 60  # per metre; lower rounds a skirt's corners more
MOST_SPAN = 0.5  # of the distance from the axis


def blob(centre: np.ndarray, radii: np.ndarray, boxiness: float = 0) -> np.ndarray:
    """An ellipsoid, which nears a box as `boxiness` nears 1."""
    return centre + radii * np.sign(SPHERE) * np.abs(SPHERE) ** (1 - boxiness)


def wrap(points: np.ndarray) -> np.ndarray:
    """The points' convex hull."""
    centre, rays = (points.min(0) + points.max(0)) / 2, SPHERE * np.ptp(points, axis=0)
    planes = ConvexHull(points - centre).equations
    return centre + rays / (rays @ planes[:, :3].T / -planes[:, 3]).max(1, keepdims=True)


def drape(bands: list[np.ndarray], outward: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """A tube whose rings are stretched around `bands` of points, such as two striding legs."""
    rings = []
    for band, margin in zip(bands, margins, strict=True):
        reach = outward @ band.T
        furthest = reach.max(1, keepdims=True)
        pull = np.exp(HULL_SHARPNESS * (reach - furthest))
        ring = pull @ band / pull.sum(1, keepdims=True)
        rings.append(ring + outward * (furthest - (ring * outward).sum(1, keepdims=True) + margin))
    tube = np.stack(rings)
    tube[1:-1] = (tube[:-2] + 2 * tube[1:-1] + tube[2:]) / 4
    return tube.reshape(-1, 3)


def span(points: np.ndarray) -> np.ndarray:
    """The level moves, away from their upright axis, that take the points onto their hull."""
    planes = ConvexHull(points).equations
    rays = (points - (points.min(0) + points.max(0)) / 2) * [1, 0, 1]
    closing = rays @ planes[:, :3].T
    gaps = np.maximum(-(points @ planes[:, :3].T + planes[:, 3]), 0)
    steps = np.where(closing > 1e-4, gaps / np.maximum(closing, 1e-4), np.inf).min(1)
    return rays * np.minimum(steps, MOST_SPAN)[:, None]
