"""Small frames for the detector: mosaics of photos with people pasted in, and their targets."""

from typing import NamedTuple

import numpy as np

from jaxpedseg.network.model import DETECTOR_STRIDE
from scripts.train import canvas as c
from scripts.train.degrade import degraded
from scripts.train.pools import Pools

SIDE = 160
SHORTEST, TALLEST = 22, 170  # pixels
LEAST_SEEN = 0.3  # the share of a box inside the frame, below which the person is not asked for
CELLS = (
    np.stack(np.meshgrid(*[np.arange(SIDE // DETECTOR_STRIDE)] * 2), -1) + 0.5
) * DETECTOR_STRIDE


class FrameSample(NamedTuple):
    rgb: np.ndarray
    heat: np.ndarray
    """1 at the cell of each box's centre, falling off as a Gaussian of the box's shape."""
    counts: np.ndarray
    """0 in cells where an unlabelled person may be."""
    distances: np.ndarray
    share: np.ndarray
    """Each cell's part in finding its box; 1 in all for a box."""


def frame_sample(random: np.random.Generator, pools: Pools) -> FrameSample:
    rgb = np.empty((SIDE, SIDE, 3), np.uint8)
    split = random.integers(50, SIDE - 50)
    tiles = (
        [[0, 0, split, SIDE], [split, 0, SIDE, SIDE]]
        if random.random() < 0.4
        else [[0, 0, SIDE, SIDE]]
    )
    boxes: list[np.ndarray] = []
    ignore: list[np.ndarray] = []
    for tile in np.array(tiles):
        left, top, right, bottom = tile
        rgb[top:bottom, left:right], found, unasked = _tile(random, pools, c.size(tile))
        boxes += [box + np.tile(tile[:2], 2) for box in found]
        ignore += [box + np.tile(tile[:2], 2) for box in unasked]
    return FrameSample(degraded(random, rgb, 0.55), *_targets(boxes, ignore))


def _tile(
    random: np.random.Generator, pools: Pools, extent: np.ndarray
) -> tuple[np.ndarray, list, list]:
    shape, bounds = (extent[1], extent[0]), np.r_[0, 0, extent]
    height = SHORTEST * (TALLEST / SHORTEST) ** random.random()
    squeeze = np.array([np.exp(random.normal(0, 0.1)), 1])
    boxes, ignore = [], []
    if photographed := random.random() < 0.75:
        if pools.things.items and random.random() < 0.4:
            picture, chosen = pools.things.draw(random)
        else:
            picture = pools.scenes.draw(random)
            chosen = picture.people[random.integers(len(picture.people))].box
        least = 0.85 * (extent / picture.pixels.shape[1::-1]).min()
        scale = np.clip(height / max(c.size(chosen).max(), 1), least, max(least, 2.5))
        placement = c.place(
            random, c.centre(chosen), extent * random.uniform(0.15, 0.85, 2), scale * squeeze
        )
        rgb, _ = c.warp(picture, placement, shape)
        ignore = [placement.box(box) for box in picture.ignore]
        for person in picture.people:
            (ignore if person.only_limbs() else boxes).append(placement.box(person.box))
    else:
        rgb = c.scenery(random, pools, shape)
    for _ in range(random.poisson(0.4)):
        thing = c.box_about(extent * random.random(2), min(height, 60) * np.array([0.35, 1]))
        c.paste_thing(random, pools, rgb, thing)
    rows = np.sort(
        random.uniform(
            0.4 * height, extent[1] + 0.3 * height, random.poisson(0.7 if photographed else 2.2)
        )
    )
    for row in rows:
        foot = np.array([random.uniform(0, extent[0]), row])
        box, alpha = c.paste_person(
            random, pools, rgb, foot, height * random.uniform(0.8, 1.2) * squeeze
        )
        hidden = [_covered(alpha, c.clipped(other, bounds)) > 0.45 for other in boxes]
        ignore += [other for other, gone in zip(boxes, hidden, strict=True) if gone]
        boxes = [*(other for other, gone in zip(boxes, hidden, strict=True) if not gone), box]
    found = []
    for box in boxes:
        seen = c.clipped(box, bounds)
        clear = c.area(seen) > LEAST_SEEN * c.area(box) and c.size(seen).max() > 0.8 * SHORTEST
        (found if clear else ignore).append(seen)
    return rgb, found, [c.clipped(box, bounds) for box in ignore]


def _covered(alpha: np.ndarray, box: np.ndarray) -> float:
    left, top, right, bottom = box.astype(int)
    return alpha[top:bottom, left:right].sum() / max(c.area(box), 1)


def _targets(boxes: list[np.ndarray], ignore: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """As in TTFNet (Liu et al. 2020), every cell near a centre learns that box."""
    heat, share = np.zeros((2, *CELLS.shape[:2]))
    counts, distances = np.ones_like(heat), np.ones((*heat.shape, 4))
    for box in ignore:
        if c.area(box) > 0:
            counts[
                (np.abs(CELLS - c.centre(box)) < c.size(box) / 2 + DETECTOR_STRIDE / 2).all(-1)
            ] = 0
    for box in sorted(boxes, key=c.area, reverse=True):
        spread = np.maximum(c.size(box) * [0.16, 0.11], 0.4 * DETECTOR_STRIDE)
        bump = np.exp(-0.5 * (((CELLS - c.centre(box)) / spread) ** 2).sum(-1))
        bump /= bump.max()
        own = (bump > 0.15) & (bump >= heat)
        distances[own] = np.c_[CELLS[own] - box[:2], box[2:] - CELLS[own]]
        share[own] = bump[own] / bump[own].sum()
        heat = np.maximum(heat, bump)
    return heat, np.maximum(counts, heat > 0.5), distances, share
