"""Light a figure and photograph it as a sprite."""

import cv2
import numpy as np

from . import raster
from .clothes import Figure
from .motion import turn

SUPERSAMPLING = 3
HEIGHT = 190  # pixels
LONGEST = 260  # pixels; keeps those who bend or lie from growing huge
SIDE_VIEW_SHARE = 0.5
HIGH_VIEW_SHARE = 1 / 4
DISTANCES = (2.2, 25.0)  # metres
SHADOW_PIXELS_PER_METRE = 55
SHADOW_BIAS = 0.03  # metres
SKY_LIGHTS = 3
GAMMA = 1.7  # below the display's 2.2, as cameras add contrast


def view_from(azimuth: float, elevation: float) -> np.ndarray:
    """The rotation to axes that point right, down and away from the viewer."""
    return (np.diag([1, -1, -1]) @ turn("x", elevation) @ turn("y", -azimuth)).astype(np.float32)


def _lamp(
    points: np.ndarray, normals: np.ndarray, faces: np.ndarray, view: np.ndarray
) -> np.ndarray:
    """How much of a distant light, which looks along `view`, falls on each point."""
    seen, turned = (a @ view.T for a in (points, normals))
    seen -= np.array([axis.min() for axis in seen.T])
    width, height = (int(axis.max() * SHADOW_PIXELS_PER_METRE) + 3 for axis in seen.T[:2])
    scale = np.float32([SHADOW_PIXELS_PER_METRE, SHADOW_PIXELS_PER_METRE, 1])
    depth, _, _ = raster.rasterise(seen * scale, faces, height, width)
    lit = raster.unshadowed((seen + SHADOW_BIAS / 2 * turned) * scale, depth, SHADOW_BIAS)
    return lit * np.maximum(0.15 - 0.85 * turned[:, 2], 0)


def _light(figure: Figure, azimuth: float, rng: np.random.Generator) -> np.ndarray:
    points, faces = figure.mesh.points, figure.mesh.faces
    normals = raster.vertex_normals(points, faces)
    # Sky lights on the camera's side leave the far limbs in the shade of the near ones.
    sky = rng.uniform(0.08, 0.3) * (1 + 0.5 * normals[:, 1])
    for offset in np.linspace(-55, 55, SKY_LIGHTS):
        view = view_from(azimuth + offset + rng.normal(0, 15), rng.uniform(10, 60))
        sky += rng.uniform(0.15, 0.4) * _lamp(points, normals, faces, view)
    sun = _lamp(points, normals, faces, view_from(azimuth + rng.normal(0, 80), rng.uniform(15, 70)))
    strength, warmth = rng.random() ** 2, rng.normal(0.02, 0.035) * np.array([1, 0, -1])
    light = np.outer(sky, (1 - 0.5 * strength) * (1 - warmth))
    light += np.outer(sun, (0.15 + 1.1 * strength) * (1 + 2 * warmth))
    return light.astype(np.float32) ** (1 / GAMMA) * rng.uniform(0.8, 1.15) * figure.mesh.tint


def _straighten(image: np.ndarray) -> np.ndarray:
    """Bytes with straight alpha; a clear pixel takes the colour of the nearest that is not."""
    clear = image[..., 3] == 0
    colours = image[~clear, :3] / image[~clear, 3:]
    _, nearest = cv2.distanceTransformWithLabels(
        clear.astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    straight = np.dstack([colours[nearest - 1], image[..., 3]])
    return np.clip(straight * 255 + 0.5, 0, 255).astype(np.uint8)


def painted(
    figure: Figure, points: np.ndarray, size: np.ndarray, azimuth: float, rng: np.random.Generator
) -> np.ndarray:
    """Premultiplied RGBA of this width and height, given the mesh's x and y in it, and depth."""
    mesh, fine = figure.mesh, points * np.float32([SUPERSAMPLING, SUPERSAMPLING, 1])
    _, nearest, shares = raster.rasterise(fine, mesh.faces, *SUPERSAMPLING * size[::-1])
    light = _light(figure, azimuth, rng)
    image = raster.paint(nearest, shares, mesh.faces, mesh.cover, mesh.uv, light, figure.textures)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def photograph(figure: Figure, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A tightly cropped RGBA sprite, and the joints in its pixels."""
    azimuth = rng.uniform(0, 360)
    if rng.random() < SIDE_VIEW_SHARE:
        azimuth = rng.choice([90, 270]) + rng.normal(0, 18)
    elevation = rng.uniform(15, 45) if rng.random() < HIGH_VIEW_SHARE else rng.uniform(-2, 15)
    distance = float(np.exp(rng.uniform(*np.log(DISTANCES))))
    view = (turn("z", rng.normal(0, 2)) @ view_from(azimuth, elevation)).astype(np.float32)

    mesh, count = figure.mesh, len(figure.joints)
    points = np.concatenate([figure.joints, mesh.points], dtype=np.float32)
    x, y, z = view @ (points - points[:count].mean(0)).T
    x, y = x / (z + distance), y / (z + distance)
    x, y = x - x[count:].min(), y - y[count:].min()
    scale = min(HEIGHT / y.max(), LONGEST / x.max())
    # The random shift keeps the outline from always starting on a pixel's edge.
    x, y = x * scale + rng.random(), y * scale + rng.random()
    size = np.array([x.max(), y.max()], int) + 1
    sprite = _straighten(painted(figure, np.stack([x, y, z], 1)[count:], size, azimuth, rng))
    left, top, width, height = cv2.boundingRect(sprite[..., 3].copy())
    joints = np.stack([x[:count] - left, y[:count] - top], axis=1)
    return sprite[top : top + height, left : left + width], joints
