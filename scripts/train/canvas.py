"""Photos and cutouts laid onto a small canvas, and their labels carried along."""

from typing import NamedTuple

import cv2
import numpy as np

from jaxpedseg.joints import OTHER_SIDE
from jaxpedseg.network.model import MEAN
from scripts.train.pictures import Person, Picture
from scripts.train.pools import Pools

GREY = tuple(round(255 * channel) for channel in MEAN)
"""What lies beyond the frame."""


class Placement(NamedTuple):
    """Takes a picture's point p to `linear @ p + offset` on the canvas."""

    linear: np.ndarray
    offset: np.ndarray

    def points(self, points: np.ndarray) -> np.ndarray:
        return points @ self.linear.T + self.offset

    def box(self, box: np.ndarray) -> np.ndarray:
        """A person is nearer an ellipse than a rectangle, which matters when they tilt."""
        middle = self.points(centre(box))
        return box_about(middle, np.linalg.norm(self.linear * size(box), axis=1))

    def joints(self, joints: np.ndarray) -> np.ndarray:
        moved = np.c_[self.points(joints[:, :2]), joints[:, 2]]
        return moved[OTHER_SIDE] if np.linalg.det(self.linear) < 0 else moved


def centre(box: np.ndarray) -> np.ndarray:
    return (box[..., :2] + box[..., 2:]) / 2


def size(box: np.ndarray) -> np.ndarray:
    return box[..., 2:] - box[..., :2]


def box_about(middle: np.ndarray, extent: np.ndarray) -> np.ndarray:
    return np.concatenate([middle - extent / 2, middle + extent / 2], -1)


def clipped(box: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return np.clip(box, np.tile(bounds[:2], 2), np.tile(bounds[2:], 2))


def area(box: np.ndarray) -> np.ndarray:
    return size(box).prod(-1)


def overlap(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    shared = area(clipped(boxes, box))
    return shared / (area(boxes) + area(box) - shared + 1e-6)


def place(
    random: np.random.Generator, source: np.ndarray, target: np.ndarray, scale: np.ndarray
) -> Placement:
    """Lay the point `source` on `target`, now and then mirrored or tilted."""
    angle = random.normal(0, 0.1) * (random.random() < 0.4)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = scale[:, None] * turn * [random.choice((-1, 1)), 1]
    return Placement(linear, target - linear @ source)


def warp(
    picture: Picture,
    placement: Placement,
    shape: tuple[int, int],
    person: Person | None = None,
    endless: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The canvas's RGB, and the person's alpha in [0, 1]. An `endless` picture is reflected."""
    rows, columns = shape
    corners = np.array([[0, 0], [columns, 0], [0, rows], [columns, rows]]) - placement.offset
    seen = corners @ np.linalg.inv(placement.linear).T
    limits = np.array(picture.pixels.shape[1::-1])
    low = np.clip(seen.min(0) - 2, 0, limits - 1).astype(int)
    high = np.clip(seen.max(0) + 3, low + 1, limits).astype(int)
    region = np.s_[low[1] : high[1], low[0] : high[0]]
    pixels = picture.pixels[region].copy()
    pixels[..., 3] = 0 if person is None else picture.alpha(person, region)
    linear, offset = placement.linear, placement.points(low)
    while np.linalg.norm(linear, axis=0).max() < 0.6 and min(pixels.shape[:2]) > 3:
        even = pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels, linear = cv2.resize(even, None, None, 0.5, 0.5, cv2.INTER_AREA), 2 * linear
    # OpenCV puts the centres of pixels at whole numbers.
    matrix = np.c_[linear, offset + linear.sum(1) / 2 - 0.5]
    border = cv2.BORDER_REFLECT if endless else cv2.BORDER_CONSTANT
    canvas = cv2.warpAffine(pixels, matrix, shape[::-1], borderMode=border, borderValue=(*GREY, 0))
    return cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB), canvas[..., 3].astype(np.float32) / 255


def scenery(random: np.random.Generator, pools: Pools, shape: tuple[int, int]) -> np.ndarray:
    """Some part of a picture without people."""
    picture = pools.empty.draw(random)
    limits = np.array(picture.pixels.shape[1::-1])
    scale = (shape[::-1] / limits).max() * np.exp(random.uniform(0, 1.4))
    middle = limits / 2 + random.uniform(-0.5, 0.5, 2) * (limits - shape[::-1] / scale)
    placement = place(random, middle, np.array(shape[::-1]) / 2, np.full(2, scale))
    return warp(picture, placement, shape, endless=True)[0]


def paste(
    random: np.random.Generator, canvas: np.ndarray, rgb: np.ndarray, alpha: np.ndarray
) -> None:
    """In a light of its own, and at times hard to tell from what is behind it."""
    gain = np.exp(random.normal(-0.1, 0.25))
    haze = random.uniform(0, 0.45) * (random.random() < 0.3)
    lit = cv2.addWeighted(rgb, gain * (1 - haze), rgb, 0, haze * canvas[::8, ::8].mean())
    canvas[:] = cv2.blendLinear(lit, canvas, alpha, 1 - alpha)


def cast_shadow(
    random: np.random.Generator, canvas: np.ndarray, rgb: np.ndarray, alpha: np.ndarray, foot: float
) -> None:
    """A shadow on the ground from the row `foot`, or a reflection in a wet floor."""
    wet = random.random() < 0.25
    lean, length = (0, 1) if wet else (random.normal(0, 0.8), random.uniform(-0.35, 0.35))
    matrix = np.array([[1, -lean, lean * foot], [0, -length, (0.98 + length) * foot]])
    shade = cv2.blur(cv2.warpAffine(alpha, matrix, alpha.shape[::-1]), (3, 3))
    shade *= random.uniform(0.2, 0.7)
    colour = cv2.warpAffine(rgb, matrix, alpha.shape[::-1]) if wet else np.zeros_like(rgb)
    canvas[:] = cv2.blendLinear(colour, canvas, shade, 1 - shade)


def paste_person(
    random: np.random.Generator,
    pools: Pools,
    canvas: np.ndarray,
    foot: np.ndarray,
    scale: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Stand someone at `foot`, `scale` pixels to a body height. Returns their box and alpha."""
    picture, person = pools.cutouts.draw(random)
    stand = np.array([centre(person.box)[0], person.box[3]])
    placement = place(random, stand, foot, scale / size(person.box).max())
    rgb, alpha = warp(picture, placement, canvas.shape[:2], person)
    if random.random() < 0.25:
        cast_shadow(random, canvas, rgb, alpha, foot[1])
    paste(random, canvas, rgb, alpha)
    return placement.box(person.box), alpha


def paste_thing(
    random: np.random.Generator, pools: Pools, canvas: np.ndarray, box: np.ndarray
) -> np.ndarray:
    """A pole, a board or a lump in `box`, so that a pasted edge alone does not make a person."""
    stencil = np.zeros(canvas.shape[:2], np.uint8)
    if random.random() < 0.5:
        corners = box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2) + random.normal(0, 1, (4, 2))
    else:
        angles = np.sort(random.uniform(0, 2 * np.pi, 12))
        rays = np.c_[np.cos(angles), np.sin(angles)] * random.uniform(0.3, 0.6, (12, 1))
        corners = centre(box) + rays * size(box)
    cv2.fillPoly(stencil, [corners.round().astype(np.int32)], 255, cv2.LINE_AA)
    alpha = stencil.astype(np.float32) / 255
    rgb = scenery(random, pools, canvas.shape[:2])
    if random.random() < 0.4:
        rgb = cv2.blur(rgb, (31, 31))
    paste(random, canvas, rgb, alpha)
    return alpha
