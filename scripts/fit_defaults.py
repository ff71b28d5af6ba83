"""Fit the default mask weights to labelled clips, and score them with each clip left out in turn.

    python scripts/fit_defaults.py CLIPS [--write]

CLIPS holds a folder per clip. Its `tasks.txt` names `masks` to run it with its `boxes.txt`, exact
and loosened, and `people` to run it with no boxes. `--write` puts the values into the source.
"""

import argparse
import inspect
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
from labelled_clips import error_of, scored, write_labels

from jaxpedseg import scene, tuning
from jaxpedseg.person import appearance, weights
from jaxpedseg.tuner.batches import Descent, Recording
from jaxpedseg.tuner.lessons import evenly
from jaxpedseg.tuner.schedule import Schedule
from jaxpedseg.tuner.trials import Labelled

SCHEDULE = Schedule(rounds=1, steps=132, rate=0.05, pull=0.005)
TAUGHT, REPLAY_BYTES = 24, 3 << 30  # frames of each run, and the memory for all
LOOSENESS = 0.15  # the most that a side of a box moves outwards, as a share of the box
FREE = tuning.chosen(["cues"])


class Case(NamedTuple):
    clip: str
    task: str
    labelled: Labelled


def loosened(boxes: Path) -> np.ndarray:
    rows = np.loadtxt(boxes, delimiter=",", ndmin=2)
    sway = np.random.default_rng(0).uniform(0, LOOSENESS, (2, len(rows), 2))
    before, after = sway * rows[:, 4:6] * [1, 0.5]
    rows[:, 2:6] += np.hstack([-before, before + after])
    return rows


def cases(clips: Path, scratch: Path) -> Iterator[Case]:
    for clip in sorted(clips.iterdir()):
        tasks, runs = (clip / "tasks.txt").read_text().split(), {}
        if "masks" in tasks:
            runs |= {"boxes": clip / "boxes.txt", "loose boxes": loosened(clip / "boxes.txt")}
        if "people" in tasks:
            runs["no boxes"] = None
        for task, boxes in runs.items():
            labels = write_labels(clip, scratch / clip.name / task, None, ids=boxes is not None)
            labelled = scored(clip, boxes, scene.Config(), labels)
            peopled = [frame for frame, area in labelled.lessons.areas.items() if area]
            labelled.lessons.taught = [peopled[index] for index in evenly(len(peopled), TAUGHT)]
            yield Case(clip.name, task, labelled)


def fitted(recordings: list[Recording]) -> scene.Params:
    """In three digits, as the source holds them."""
    descent = Descent(scene.Params(), FREE, SCHEDULE.pull, SCHEDULE.batch, seed=0)
    list(descent.steps(recordings, SCHEDULE.rates()[0]))
    person = descent.params.person
    rounded = jax.tree.map(lambda value: float(f"{value:.3g}"), person[:3])
    return scene.Params(person=type(person)(*rounded, *person[3:]))


def write(params: scene.Params) -> None:
    """Replace the numbers in place, which keeps the comments beside them."""
    for module, pattern, values in (
        (weights, r"(?m)^(    (\w+): Scalar = )\S+", params.person.fixed),
        (weights, r"(?m)^(    (\w+)=)[^,]+", params.person.moving),
        (appearance, r"(?m)^(    (\w+): Scalar = )\S+", params.person.learning),
    ):
        file = Path(inspect.getfile(module))
        file.write_text(
            re.sub(
                pattern,
                lambda line, new=values: f"{line[1]}{getattr(new, line[2])}",
                file.read_text(),
            )
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", type=Path)
    parser.add_argument("--write", action="store_true", help="make the result the defaults")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        runs = list(cases(arguments.clips, Path(scratch)))
        clips, kind = [run.labelled for run in runs], tuning.PersonReplay
        errors, recordings = record(clips, scene.Params(), kind, SCHEDULE.span, budget=REPLAY_BYTES)
        on_all, without, scores = fitted(recordings), {}, {}
        if arguments.write:
            write(on_all)
        print(f"{'F':32}  start  in sample  left out")
        for run, start in zip(runs, errors, strict=True):
            if run.clip not in without:
                pairs = zip(runs, recordings, strict=True)
                without[run.clip] = fitted([kept for case, kept in pairs if case.clip != run.clip])
            after = [run.labelled.run(params) for params in (on_all, without[run.clip])]
            scores.setdefault(run.task, []).append([1 - error_of(e) for e in (start, *after)])
            show(f"{run.clip}, {run.task}", scores[run.task][-1])
        for task, rows in scores.items():
            show(f"mean, {task}", np.mean(rows, 0))


def show(name: str, scores: list[float]) -> None:
    print(f"{name:32}", *(f"{score:.4f}    " for score in scores), flush=True)


if __name__ == "__main__":
    main()
