"""Crops for the person head: about a person, as a tracker would cut them, or about nobody."""

from typing import NamedTuple

import cv2
import numpy as np

from jaxpedseg.joints import JOINTS
from jaxpedseg.network.model import CROP, MASK_STRIDE, crop_extent
from scripts.train import canvas as c
from scripts.train.degrade import degraded
from scripts.train.pictures import Person, Picture
from scripts.train.pools import Pools

EXTENT = np.array(CROP[::-1], float)
WHOLE = np.r_[0, 0, EXTENT]
MASK_SHAPE = (CROP[0] // MASK_STRIDE, CROP[1] // MASK_STRIDE)
MISSED, FRAMED = 0.3, 0.55  # the overlaps with the right crop at which the score is 0 and 1
KINDS = {"photo": 0.43, "cutout": 0.37, "part": 0.05, "nobody": 0.15}


class CropSample(NamedTuple):
    rgb: np.ndarray
    mask: np.ndarray
    joints: np.ndarray
    box: np.ndarray
    score: float
    has_mask: float
    has_box: float


def crop_sample(random: np.random.Generator, pools: Pools, kind: str | None = None) -> CropSample:
    kind = kind or random.choice(list(KINDS), p=list(KINDS.values()))
    if kind == "nobody":
        sample = _nobody(random, pools)
    else:
        pasted = kind == "cutout" or (kind == "part" and random.random() < 0.3)
        picture, person = (pools.cutouts if pasted else pools.photographed).draw(random)
        sample = _somebody(random, pools, picture, person, pasted, kind == "part")
    return sample._replace(rgb=degraded(random, sample.rgb, 0.33))


def _crop(box: np.ndarray) -> np.ndarray:
    return c.box_about(c.centre(box), crop_extent(c.size(box)))


def _score(boxes: np.ndarray, crop: np.ndarray) -> float:
    best = c.overlap(_crop(boxes), crop).max(initial=0)
    return float(np.clip((best - MISSED) / (FRAMED - MISSED), 0, 1))


def _place(random: np.random.Generator, crop: np.ndarray) -> c.Placement:
    squeeze = np.exp(random.normal(0, 0.07))
    return c.place(random, c.centre(crop), EXTENT / 2, EXTENT / c.size(crop) * [squeeze, 1])


def _frame(random: np.random.Generator, box: np.ndarray) -> np.ndarray:
    """The camera's view, whose edge now and then cuts through `box`."""
    frame = np.array([-1e4, -1e4, 1e4, 1e4])
    if random.random() < 0.2:
        side = random.choice(4, p=(0.2, 0.25, 0.2, 0.35))
        depth = random.uniform(-0.1, 0.62) * c.size(box)[side % 2]
        frame[side] = box[side] + (depth if side < 2 else -depth)
    return frame


def _beyond(random: np.random.Generator, rgb: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Blank what the frame leaves out, in grey or as a black bar. Returns 1 where it sees."""
    left, top, right, bottom = c.clipped(frame, WHOLE).round().astype(int)
    seen = np.zeros(CROP, np.float32)
    seen[top:bottom, left:right] = 1
    if not seen.all():
        rgb[seen == 0] = 0 if random.random() < 0.2 else c.GREY
    return seen


def _cut(placement: c.Placement, frame: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The frame on the canvas, where its edges stay upright although the picture tilts."""
    middle = c.centre(box)
    corners = (frame.reshape(2, 2) - middle) * np.diag(placement.linear) + placement.points(middle)
    return np.sort(corners, 0).ravel()


def _somebody(
    random: np.random.Generator,
    pools: Pools,
    picture: Picture,
    person: Person,
    pasted: bool,
    part: bool,
) -> CropSample:
    frame = _frame(random, person.box)
    seen = c.clipped(person.box, frame)
    longest = c.size(seen).max()
    if part:
        extent = longest * random.uniform(0.2, 0.55) * np.array([random.uniform(0.3, 0.9), 1])
        guess = c.box_about(random.uniform(seen[:2], seen[2:]), extent)
    else:
        error = random.choice((0.01, 0.035, 0.08), p=(0.3, 0.45, 0.25))
        extent = c.size(seen) * np.exp(random.normal(0, error * np.array([3.5, 1.8])))
        guess = c.box_about(c.centre(seen) + longest * random.normal(0, error, 2), extent)
    crop = _crop(guess)
    placement = _place(random, crop)
    rgb, alpha = c.warp(picture, placement, CROP, person)
    whole = placement.box(person.box)
    body = EXTENT / c.size(crop) * c.size(person.box).max()
    foot = np.array([c.centre(whole)[0], whole[3]])

    def bystander(canvas: np.ndarray, nearer: bool) -> np.ndarray:
        growth = random.uniform(0, 0.25) * (1 if nearer else -2)
        beside = random.choice((-1, 1)) * random.uniform(0.1 * nearer, 0.42)
        offset = body * [beside, growth * random.uniform(0.2, 1.2)]
        return c.paste_person(random, pools, canvas, foot + offset, body * (1 + growth))[1]

    if pasted:
        figure, rgb = rgb, c.scenery(random, pools, CROP)
        for _ in range(random.choice(3, p=(0.65, 0.25, 0.1))):
            bystander(rgb, nearer=False)
        if random.random() < 0.4:
            c.cast_shadow(random, rgb, figure, alpha, foot[1])
        c.paste(random, rgb, figure, alpha)
    if not part and random.random() < (0.22 if pasted else 0.1):
        alpha *= 1 - bystander(rgb, nearer=True)
    if random.random() < 0.14:
        extent = [(random.uniform(3, 16), 300), random.uniform(15, 55, 2)][random.integers(2)]
        thing = c.box_about(random.uniform(0.2, 0.8, 2) * EXTENT, np.array(extent))
        alpha *= 1 - c.paste_thing(random, pools, rgb, thing)
    view = _cut(placement, frame, seen)
    alpha *= _beyond(random, rgb, view)
    score = _score(seen[None], crop)
    others = [other.box for other in picture.people if other is not person and not pasted]
    about_them = score > 0.2 and score >= _score(np.reshape(others, (-1, 4)), crop) - 0.2
    return CropSample(
        rgb=rgb,
        mask=cv2.resize(alpha, MASK_SHAPE[::-1], interpolation=cv2.INTER_AREA),
        joints=placement.joints(person.joints) * [1, 1, about_them],
        box=c.clipped(whole, view),
        score=max(score, _score(np.reshape(others, (-1, 4)), crop)),
        has_mask=about_them and person.label > 0,
        has_box=about_them and person.boxed,
    )


def _nobody(random: np.random.Generator, pools: Pools) -> CropSample:
    if pools.things.items and random.random() < 0.75:
        picture, box = pools.things.draw(random)
        box = box + random.normal(0, 0.04, 4) * c.size(box).min()
    else:
        picture = (pools.scenes if random.random() < 0.5 else pools.empty).draw(random)
        limits = np.array(picture.pixels.shape[1::-1])
        extent = limits[1] * 0.12 ** random.random() * np.array([random.uniform(0.25, 0.7), 1])
        box = c.box_about(extent / 2 + random.random(2) * (limits - extent), extent)
    crop = _crop(box)
    if len(picture.ignore) and c.area(c.clipped(picture.ignore, box)).max() > 0.3 * c.area(box):
        return _nobody(random, pools)
    placement = _place(random, crop)
    rgb, _ = c.warp(picture, placement, CROP)
    if random.random() < 0.15:
        c.paste_thing(random, pools, rgb, placement.box(box))
    elif random.random() < 0.12:  # Someone whom the tracker has just lost.
        beside = random.choice((-1, 1)) * random.uniform(0.45, 0.6)
        c.paste_person(random, pools, rgb, EXTENT * [0.5 + beside, 0.9], np.array([120, 100]))
    _beyond(random, rgb, _cut(placement, _frame(random, box), box))
    score = _score(np.reshape([person.box for person in picture.people], (-1, 4)), crop)
    lone = not any(
        c.area(c.clipped(person.box, box)) > 0.1 * c.area(box) for person in picture.people
    )
    joints = np.zeros((len(JOINTS), 3))
    return CropSample(rgb, np.zeros(MASK_SHAPE), joints, WHOLE, score, 0.2 * lone, 0)
