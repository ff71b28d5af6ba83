"""The empty street: shop fronts, a road and a paved square, in perspective."""

import cv2
import numpy as np

from jaxpedseg.synthetic.props import GLASS
from jaxpedseg.synthetic.scene import CAMERA_HEIGHT, FOCAL_LENGTH, HORIZON, pixels_per_metre
from jaxpedseg.synthetic.sprites import Pen, Sprite, paste

# Shares of the frame's height.
WALL, FAR_KERB, NEAR_KERB = 0.55, 0.6, 0.7

_PLASTER = ((226, 204, 168), (186, 126, 104), (206, 212, 204), (216, 176, 138), (168, 182, 190))
_PAINT = ((54, 96, 88), (140, 62, 58), (58, 80, 118), (176, 132, 62))
_STONE = np.array([232, 226, 212])
_SHOP_WIDTH = 4.0  # metres


def street(size: tuple[int, int], margins: tuple[int, int], random: np.random.Generator) -> Sprite:
    """The backdrop of a frame of `size`, with `margins` more pixels at the sides and the ends."""
    (width, height), (side, end) = size, margins
    columns, rows = np.arange(-side, width + side), np.arange(-end, height + end)
    picture = _ground((columns + 0.5 - width / 2) / height, (rows + 0.5) / height, height, random)
    scale, foot = pixels_per_metre(WALL, height), WALL * height + end
    shops = _shops(len(columns) / scale, foot / scale, scale, random)
    paste(picture, shops.moved(0, round(foot)))
    for grain, strength in ((height / 7, 0.022), (height / 60, 0.014), (1.3, 0.018)):
        coarse = random.standard_normal([int(n / grain) + 2 for n in picture.shape[:2]], np.float32)
        stains = cv2.resize(coarse, (len(columns), len(rows)), interpolation=cv2.INTER_CUBIC)
        picture *= 1 + strength * stains[..., None]
    return Sprite(np.dstack([picture, np.ones_like(picture[..., 0])]), -side, -end)


def _ground(x: np.ndarray, y: np.ndarray, height: int, random: np.random.Generator) -> np.ndarray:
    """Paving and asphalt. `x` is from the frame's middle and `y` from its top, in frame heights."""
    y = np.maximum(y, WALL)[:, None]
    metre = pixels_per_metre(y, height)
    across, away = x * height / metre, FOCAL_LENGTH * height / metre

    def line(offset: np.ndarray, half_width: np.ndarray | float) -> np.ndarray:
        """The share of each pixel that a line covers. Both arguments are in pixels."""
        return np.clip(half_width + 0.5 - np.abs(offset), 0, np.minimum(2 * half_width, 1))[
            ..., None
        ]

    row, column = np.floor(away / 0.8), np.floor(across / 0.8)
    tones = random.normal(1, 0.022, (64, 64))[row.astype(int) % 64, column.astype(int) % 64]
    joints = np.maximum(
        line(((across + 0.4) % 0.8 - 0.4) * metre, 0.012 * metre),
        line(((away + 0.4) % 0.8 - 0.4) * metre * CAMERA_HEIGHT / away, 0.006 * metre),
    )
    picture = tones[..., None] * (1 - 0.25 * joints) * np.array([186, 178, 166])

    middle = (FAR_KERB + NEAR_KERB) / 2
    dashes = line((across % 3 - 1.5) * metre, 0.7 * metre)
    for centre, half_width, colour, share in (
        (middle, NEAR_KERB - middle, (108, 110, 116), 1),
        (middle - 0.004, 0.0025, _STONE, dashes),
        (FAR_KERB, 0.006, _STONE * 0.62, 1),
        (NEAR_KERB, 0.005, _STONE * 0.92, 1),
    ):
        cover = share * line((y - centre) * height, half_width * height)
        picture += cover * (np.array(colour) - picture)
    skyline = np.clip((y - HORIZON) / (FAR_KERB - HORIZON), 0, 1)[..., None]
    return (picture * skyline**2).astype(np.float32)  # darker at the foot of the wall


def _shops(length: float, height: float, scale: float, random: np.random.Generator) -> Sprite:
    pen = Pen(0, length, 0, height, scale)
    plaster, paint = random.permutation(_PLASTER), random.permutation(_PAINT)
    for index, left in enumerate(np.arange(-random.uniform(0.5, 3), length + 1, _SHOP_WIDTH)):
        _shop(pen, left, height + 1, plaster[index % len(plaster)], paint[index % len(paint)])
        for x in random.uniform(left + 0.5, left + 2.3, 7):  # goods in the window
            goods = GLASS * 0.6 + random.uniform(30, 130, 3)
            pen.block(x, x + 0.2, 0.66, random.uniform(0.85, 1.3), goods)
    return pen.finish()


def _shop(pen: Pen, left: float, height: float, plaster: np.ndarray, paint: np.ndarray) -> None:
    def block(start: float, stop: float, low: float, high: float, colour: np.ndarray) -> None:
        pen.block(left + start, left + stop, low, high, colour)

    def window(start: float, stop: float, low: float, high: float, frame: np.ndarray) -> None:
        block(start - 0.07, stop + 0.07, low - 0.07, high + 0.07, frame)
        block(start, stop, low, high, GLASS)
        gleam = [(start, low), (start, high), (start + 0.6 * (stop - start), high)]
        pen.polygon(np.add(gleam, (left, 0)), GLASS * 1.25)

    block(0, _SHOP_WIDTH, 0, height, plaster)
    for course in np.arange(0.3, height, 0.3):
        block(0, _SHOP_WIDTH, course, course + 0.01, plaster * 0.92)
    block(0, _SHOP_WIDTH, 0, 0.35, plaster * 0.72)
    block(0, 0.06, 0, height, plaster * 0.65)
    block(0, _SHOP_WIDTH, 2.86, 2.98, _STONE)
    window(0.4, 2.55, 0.65, 2.2, paint)
    block(2.85, 3.75, 0, 2.27, paint)
    window(3.0, 3.6, 1.0, 2.1, paint * 0.8)
    for stripe, start in enumerate(np.arange(0.2, 2.7, 0.23)):
        cloth = _STONE if stripe % 2 else paint * 1.25
        block(start, start + 0.23, 2.2, 2.66, cloth)
        block(start, start + 0.23, 2.08, 2.2, cloth * 0.8)
    for start in (0.45, 1.65, 2.85):
        window(start, start + 0.7, 3.35, 4.5, _STONE)
        block(start + 0.33, start + 0.37, 3.35, 4.5, _STONE)
