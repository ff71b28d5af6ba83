"""For OpenSim: each person's markers in a .trc file, and their angles in a .mot file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from jaxpedseg.exports.job import Job
from jaxpedseg.gait.analysis import Gait, gaits_in
from jaxpedseg.gait.markers import markers
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.joints import JOINTS

COORDINATES = [
    f"{name}_{side}" for name in ("hip_flexion", "knee_angle", "ankle_angle") for side in "lr"
]
"""As Rajagopal's model has them, whose knee is positive in flexion."""


def write(job: Job, folder: Path) -> None:
    job.counts.update({"people": 0, "with markers": 0})
    unmeasured, unseen = [], []
    for person, gait in gaits_in(
        job.frames, job.last_frames, job.footage.about, job.height, job.fps
    ):
        if not gait.timed:
            raise InputError("OpenSim needs times, and the frame rate is not known: give --fps")
        rows = np.isfinite(gait.flexion[:, :2]).all((1, 2))
        if rows.sum() < 2:
            unseen.append(person)
            continue
        _write_angles(folder / f"{person}.mot", gait, rows)
        if np.isnan(gait.height):
            unmeasured.append(person)
        else:
            _write_markers(folder / f"{person}.trc", gait, rows)
        job.counts.update({"people": 1, "with markers": int(gait.height > 0)})
    for people, what in (
        (unseen, "were not seen from the side, and are left out"),
        (unmeasured, "have no markers, which are in metres: give --height"),
    ):
        if people:
            log.warning(f"{len(people)} people, such as id {min(people)}, {what}")


def _write_angles(path: Path, gait: Gait, rows: np.ndarray) -> None:
    table = np.c_[gait.track.time, gait.flexion.reshape(len(rows), -1)][rows]
    known = np.isfinite(table).any(0)  # A result without feet has no ankle angles.
    sizes = f"nRows={len(table)}", f"nColumns={known.sum()}"
    names = "\t".join(np.array(["time", *COORDINATES])[known])
    header = "\n".join(["Coordinates", "version=1", *sizes, "inDegrees=yes", "endheader", names])
    np.savetxt(path, table[:, known], "%.6f", "\t", header=header, comments="")


def _write_markers(path: Path, gait: Gait, rows: np.ndarray) -> None:
    points = markers(gait)[rows]
    known = np.isfinite(points).all(2).any(0)
    names, frames, time = np.array(JOINTS)[known], gait.track.frames[rows], gait.track.time[rows]
    rate = f"{1 / np.median(np.diff(time)):.4f}"
    facts = {
        **dict.fromkeys(("DataRate", "CameraRate"), rate),
        **{"NumFrames": len(time), "NumMarkers": len(names), "Units": "m", "OrigDataRate": rate},
        **{"OrigDataStartFrame": frames[0], "OrigNumFrames": len(time)},
    }
    lines: tuple[Iterable[object], ...] = (
        ["PathFileType", 4, "(X/Y/Z)", path.name],
        facts,
        facts.values(),
        ["Frame#", "Time", *(f"{name}\t\t" for name in names)],
        ["", "", *(f"{axis}{index + 1}" for index in range(len(names)) for axis in "XYZ")],
        [],
    )
    header = "\n".join("\t".join(map(str, line)) for line in lines)
    table = np.c_[frames, time, points[:, known].reshape(len(time), -1)]
    formats = ["%d"] + ["%.6f"] * (table.shape[1] - 1)
    np.savetxt(path, table, formats, "\t", header=header, comments="")
