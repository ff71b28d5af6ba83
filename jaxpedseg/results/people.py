"""The people of a result folder, read back from its three tables one frame at a time."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxpedseg.io.boxes import BoxRow, box_rows, boxes_of
from jaxpedseg.io.joints import joint_rows, no_skeleton, skeletons_of
from jaxpedseg.io.table import Row, read_table
from jaxpedseg.joints import SIDES
from jaxpedseg.results.person import Person
from jaxpedseg.results.rows import HEADERS, JOINTS_FILE, PEOPLE, TRACKS

_NO_DETAILS = Row("", {})


class FramePeople(NamedTuple):
    """Who is in one frame."""

    people: tuple[Person, ...] = ()
    time: float | None = None


def read_people(
    folder: Path, frames: Sequence[int], labels: Mapping[int, int]
) -> Iterator[FramePeople]:
    """One for each of some increasing frames. `labels` has the ids that are not their mask value.

    tracks.txt says who is there. What a correction has taken from the other tables is NaN.
    """
    readers = {TRACKS: box_rows, JOINTS_FILE: joint_rows, PEOPLE: _detail_rows}
    tables = (_at_frames(frames, folder / name, read) for name, read in readers.items())
    for tracks, joints, rows in zip(*tables, strict=True):
        skeletons, details = skeletons_of(joints), {row.integer("id"): row for row in rows}
        people = tuple(
            _person(
                track,
                labels.get(track.id, track.id),
                skeletons.get((track.frame, track.id), no_skeleton()),
                details.get(track.id, _NO_DETAILS),
            )
            for track in boxes_of(tracks)
        )
        yield FramePeople(people, rows[0].number("time") if rows else None)


def last_frames(folder: Path) -> dict[int, int]:
    """The last frame of each id."""
    last: dict[int, int] = {}
    for row in box_rows(folder / TRACKS) if (folder / TRACKS).exists() else ():
        person = row.integer("id")
        last[person] = max(row.frame(), last.get(person, 0))
    return last


def _at_frames(
    frames: Sequence[int], path: Path, read: Callable[[Path], Iterator[Row]]
) -> Iterator[list[Row]]:
    """Each frame's rows. A table is held in memory only if someone has changed their order."""

    def rows() -> Iterator[Row]:
        return read(path) if path.exists() else iter(())

    ordered = all(a <= b for a, b in itertools.pairwise(map(Row.frame, rows())))
    groups = itertools.groupby(rows() if ordered else sorted(rows(), key=Row.frame), Row.frame)
    number, group = next(groups, (math.inf, ()))
    for frame in frames:
        while number < frame:
            number, group = next(groups, (math.inf, ()))
        yield list(group) if number == frame else []


def _detail_rows(path: Path) -> Iterator[Row]:
    columns = HEADERS[PEOPLE].strip().split(",")
    return read_table(path, dict.fromkeys(columns, ()), required=columns.index("sides_confidence"))


def _person(track: BoxRow, label: int, skeleton: Float[np.ndarray, "joints 4"], row: Row) -> Person:
    hip, knee = (
        np.array([row.number(f"{side}_{joint}_flexion", math.nan) for side in SIDES], np.float32)
        for joint in ("hip", "knee")
    )
    return Person(
        id=track.id,
        label=label,
        box=np.array(track.box, np.float32),
        confidence=track.confidence,
        joints=skeleton[:, :2],
        joint_confidence=skeleton[:, 2],
        joint_visible=skeleton[:, 3] == 1,
        heading=row.number("heading", math.nan),
        hip_flexion=hip,
        knee_flexion=knee,
        stance=row.text("stance"),
        visible_share=row.number("visible_share", math.nan),
        sides_confidence=row.number("sides_confidence", math.nan),
    )
