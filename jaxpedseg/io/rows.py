"""The three tables of a result, from people to text and back."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from jaxtyping import Float

from jaxpedseg.io.boxes import read_boxes
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.table import read_table
from jaxpedseg.pose import JOINTS
from jaxpedseg.results import FrameResult, Person

TRACKS, PEOPLE, JOINTS_FILE = "tracks.txt", "people.csv", "joints.csv"

_FLEXIONS = [f"{side}_{joint}_flexion" for joint in ("hip", "knee") for side in ("left", "right")]
_PEOPLE_COLUMNS = ["frame", "time", "id", "heading", *_FLEXIONS, "stance", "visible_share"]
HEADERS = {
    TRACKS: "",
    PEOPLE: ",".join(_PEOPLE_COLUMNS) + "\n",
    JOINTS_FILE: "frame,time,id,joint,x,y,confidence,visible\n",
}

Skeletons = dict[tuple[int, int], Float[np.ndarray, "joints 4"]]
"""By frame and id: x, y, confidence and visibility of each joint; NaN for one left out."""


def rows_of(frame: FrameResult) -> dict[str, str]:
    """The text that one frame adds to each table."""
    return {
        name: "".join(row for person in frame.people for row in rows(frame, person))
        for name, rows in ((TRACKS, _track), (PEOPLE, _person), (JOINTS_FILE, _joints))
    }


def track_row(frame: int, person: int, box: Float[np.ndarray, "4"], confidence: float) -> str:
    left, top, width, height = box.tolist()
    place = f"{left + 1:.2f},{top + 1:.2f},{width:.2f},{height:.2f}"
    return f"{frame},{person},{place},{confidence:.3f},-1,-1,-1\n"


def read_joints(path: Path) -> Skeletons:
    """A row with an empty x counts as left out."""
    columns = dict.fromkeys(("frame", "id", "joint", "x", "y", "confidence", "visible"), ())
    skeletons: Skeletons = defaultdict(lambda: np.full((len(JOINTS), 4), np.nan, np.float32))
    for row in read_table(path, columns, required=5, needs_header=True):
        name = row.text("joint").lower().replace(" ", "_")
        if name not in JOINTS:
            raise row.error("joint", "head_top, neck, or a name such as left_knee")
        if row.text("x"):
            joint = skeletons[row.frame(), row.integer("id")][JOINTS.index(name)]
            if not np.isnan(joint[0]):
                raise InputError(f"{row.place}: {name} stands twice for this frame and id")
            joint[:] = (
                row.number("x"),
                row.number("y"),
                row.number("confidence", 1),
                row.flag("visible"),
            )
    return dict(skeletons)


def read_people(folder: Path, labels: dict[int, int], frames: int) -> dict[int, list[Person]]:
    """Everyone in the first `frames` frames, by frame. `labels` has the ids that are not their
    own mask value."""
    skeletons = read_joints(folder / JOINTS_FILE)
    table = read_table(folder / PEOPLE, dict.fromkeys(_PEOPLE_COLUMNS, ()), len(_PEOPLE_COLUMNS))
    details = {(row.frame(), row.integer("id")): row for row in table}
    people = defaultdict(list)
    for track in read_boxes(folder / TRACKS):
        key = track.frame, track.id
        if track.frame > frames:
            break
        if key not in details or key not in skeletons:
            raise InputError(
                f"{track.place}: this person is missing from {PEOPLE} or {JOINTS_FILE}"
            )
        row, skeleton = details[key], skeletons[key]
        hip, knee = np.array([row.number(name) for name in _FLEXIONS], np.float32).reshape(2, 2)
        person = Person(
            id=track.id,
            label=labels.get(track.id, track.id),
            box=np.array(track.box, np.float32),
            confidence=track.confidence,
            joints=skeleton[:, :2],
            joint_confidence=skeleton[:, 2],
            joint_visible=skeleton[:, 3] == 1,
            heading=row.number("heading"),
            hip_flexion=hip,
            knee_flexion=knee,
            stance=row.text("stance"),
            visible_share=row.number("visible_share"),
        )
        people[track.frame].append(person)
    return dict(people)


def _track(frame: FrameResult, person: Person) -> Iterator[str]:
    yield track_row(frame.number, person.id, person.box, person.confidence)


def _person(frame: FrameResult, person: Person) -> Iterator[str]:
    angles = ",".join(
        f"{a:.1f}" for a in (person.heading, *person.hip_flexion, *person.knee_flexion)
    )
    yield f"{_start(frame, person)},{angles},{person.stance},{person.visible_share:.3f}\n"


def _joints(frame: FrameResult, person: Person) -> Iterator[str]:
    start = _start(frame, person)
    columns = (a.tolist() for a in (person.joints, person.joint_confidence, person.joint_visible))
    for name, (x, y), confidence, visible in zip(JOINTS, *columns, strict=True):
        yield f"{start},{name},{x:.2f},{y:.2f},{confidence:.3f},{visible:d}\n"


def _start(frame: FrameResult, person: Person) -> str:
    return f"{frame.number},{frame.time:.6f},{person.id}"
