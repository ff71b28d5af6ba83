"""Gait: a table, a plot and a page for each person, and tables of everyone's strides."""

import csv
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from jaxpedseg.exports.job import Job
from jaxpedseg.gait.analysis import ANGLES, UNITS, Gait, gaits_in
from jaxpedseg.gait.page import page
from jaxpedseg.gait.plot import plot
from jaxpedseg.gait.strides import Stride
from jaxpedseg.joints import SIDES

_STRIDE = Stride._fields[1:-1]
_HIP_AND_KNEE = [f"{side}_{joint}_flexion" for joint in ANGLES[:2] for side in SIDES]
_FRAME = (
    *("frame", "time", *_HIP_AND_KNEE, "heading", "confidence"),
    *("heel_strike", "heel_strike_time", "cadence", "toe_off", "toe_off_time"),
    *(f"{side}_ankle_flexion" for side in SIDES),
)
_TABLES = {
    "summary": (
        *("id", "start", "end", "heel_strikes", "cadence", "left_step_time", "right_step_time"),
        *("sides_confidence", "notes"),
    ),
    "figures": (
        *("id", "figure", "unit"),
        *(f"{side}_{what}" for what in ("mean", "sd", "count") for side in SIDES),
        *("asymmetry", "reason"),
    ),
    "strides": ("id", "stride", "side", *_STRIDE),
    "curves": ("id", "stride", "side", "joint", *range(101)),
}


def write(job: Job, folder: Path) -> None:
    job.counts.update({"people": 0, "heel strikes": 0, "strides": 0})
    summaries = {}
    with ExitStack() as stack:

        def table(name: object, header: tuple, within: ExitStack = stack) -> Any:
            file = within.enter_context((folder / f"{name}.csv").open("w", newline=""))
            (writer := csv.writer(file, lineterminator="\n")).writerow(header)
            return writer

        summary, figures, strides, curves = (table(*each) for each in _TABLES.items())
        for person, gait in gaits_in(
            job.frames, job.last_frames, job.footage.about, job.height, job.fps
        ):
            with ExitStack() as own:
                table(person, _FRAME, own).writerows(_frames(gait))
            plot(gait, f"Person {person}").savefig(folder / f"{person}.png")
            (folder / f"{person}.html").write_text(page(person, gait, job.footage), "utf-8")
            summaries[person] = _summary(gait)
            figures.writerows([person, *row] for row in _figures(gait))
            for number, stride in enumerate(gait.strides, 1):
                name, values = (person, number, stride.side), stride[1:-1]
                strides.writerow([*name, *_times(gait, values[:2]), *_cells(values[2:], 3)])
                for joint, curve in zip(ANGLES, stride.curves, strict=True):
                    curves.writerow([*name, joint, *_cells(curve, 1)])
            counts = {"people": 1, "heel strikes": len(gait.steps), "strides": len(gait.strides)}
            job.counts.update(counts)
        summary.writerows([person, *summaries[person]] for person in sorted(summaries))


def _summary(gait: Gait) -> list[object]:
    return [
        *_times(gait, gait.track.time[[0, -1]]),
        len(gait.steps),
        *_cells([gait.cadence], 1),
        *_cells([*map(gait.median_step_time, SIDES), gait.sides_confidence], 3),
        "; ".join(gait.notes),
    ]


def _figures(gait: Gait) -> Iterator[list[object]]:
    for name, figure in gait.figures.items():
        values = _cells([*figure.mean, *figure.spread], 1 if UNITS[name] == "degrees" else 3)
        asymmetry = _cells([figure.asymmetry], 1)
        yield [name, UNITS[name], *values, *figure.counts, *asymmetry, figure.reason]


def _frames(gait: Gait) -> Iterator[list[object]]:
    track = gait.track
    middles = (track.time[1:] + track.time[:-1]) / 2

    def by_row(events: list[tuple[float, str]]) -> dict[int, list[str]]:
        return {int(np.searchsorted(middles, t)): [side, *_times(gait, [t])] for t, side in events}

    strikes = by_row([(step.heel_strike, step.side) for step in gait.steps])
    offs = by_row([(time, SIDES[side]) for time, side in gait.toe_offs])
    cadences = np.full(len(track.time), np.nan)
    for before, step in pairwise(gait.steps):
        first, last = np.searchsorted(middles, [before.heel_strike, step.heel_strike]) + 1
        cadences[first:last] = 60 / step.step_time
    for row, (hips, knees, ankles) in enumerate(gait.flexion):
        yield [
            track.frames[row],
            *_times(gait, [track.time[row]], 6),
            *_cells([*hips, *knees, track.heading[row]], 1),
            *_cells([track.confidence[row]], 2),
            *strikes.get(row, ("", "")),
            *_cells([cadences[row]], 1),
            *offs.get(row, ("", "")),
            *_cells(ankles, 1),
        ]


def _times(gait: Gait, times: Any, digits: int = 3) -> list[str]:
    return _cells([time if gait.timed else np.nan for time in times], digits)


def _cells(values: Any, digits: int) -> list[str]:
    return ["" if np.isnan(value) else f"{value:.{digits}f}" for value in values]
