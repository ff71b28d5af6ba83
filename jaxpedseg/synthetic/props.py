"""Things that stand in the street: lamp posts, cars and trees."""

import cv2
import numpy as np

from jaxpedseg.synthetic.scene import Colour
from jaxpedseg.synthetic.sprites import Pen, Sprite

GLASS = np.array([74, 96, 112])
_IRON = np.array([58, 70, 72])


def lamp_post(width: float, scale: float) -> Sprite:
    """A post `width` metres thick, at `scale` pixels per metre."""
    half = width / 2
    pen = Pen(-half - 0.2, half + 0.2, 0, 4.1, scale)
    for left, right, light in ((-1, 1, 0.8), (-1, 0.4, 1.0), (-0.7, -0.2, 1.3)):
        pen.block(left * half, right * half, 0, 3.4, _IRON * light)
        pen.block(left * (half + 0.03), right * (half + 0.03), 0, 0.45, _IRON * light * 0.9)
    pen.polygon([(-0.09, 3.4), (0.09, 3.4), (0.16, 3.8), (-0.16, 3.8)], (246, 236, 196))
    pen.polygon([(-0.2, 3.8), (0.2, 3.8), (0, 4.0)], _IRON)
    return pen.finish()


def car(colour: Colour, scale: float, *, facing: int) -> Sprite:
    """A hatchback whose nose points right (`facing` 1) or left (-1)."""
    pen, paint = Pen(-2.1, 2.1, -0.1, 1.5, scale), np.array(colour)
    sill = [(-2, 0.22), (2, 0.22), (2.05, 0.45), (-2.05, 0.45)]
    belt = [(-2.05, 0.45), (2.05, 0.45), (1.95, 0.76), (1.05, 0.94), (-2, 0.94)]
    for outline, ink in (
        ([(-2, -0.06), (2.1, -0.06), (1.9, 0.25), (-1.9, 0.25)], (48, 48, 52)),
        ([(-2, 0.9), (1.1, 0.9), (0.35, 1.42), (-0.5, 1.47), (-1.55, 1.4)], paint * 1.15),
        (belt, paint),
        (sill, paint * 0.72),
        ([(-0.3, 0.96), (0.88, 0.96), (0.3, 1.35), (-0.3, 1.38)], GLASS * 1.5),
        ([(-1.68, 0.98), (-0.4, 0.96), (-0.4, 1.38), (-1.42, 1.33)], GLASS * 1.3),
        ([(1.7, 0.64), (2.0, 0.6), (1.95, 0.75), (1.65, 0.79)], (250, 244, 214)),
        ([(-2.04, 0.7), (-1.85, 0.72), (-1.85, 0.88), (-2.01, 0.88)], (200, 40, 36)),
    ):
        pen.polygon(np.array(outline) * [facing, 1], ink)
    for x in (-1.28, 1.28):
        for radius, grey in ((0.33, 26), (0.2, 176), (0.06, 80)):
            pen.disc(x, 0.31, radius, (grey,) * 3)
    return pen.finish()


def tree(scale: float, random: np.random.Generator) -> Sprite:
    """A street tree, lit from the upper left."""
    pen = Pen(-1.5, 1.5, 0, 4.6, scale)
    pen.polygon([(-0.11, 0), (0.11, 0), (0.06, 2.8), (-0.06, 2.8)], (88, 68, 52))
    for radius, count in ((0.26, 70), (0.13, 260), (0.07, 420)):
        reach, turn = np.sqrt(random.random(count)), random.uniform(0, 2 * np.pi, count)
        for x, y in zip(reach * np.cos(turn), reach * np.sin(turn), strict=True):
            light = 1.12 - radius * 1.6 + 0.2 * (y - x) + random.normal(0, 0.09)
            pen.disc(
                x * (1.2 - radius),
                3.1 + y * (1.1 - radius),
                radius,
                light * np.array([92, 136, 66]),
            )
    return pen.finish()


def swayed(sprite: Sprite, reach: float, seconds: float) -> Sprite:
    """A tree in the wind: its crown moves by up to `reach` pixels, and its foot stays."""
    y, x = np.indices(sprite.pixels.shape[:2], np.float32)
    up, across = 1 - y / len(sprite.pixels), x / len(sprite.pixels)
    bend = reach * np.clip(3 * up - 0.9, 0, 1)
    gust = 0.65 * np.sin(4.4 * seconds + 3 * up) + 0.35 * np.sin(10.1 * seconds + 25 * up)
    flutter = 0.35 * np.sin(7.3 * seconds + 30 * across)
    source = np.stack([x + bend * gust, y + bend * flutter], -1).astype(np.float32)
    pixels = cv2.remap(sprite.pixels, source[..., 0], source[..., 1], cv2.INTER_LINEAR)
    return sprite._replace(pixels=pixels)
