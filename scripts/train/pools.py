"""The pictures and people that samples are drawn from, each with its chance."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scripts.train.pictures import ANKLES, TRUNK, Person, Picture, held_out

Subject = tuple[Picture, Person]
SMALLEST, SMALLEST_CUTOUT = 44, 100  # pixels
FALSE_DETECTIONS = "false_detections.json"


class Pool[Item]:
    def __init__(self, weighted: Iterable[tuple[Item, float]]) -> None:
        pairs = [(item, weight) for item, weight in weighted if weight > 0]
        self.items = [item for item, _ in pairs]
        self._ends = np.cumsum([weight for _, weight in pairs])

    def draw(self, random: np.random.Generator) -> Item:
        return self.items[np.searchsorted(self._ends, random.uniform(0, self._ends[-1]))]


class Pools(NamedTuple):
    photographed: Pool[Subject]
    cutouts: Pool[Subject]
    """People who can be pasted whole: rendered ones, and photographed ones with a mask."""
    scenes: Pool[Picture]
    """Pictures in which everyone is labelled."""
    empty: Pool[Picture]
    things: Pool[tuple[Picture, np.ndarray]]
    """Boxes in which the detector wrongly saw someone."""


def make_pools(data: Path, sets: dict[str, list[Picture]], validation: bool) -> Pools:
    pictures = [p for each in sets.values() for p in each if held_out(p.file) == validation]
    photos = [picture for picture in pictures if not picture.cutout]
    subjects = [(picture, person) for picture in pictures for person in picture.people]
    scenes = [picture for picture in photos if picture.exhaustive]
    empty = [picture for picture in scenes if not picture.people and not len(picture.ignore)]
    mined = data / FALSE_DETECTIONS
    false = json.loads(mined.read_text()) if mined.exists() else {}
    return Pools(
        photographed=Pool((s, _worth(s[1])) for s in subjects if not s[0].cutout),
        cutouts=Pool((s, 1 if s[0].cutout else _pasteable(*s)) for s in subjects),
        scenes=Pool((p, min(len(p.people), 6) ** 0.7) for p in scenes),
        empty=Pool((picture, 1) for picture in empty),
        things=Pool(
            ((picture, np.array(box)), score**4)
            for picture in scenes
            for *box, score in false.get(picture.file, [])
        ),
    )


def _worth(person: Person) -> float:
    """More for more labels, and for upright people seen whole, as pedestrians are."""
    width, height = person.box[2:] - person.box[:2]
    if max(width, height) < SMALLEST or min(width, height) < 4 or person.only_limbs():
        return 0
    labels = 0.25 + bool(person.label) + 0.6 * (person.joints[:, 2].sum() > 5)
    shoulders, hips = (person.joints[TRUNK[part::2]] for part in (0, 1))
    tumbling = shoulders[0, 2] and hips[0, 2] and shoulders[0, 1] > hips[0, 1] - 0.08 * height
    return labels * np.clip(height / width - 0.4, 0.3, 1.6) * (0.25 if tumbling else 1)


def _pasteable(picture: Picture, person: Person) -> float:
    left, top, right, bottom = person.box
    rows, columns, _ = picture.pixels.shape
    clear = min(left, top, columns - right, rows - bottom) > 1
    posed = person.joints[:, 2].any()
    whole = person.joints[ANKLES, 2].all() if posed else bottom - top > 2.3 * (right - left)
    return 3 * bool(person.label and clear and whole and bottom - top > SMALLEST_CUTOUT)
