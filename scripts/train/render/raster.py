"""Compiled loops: normals, a depth buffer, shadows and texturing."""

import numpy as np
from numba import njit

FAR = 1e9
TEXELS_PER_METRE = 200


@njit(cache=True, fastmath=True)
def vertex_normals(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    normals = np.zeros_like(points)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            area = (points[b, i] - points[a, i]) * (points[c, j] - points[a, j])
            area -= (points[b, j] - points[a, j]) * (points[c, i] - points[a, i])
            normals[a, axis] += area
            normals[b, axis] += area
            normals[c, axis] += area
    for v in range(len(normals)):
        length = np.sqrt(normals[v, 0] ** 2 + normals[v, 1] ** 2 + normals[v, 2] ** 2) + 1e-12
        for axis in range(3):
            normals[v, axis] /= length
    return normals


@njit(cache=True, fastmath=True)
def rasterise(
    points: np.ndarray, faces: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's depth, nearest face (or -1) and shares of that face's first two corners.

    `points` are x, y and depth, with the pixels' edges at integers.
    """
    depth = np.full((height, width), FAR, np.float32)
    nearest = np.full((height, width), -1, np.int32)
    shares = np.empty((height, width, 2), np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, bx, cx = points[a, 0] - 0.5, points[b, 0] - 0.5, points[c, 0] - 0.5
        ay, by, cy = points[a, 1] - 0.5, points[b, 1] - 0.5, points[c, 1] - 0.5
        left, right = int(np.ceil(min(ax, bx, cx))), int(np.floor(max(ax, bx, cx)))
        top, bottom = int(np.ceil(min(ay, by, cy))), int(np.floor(max(ay, by, cy)))
        area = (by - cy) * (ax - cx) + (cx - bx) * (ay - cy)
        if abs(area) < 1e-9:
            continue
        for y in range(max(top, 0), min(bottom + 1, height)):
            for x in range(max(left, 0), min(right + 1, width)):
                u = ((by - cy) * (x - cx) + (cx - bx) * (y - cy)) / area
                v = ((cy - ay) * (x - cx) + (ax - cx) * (y - cy)) / area
                if u < 0 or v < 0 or u + v > 1:
                    continue
                z = u * points[a, 2] + v * points[b, 2] + (1 - u - v) * points[c, 2]
                if z < depth[y, x]:
                    depth[y, x], nearest[y, x] = z, face
                    shares[y, x, 0], shares[y, x, 1] = u, v
    return depth, nearest, shares


@njit(cache=True, fastmath=True)
def unshadowed(points: np.ndarray, depth: np.ndarray, bias: float) -> np.ndarray:
    """The share of the nine pixels around each point in which nothing lies before it."""
    lit = np.zeros(len(points), np.float32)
    for v in range(len(points)):
        column = min(max(int(points[v, 0]), 1), depth.shape[1] - 2)
        row = min(max(int(points[v, 1]), 1), depth.shape[0] - 2)
        for y in range(row - 1, row + 2):
            for x in range(column - 1, column + 2):
                lit[v] += (points[v, 2] < depth[y, x] + bias) / 9
    return lit


@njit(cache=True, fastmath=True)
def paint(
    nearest: np.ndarray,
    shares: np.ndarray,
    faces: np.ndarray,
    cover: np.ndarray,
    uv: np.ndarray,
    light: np.ndarray,
    textures: np.ndarray,
) -> np.ndarray:
    """Premultiplied RGBA. A pixel shows the last layer whose `cover` is positive there."""
    image = np.zeros((nearest.shape[0], nearest.shape[1], 4), np.float32)
    size = textures.shape[1]
    for y in range(nearest.shape[0]):
        for x in range(nearest.shape[1]):
            face = nearest[y, x]
            if face < 0:
                continue
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            u, v = shares[y, x, 0], shares[y, x, 1]
            w = 1 - u - v
            layer = cover.shape[1] - 1
            while layer and u * cover[a, layer] + v * cover[b, layer] + w * cover[c, layer] <= 0:
                layer -= 1
            column = int(np.floor(TEXELS_PER_METRE * (u * uv[a, 0] + v * uv[b, 0] + w * uv[c, 0])))
            row = int(np.floor(TEXELS_PER_METRE * (u * uv[a, 1] + v * uv[b, 1] + w * uv[c, 1])))
            for k in range(3):
                shade = u * light[a, k] + v * light[b, k] + w * light[c, k]
                image[y, x, k] = min(shade * textures[layer, row % size, column % size, k], 1.0)
            image[y, x, 3] = 1
    return image
