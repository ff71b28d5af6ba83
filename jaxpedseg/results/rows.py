"""The three tables of a result, from people to text."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from jaxtyping import Float

from jaxpedseg.joints import JOINTS
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.person import Person

TRACKS, PEOPLE, JOINTS_FILE = "tracks.txt", "people.csv", "joints.csv"

_FLEXIONS = [f"{side}_{joint}_flexion" for joint in ("hip", "knee") for side in ("left", "right")]
_PEOPLE_COLUMNS = [
    *("frame", "time", "id", "heading", *_FLEXIONS),
    *("stance", "visible_share", "sides_confidence"),
]
HEADERS = {
    TRACKS: "",
    PEOPLE: ",".join(_PEOPLE_COLUMNS) + "\n",
    JOINTS_FILE: "frame,time,id,joint,x,y,confidence,visible\n",
}


def rows_of(frame: FrameResult) -> dict[str, str]:
    """The text that one frame adds to each table."""
    return {
        name: "".join(row for person in frame.people for row in rows(frame, person))
        for name, rows in ((TRACKS, _track), (PEOPLE, _person), (JOINTS_FILE, _joints))
    }


def track_row(frame: int, person: int, box: Float[np.ndarray, "4"], confidence: float) -> str:
    return f"{frame},{person},{box_cells(box)},{confidence:.3f},-1,-1,-1\n"


def box_cells(box: Float[np.ndarray, "4"]) -> str:
    left, top, width, height = box.tolist()
    # A size that is written as 0 could not be read again.
    return f"{left + 1:.2f},{top + 1:.2f},{max(width, 0.01):.2f},{max(height, 0.01):.2f}"


def _track(frame: FrameResult, person: Person) -> Iterator[str]:
    yield track_row(frame.number, person.id, person.box, person.confidence)


def _person(frame: FrameResult, person: Person) -> Iterator[str]:
    angles = _cells([person.heading, *person.hip_flexion, *person.knee_flexion], 1)
    shares = _cells([person.visible_share, person.sides_confidence], 3)
    yield f"{_start(frame, person)},{angles},{person.stance},{shares}\n"


def _joints(frame: FrameResult, person: Person) -> Iterator[str]:
    start = _start(frame, person)
    columns = (a.tolist() for a in (person.joints, person.joint_confidence, person.joint_visible))
    for name, (x, y), confidence, visible in zip(JOINTS, *columns, strict=True):
        if not math.isnan(x):
            yield f"{start},{name},{x:.2f},{y:.2f},{confidence:.3f},{visible:d}\n"


def _cells(values: Iterable[float], digits: int) -> str:
    """An older or a corrected result may lack some."""
    return ",".join("" if math.isnan(value) else f"{value:.{digits}f}" for value in values)


def _start(frame: FrameResult, person: Person) -> str:
    return f"{frame.number},{frame.time:.6f},{person.id}"
