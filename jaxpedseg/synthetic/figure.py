"""A clothed and shaded person, and their shadow, painted over the body model's limbs."""

from itertools import product
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxpedseg import pose
from jaxpedseg.arrays import barrier
from jaxpedseg.synthetic.scene import Clothes
from jaxpedseg.synthetic.sprites import Sprite

_TILE = 64  # pixels; people of any size are painted in tiles, so that one compilation serves
_EDGE = 0.75  # pixels
_TO_LIGHT = (-0.8, -0.6)
_SHADOW_CAST = (0.5, 0.11)  # x and y on the ground per unit of height

WARDROBE = (
    Clothes(),
    Clothes((236, 186, 54), (52, 52, 58), (232, 230, 224), (140, 94, 66), (24, 20, 20), True),
    Clothes((40, 130, 134), (112, 90, 66), (70, 44, 30), hair=(188, 146, 78)),
    Clothes((238, 236, 230), (62, 92, 146), skin=(196, 142, 104), stripes=0.55),
    Clothes((116, 70, 150), (34, 34, 40), (236, 236, 236), short_sleeves=True, shorts=True),
    Clothes((232, 118, 44), (70, 82, 62), skin=(108, 72, 52), hair=(20, 18, 18)),
    Clothes((46, 84, 170), (84, 84, 92), hair=(150, 150, 150)),
)


class _Part(NamedTuple):
    """Two limbs that are painted as one piece, in two colours."""

    limbs: Array
    colours: Array
    hem: Array
    """The second colour lies where hem · (1, along, second limb?, x, y) > 0; x, y are in radii."""
    stripes: Array


