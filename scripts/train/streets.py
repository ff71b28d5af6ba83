"""Frames of the package's own synthetic streets as a set, so that its figures count as people.

python -m scripts.train.streets DATA
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from jaxpedseg import JOINTS, synthetic
from scripts.train.sets import records

SCENES, FRAMES, SIZE = 90, 3, (320, 240)
FIRST_SEED = 1000  # The tests and the demo film other streets.
LEAST_AREA = 100  # pixels of someone who is asked for


def random_street(seed: int) -> synthetic.Scene:
    random = np.random.default_rng(seed)

    def route(top: float, bottom: float) -> tuple[tuple[float, float, float], ...]:
        start = random.uniform((0.05, top), (0.95, bottom))
        end = (start + random.normal(0, (0.4, 0.1))).clip((-1, top), (2, bottom))
        return (0.0, *start), (2.0, *end)

    def colour() -> tuple[int, ...]:
        return tuple(int(level) for level in random.integers(20, 230, 3))

    def walker() -> synthetic.Walker:
        sleeves, shorts = random.random(2) < 0.3
        own = synthetic.Clothes(colour(), colour(), short_sleeves=sleeves, shorts=shorts)
        clothes = own if random.random() < 0.4 else None
        return synthetic.Walker(
            route(0.68, 1.1), random.uniform(1.5, 1.9), clothes, phase=random.random()
        )

    return synthetic.Scene(
        SIZE,
        fps=1.5,
        frames=FRAMES,
        walkers=tuple(walker() for _ in range(random.integers(1, 5))),
        cars=tuple(synthetic.Car(route(0.6, 0.7), colour()) for _ in range(random.poisson(0.5))),
        poles=tuple(
            synthetic.Pole(random.random(), width=random.uniform(0.1, 0.5))
            for _ in range(random.poisson(0.6))
        ),
        shadow=random.uniform(0.5, 1),
        seed=seed,
    )


def pictures(data: Path, seed: int) -> Iterator[records.Record]:
    clip = synthetic.render(random_street(seed))
    for number, (frame, mask) in enumerate(zip(clip.frames, clip.masks, strict=True)):
        file = Path("streets", f"{seed}_{number}.png")
        cv2.imwrite(str(data / file), frame[..., ::-1])
        people, ignore = [], []
        for index, (box, joints) in enumerate(
            zip(clip.boxes[number], clip.joints[number], strict=True)
        ):
            corners = np.clip(records.corners(*box), 0, SIZE * 2).tolist()
            if (mask == index + 1).sum() < max(LEAST_AREA, 0.15 * box[2] * box[3]):
                ignore.append(corners)
                continue
            skeleton = records.skeleton(JOINTS, np.c_[joints + 0.5, np.ones(len(joints))])
            people.append(records.person(corners, skeleton, records.encode(mask == index + 1)))
        yield records.picture(file, SIZE, people, exhaustive=True, ignore=ignore) | {
            "file": file.as_posix()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    (data / "streets").mkdir(exist_ok=True)
    seeds = range(FIRST_SEED, FIRST_SEED + SCENES)
    records.write(
        data / "prepared/streets.json", [p for seed in seeds for p in pictures(data, seed)]
    )


if __name__ == "__main__":
    main()
