"""For each person, a table and a plot of their flexion and heel strikes; and a summary of all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from jaxpedseg.exports.gait import Gait, plot
from jaxpedseg.exports.job import Job
from jaxpedseg.io.errors import log
from jaxpedseg.joints import JOINTS, SIDES
from jaxpedseg.results.folder import checksum
from jaxpedseg.results.rows import JOINTS_FILE

_FLEXIONS = ",".join(f"{side}_{joint}_flexion" for joint in ("hip", "knee") for side in SIDES)
_HEADER = f"frame,time,{_FLEXIONS},heading,confidence,heel_strike,heel_strike_time,cadence\n"
_SUMMARY = "id,start,end,heel_strikes,cadence,left_step_time,right_step_time\n"
_KNEES_AND_ANKLES = slice(JOINTS.index("left_knee"), None)


def write(job: Job, folder: Path) -> None:
    _warn_of_corrected_joints(job)
    summary = {}
    job.counts.update({"people": 0, "heel strikes": 0})
    for person, gait in _gaits(job):
        (folder / f"{person}.csv").write_text(_HEADER + "".join(_rows(gait)))
        plot(gait, f"Person {person}").savefig(folder / f"{person}.png")
        figures = _cells([gait.cadence()], 1), _cells(map(gait.step_time, (0, 1)), 3)
        span = _cells(gait.time[[0, -1]], 3)
        summary[person] = f"{person},{span},{len(gait.strikes)},{','.join(figures)}\n"
        job.counts.update({"people": 1, "heel strikes": len(gait.strikes)})
    (folder / "summary.csv").write_text(_SUMMARY + "".join(summary[i] for i in sorted(summary)))


def _gaits(job: Job) -> Iterator[tuple[int, Gait]]:
    """Each person's as soon as they have left, so that only those in sight are held."""
    tracks: dict[int, list[tuple[float, ...]]] = defaultdict(list)
    for frame in job.frames:
        for person in frame.people:
            flexion = *person.hip_flexion, *person.knee_flexion
            confidence = np.nan_to_num(person.joint_confidence[_KNEES_AND_ANKLES], nan=1).mean()
            if np.isfinite(flexion).all():
                row = frame.number, frame.time, *flexion, person.heading, confidence
                tracks[person.id].append(row)
        for gone in [i for i in tracks if job.last_frames[i] <= frame.number]:
            yield gone, _gait(tracks.pop(gone))
    yield from ((person, _gait(rows)) for person, rows in tracks.items())


def _gait(rows: list[tuple[float, ...]]) -> Gait:
    frames, time, *flexion, heading, confidence = np.array(rows, float).T
    legs = np.transpose(flexion).reshape(-1, 2, 2)
    return Gait.of(frames.astype(int), time, legs, heading, confidence)


def _rows(gait: Gait) -> Iterator[str]:
    strikes = {strike.row: f"{SIDES[strike.side]},{strike.time:.3f}" for strike in gait.strikes}
    for row, cadence in enumerate(gait.cadences()):
        moment = f"{gait.frames[row]},{gait.time[row]:.6f}"
        angles = _cells([*gait.flexion[row].flat, gait.heading[row]], 1)
        steps = f"{strikes.get(row, ',')},{_cells([cadence], 1)}"
        yield f"{moment},{angles},{gait.confidence[row]:.2f},{steps}\n"


def _cells(values: Iterable[float], digits: int) -> str:
    return ",".join("" if np.isnan(value) else f"{value:.{digits}f}" for value in values)


def _warn_of_corrected_joints(job: Job) -> None:
    written, folder = job.result.record.get("files", {}).get(JOINTS_FILE), job.result.folder
    if written and folder and (file := folder / JOINTS_FILE).exists() and checksum(file) != written:
        log.warning(f"{JOINTS_FILE} was edited, but the angles are those of people.csv")
