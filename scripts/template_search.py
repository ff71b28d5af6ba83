"""Measure the template search on real people: how few templates it needs, and its masks alone.

    python scripts/template_search.py CLIPS

CLIPS holds a folder per clip with `video.mp4`, `boxes.txt` and, for the mask scores, `masks.npz`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from jaxpedseg import shape
from jaxpedseg.image import Window, sample_window
from jaxpedseg.io.boxes import read_boxes
from jaxpedseg.io.video.reader import open_video

CROP = (192, 192)
CROP_HEIGHT = 144  # of the person in it
SMALLEST = 40  # source pixels
UNSCORED = 255
BUDGETS = (15, 21, 24, 27, 39, 60)
TOLERANCE = 1.05

match = jax.jit(shape.match, static_argnums=0)
cut = jax.jit(sample_window, static_argnames=("shape", "taps"))


class Person(NamedTuple):
    clip: str
    image: jax.Array
    box: np.ndarray
    labels: np.ndarray | None
    """Two planes: the person, and what is scored."""


def people(clip: Path, count: int) -> Iterator[Person]:
    """Crops of boxes spread evenly through a clip."""
    masks = {}
    if (clip / "masks.npz").exists():
        with np.load(clip / "masks.npz") as labels:
            masks = dict(zip(labels["frames"], labels["masks"], strict=True))
    rows = [
        row
        for row in read_boxes(clip / "boxes.txt")
        if row.box[3] >= SMALLEST and (not masks or row.frame in masks)
    ]
    rows = [rows[index] for index in np.unique(np.linspace(0, len(rows) - 1, count).astype(int))]
    for number, (frame, _) in enumerate(open_video(clip / "video.mp4").frames(), 1):
        for row in (row for row in rows if row.frame == number):
            corner, size = np.float32(row.box).reshape(2, 2)
            step = np.full(2, size[1] / CROP_HEIGHT)
            window = Window(corner + (size - 1) / 2 - (np.float32(CROP) - 1) / 2 * step, step)
            box = np.concatenate([window.from_source(corner - 0.5) + 0.5, size / step])
            labels = None
            if masks:
                planes = np.dstack([masks[number] == row.id, masks[number] != UNSCORED])
                labels = np.moveaxis(cut(planes, window, CROP) > 0.5, -1, 0)
            yield Person(clip.name, cut(frame, window, CROP, taps=2) / 255, box, labels)


def search(config: shape.Config, params: shape.Params, crops: list[Person]) -> list[shape.Match]:
    tree = jax.device_put(shape.default_tree())
    return [jax.device_get(match(config, params, tree, crop.image, crop.box)) for crop in crops]


def blind_distances(budget: int, crops: list[Person]) -> np.ndarray:
    """The best distance among templates drawn at random: what a search has to beat."""
    tree, random, best = shape.default_tree(), np.random.default_rng(0), []
    for crop in crops:
        drawn = random.choice(len(tree.likeness), budget, replace=False)
        few = tree._replace(templates=shape.Templates._make(f[drawn] for f in tree.templates))
        found = match(shape.Config("exhaustive"), shape.Params(), few, crop.image, crop.box)
        best.append(found.distance)
    return np.array(best)


def report_budgets(crops: list[Person]) -> None:
    def distances(config: shape.Config) -> np.ndarray:
        return np.array([found.distance for found in search(config, shape.Params(), crops)])

    limit = TOLERANCE * distances(shape.Config("exhaustive"))
    print(f"Share of {len(crops)} people whose match is within 5% of brute force's distance\n")
    print("| templates matched | guided | tree | random |\n|---|---|---|---|")
    for budget in BUDGETS:
        found = [distances(shape.Config(name, budget)) for name in ("guided", "tree")]
        shares = (np.mean(best <= limit) for best in (*found, blind_distances(budget, crops)))
        print(f"| {budget} (1/{200 / budget:.1f}) |", " | ".join(f"{s:.2f}" for s in shares), "|")


def report_masks(crops: list[Person]) -> None:
    crops = [crop for crop in crops if crop.labels is not None]
    sets = np.array([crop.clip.split("-")[0] for crop in crops])
    names = np.unique(sets)
    print(f"\nMean F of the template alone, on {len(crops)} people\n")
    print("| |", " | ".join(names), "|\n|---|" + "---|" * len(names))
    for name, config, params in (
        ("defaults", shape.Config(), shape.Params()),
        ("every template", shape.Config("exhaustive"), shape.Params()),
        ("tree, 15 templates", shape.Config("tree", 15), shape.Params()),
        ("defaults with Eq. 2 alone", shape.Config(), shape.Params(width=0.0, drift=0.0)),
    ):
        scores = []
        for crop, found in zip(crops, search(config, params, crops), strict=True):
            truth, scored = crop.labels
            mask = (found.silhouette > 0.5) & scored
            scores.append(2 * np.sum(mask & truth) / (mask.sum() + truth.sum()))
        means = (np.mean(scores, where=sets == each) for each in names)
        print(f"| {name} |", " | ".join(f"{mean:.3f}" for mean in means), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", type=Path)
    parser.add_argument("--people", type=int, default=32, help="from each clip")
    arguments = parser.parse_args()
    clips = sorted(boxes.parent for boxes in arguments.clips.glob("*/boxes.txt"))
    if not clips:
        parser.error(f"no folder in {arguments.clips} holds a boxes.txt")
    crops = [person for clip in clips for person in people(clip, arguments.people)]
    report_budgets(crops)
    report_masks(crops)


if __name__ == "__main__":
    main()