def extent(limbs: pose.Limbs) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest (x, y) of a body."""
    ends = np.stack([limbs.start, limbs.end], 1)[..., :2]
    radii = np.asarray(limbs.radii)[..., None]
    return (ends - radii).min((0, 1)), (ends + radii).max((0, 1))


def figure(limbs: pose.Limbs, heading: float, clothes: Clothes, shape: tuple[int, int]) -> Sprite:
    """As much of a person as lies in a frame of `shape`."""
    fields = zip(*_dress(limbs, heading, clothes), strict=True)
    parts = _Part._make(np.array(field, np.float32) for field in fields)
    return _tiled(limbs, parts, shape)


def shadow(limbs: pose.Limbs, ground: float, tilt: float, shape: tuple[int, int]) -> Sprite:
    """The shadow of someone who stands on the row `ground`. It is joined to their feet."""
    sole = limbs.radii[pose.LIMBS.index("left_foot"), 0]

    def cast(points: Array) -> Array:
        rise = np.maximum(ground + tilt * points[:, 2:] - points[:, 1:2] - sole, 0)
        return points + rise * np.array([_SHADOW_CAST[0], 1 + _SHADOW_CAST[1], 0], np.float32)

    return _tiled(pose.Limbs(cast(limbs.start), cast(limbs.end), 0.75 * limbs.radii), None, shape)


def _dress(limbs: pose.Limbs, heading: float, clothes: Clothes) -> list[tuple]:
    """The fields of each `_Part`, furthest first."""

    def part(first: str, second: str, colours: tuple, hem: tuple, stripes: float = 0) -> tuple:
        return (pose.LIMBS.index(first), pose.LIMBS.index(second)), colours, hem, stripes

    def arm(side: str) -> tuple:
        hem = (-0.6 if clothes.short_sleeves else -1.7, 1, 1, 0, 0)
        return part(f"{side}_upper_arm", f"{side}_forearm", (clothes.top, clothes.skin), hem)

    def leg(side: str) -> list[tuple]:
        hem = (-0.8 if clothes.shorts else -3, 1, 1, 0, 0)
        return [
            part(f"{side}_thigh", f"{side}_shin", (clothes.trousers, clothes.skin), hem),
            part(f"{side}_foot", f"{side}_foot", (clothes.shoes,) * 2, (1, 0, 0, 0, 0)),
        ]

    def far_then_near(limb: str) -> list[str]:
        return sorted(
            ("left", "right"), key=lambda s: float(limbs.end[pose.LIMBS.index(f"{s}_{limb}"), 2])
        )

    far_arm, near_arm = map(arm, far_then_near("upper_arm"))
    far_leg, near_leg = map(leg, far_then_near("thigh"))
    waist, outfit = (-0.93, 1, 0, 0, 0), (clothes.top, clothes.trousers)
    face = (0.4 - 1.3 * max(-np.sin(heading), 0), 0, 0, 0.85 * np.cos(heading), 1)
    trunk = part("left_trunk", "right_trunk", outfit, waist, clothes.stripes)
    head = part("head", "head", (clothes.hair, clothes.skin), face)
    return [far_arm, *far_leg, *near_leg, head, trunk, near_arm]


def _tiled(limbs: pose.Limbs, parts: _Part | None, shape: tuple[int, int]) -> Sprite:
    low, high = extent(limbs)
    left, top = np.maximum(np.floor(low) - 2, 0).astype(int)
    corner = (np.ceil(high) + 3).clip(max=shape[::-1]).astype(int)
    width, height = (corner - (left, top)).clip(0)
    pixels = np.zeros((height + _TILE, width + _TILE, 4), np.float32)
    for y, x in product(range(0, height, _TILE), range(0, width, _TILE)):
        tile = _paint(limbs, parts, np.array([left + x, top + y], np.float32))
        pixels[y : y + _TILE, x : x + _TILE] = np.moveaxis(np.asarray(tile), 0, -1)
    return Sprite(pixels[:height, :width], left, top)


@jax.jit
def _paint(limbs: pose.Limbs, parts: _Part | None, corner: Array) -> Array:
    """Red, green, blue and alpha planes of one tile. With no parts, it is a soft black shape."""
    x, y = corner[0] + jnp.arange(_TILE), corner[1] + jnp.arange(_TILE)[:, None]
    distance = pose.body_distance(limbs, x, y)
    if parts is None:
        return jnp.zeros((4, _TILE, _TILE)).at[3].set(pose.coverage(distance, 2 * _EDGE))

    def overlay(below: Array, part: _Part) -> tuple[Array, None]:
        colour, cover = _shade(limbs, part, x, y)
        return below + cover * (
            jnp.pad(colour, ((0, 1), (0, 0), (0, 0)), constant_values=1) - below
        ), None

    painted = jax.lax.scan(overlay, jnp.zeros((4, _TILE, _TILE)), parts)[0]
    return painted * barrier(pose.coverage(distance, _EDGE) / jnp.maximum(painted[3], 1e-6))


def _shade(limbs: pose.Limbs, part: _Part, x: Array, y: Array) -> tuple[Array, Array]:
    """A part's colour planes and its coverage."""
    pair = pose.each_limb(jax.tree.map(lambda field: field[part.limbs.astype(int)], limbs))
    radius = pair[0].radii[0]

    def nearest(x: Array, y: Array) -> tuple[Array, Array, Array]:
        (first, along_first), (second, along_second) = (pose.limb_distance(p, x, y) for p in pair)
        later = second < first
        return jnp.minimum(first, second), jnp.where(later, along_second, along_first), later

    distance, along, later = nearest(x, y)
    step = 0.7 * radius
    lit = (nearest(x + step * _TO_LIGHT[0], y + step * _TO_LIGHT[1])[0] - distance) / step
    depth = jnp.clip(-distance / radius, 0, 1)
    across, down = (x - pair[0].start[0]) / radius, (y - pair[0].start[1]) / radius
    hem = part.hem
    side = hem[0] + hem[1] * along + hem[2] * later + hem[3] * across + hem[4] * down
    second = pose.coverage(-side, 0.05)
    # The pattern is tied to the limb, so that it moves as cloth would.
    folds = 0.05 * _wave(2.7 * along + 0.6 * lit) + 0.035 * _wave(5 * along - 0.8 * depth)
    bands = part.stripes * pose.coverage(_wave(1.1 * down), 0.5) * (1 - second)
    light = (0.84 + 0.13 * lit + 0.2 * depth + folds * (1 - second)) * (1 - bands)
    second, light, cover = barrier((second, light, pose.coverage(distance, _EDGE)))
    base, trim = part.colours[..., None, None]
    return (base + second * (trim - base)) * light, cover


def _wave(cycles: Array) -> Array:
    """A triangle wave from -1 to 1. XLA:CPU does not vectorise the sine."""
    return 4 * jnp.abs(cycles - jnp.floor(cycles) - 0.5) - 1
