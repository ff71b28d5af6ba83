"""Fit the default cue weights to labelled clips, and score them with each clip left out in turn.

    python scripts/fit_defaults.py CLIPS [--write] [--in-sample]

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
from jaxpedseg.tuning.fitting.batches import Descent
from jaxpedseg.tuning.fitting.dataset import evenly
from jaxpedseg.tuning.fitting.rounds import Stage, search
from jaxpedseg.tuning.fitting.schedule import Schedule
from jaxpedseg.tuning.fitting.trials import LabelledClip, Trial

SCHEDULE = Schedule(rounds=1, steps=140, batch=11, span=3, rate=0.06)
TAUGHT, REPLAY_BYTES = 24, 2400 << 20  # frames of each run, and the memory for all runs
LOOSENESS = 0.15  # the most that a side of a box moves outwards, as a share of the box
FREE = tuning.chosen(["cues"])


class Case(NamedTuple):
    clip: str
    task: str
    labelled: LabelledClip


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
            peopled = [frame for frame, area in labelled.dataset.areas.items() if area]
            labelled.dataset.training = [peopled[index] for index in evenly(len(peopled), TAUGHT)]
            yield Case(clip.name, task, labelled)


def rounded(params: scene.Params) -> scene.Params:
    """The free leaves in three digits, as the source holds them."""
    leaves = tuning.named(params)
    leaves |= {name: float(f"{leaves[name]:.3g}") for name in FREE}
    return jax.tree.unflatten(jax.tree.structure(params), leaves.values())


def fitted_without(clip: str, runs: list[Case], start: Trial) -> scene.Params:
    """The same steps, all on the start's replays. Recording each round anew would take hours."""
    recordings = zip(runs, start.recordings[tuning.PersonReplay], strict=True)
    others = [recording for run, recording in recordings if run.clip != clip]
    descent = Descent(start.params, FREE, SCHEDULE.pull, SCHEDULE.batch, seed=0)
    list(descent.steps(others, SCHEDULE.rates().ravel()))
    return descent.params


def write(params: scene.Params) -> None:
    """Replace the numbers in place, which keeps the comments beside them."""
    for module, pattern, values in (
        (weights, r"(?m)^(    (\w+): \w+ = )\S+", params.person.fixed),
        (weights, r"(?m)^(    (\w+)=)[^,]+", params.person.moving),
        (appearance, r"(?m)^(    (\w+): \w+ = )\S+", params.person.learning),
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
    parser.add_argument("--in-sample", action="store_true", help="leave no clip out, which is slow")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        runs = list(cases(arguments.clips, Path(scratch)))
        clips, stage = [run.labelled for run in runs], Stage(FREE, SCHEDULE)
        trials = []
        for trial, _ in search(clips, scene.Params(), [stage], 0, budget=REPLAY_BYTES):
            print(f"round {len(trials)}: error {trial.error():.4f}", flush=True)
            trials.append(trial)
        start, on_all = trials[0], min(trials, key=Trial.error)
        if arguments.write:
            write(rounded(on_all.params))
        print(f"{'F':32}  start  in sample  left out")
        without, scores = {}, {}
        for run, *in_sample in zip(runs, start.scores, on_all.scores, strict=True):
            results = in_sample
            if not arguments.in_sample:
                if run.clip not in without:
                    without[run.clip] = fitted_without(run.clip, runs, start)
                results.append(run.labelled.run(without[run.clip]))
            row = [1 - error_of(result.held_back) for result in results]
            scores.setdefault(run.task, []).append(row)
            show(f"{run.clip}, {run.task}", row)
        for task, rows in scores.items():
            show(f"mean, {task}", np.mean(rows, 0))


def show(name: str, scores: list[float]) -> None:
    print(f"{name:32}", *(f"{score:.4f}    " for score in scores), flush=True)


if __name__ == "__main__":
    main()
