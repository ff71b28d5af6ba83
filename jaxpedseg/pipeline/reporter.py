"""Who is who: from the scan's slots and ids to those that users see."""

import itertools
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import cv2
import numpy as np

from jaxpedseg.io.boxes import UNLINKED, BoxRow
from jaxpedseg.io.errors import InputError
from jaxpedseg.pose.sides import confidence
from jaxpedseg.results.person import LARGEST_LABEL, Person

FIRST_TRACKER_ID = LARGEST_LABEL + 1
"""Inside the scan a given id goes by its mask value, so the tracker counts from above those."""


class Reporter:
    """Maps the ids inside the scan to those that users see, and to their values in the masks.

    The ids of `rows` and those `named` are kept. Other people are counted from `first_free`.
    """

    def __init__(
        self, rows: Sequence[BoxRow] = (), named: Iterable[int] = (), first_free: int = 1
    ) -> None:
        given = sorted({row.id for row in rows}.union(named) - {UNLINKED})
        if len(given) >= LARGEST_LABEL:
            raise InputError(f"the boxes have {len(given)} ids; the limit is {LARGEST_LABEL - 1}")
        self._taken = taken = set(given)
        free = (value for value in itertools.count(first_free) if value not in taken)
        self.labels = {i: i if 1 <= i <= LARGEST_LABEL else next(free) for i in given}
        """The mask value of each given id, and of any other id that is not its own."""
        self._names = {label: (person, label) for person, label in self.labels.items()}
        self._new_ids = free
        used = set(self.labels.values())
        self._spare_labels = itertools.cycle(v for v in range(1, FIRST_TRACKER_ID) if v not in used)
        self._lock = threading.Lock()  # Evidence is gathered in the thread that decodes.

    def label_of(self, person: int) -> int:
        """The mask value of a given id, which may be new."""
        if not isinstance(person, Integral):
            raise TypeError(f"a clue's id must be an integer or None, not {type(person).__name__}")
        with self._lock:
            if (person := int(person)) not in self.labels:
                if person in self._taken:
                    raise InputError(f"a clue has id {person}, which someone else was given")
                label = person if 1 <= person <= LARGEST_LABEL else next(self._new_ids)
                if label > LARGEST_LABEL:
                    raise InputError(f"the clues have over {LARGEST_LABEL} ids, which is the limit")
                self._taken |= {person, label}
                self.labels[person], self._names[label] = label, (person, label)
            return self.labels[person]

    def report(
        self, owners: np.ndarray, people: Any, sides: Any = None
    ) -> tuple[np.ndarray, tuple[Person, ...]]:
        """The mask of ids and the people, from a frame's slots. A slot with id 0 is erased.

        `sides` has the log odds of each slot's left and right, in place of the scan's own.
        """
        labels, found = np.zeros(256, np.uint16), []
        for slot in sorted(np.flatnonzero(people.ids), key=people.ids.__getitem__):
            row = people._make(np.array(field[slot]) for field in people)
            person, label = self._name(int(row.ids))
            labels[slot + 1] = label
            found.append(
                Person(
                    id=person,
                    label=label,
                    box=_clipped(row.boxes, owners.shape),
                    confidence=float(row.confidence),
                    joints=row.joints,
                    joint_confidence=row.joint_confidence,
                    joint_visible=row.joint_visible,
                    heading=float(np.degrees(row.heading) % 360),
                    hip_flexion=np.degrees(row.hip_flexion),
                    knee_flexion=np.degrees(row.knee_flexion),
                    stance=("left", "right")[row.stance],
                    visible_share=float(row.visible_share),
                    sides_confidence=float(row.sides_confidence),
                )
            )
            if sides is not None:
                sure = float(confidence(sides)[slot])
                named = found[-1] if sides[slot] >= 0 else found[-1].sides_exchanged()
                found[-1] = replace(named, sides_confidence=sure)
        return cv2.LUT(owners, labels), tuple(sorted(found, key=lambda person: person.id))

    def start_again(self) -> None:
        """Before a scan whose tracker counts its people anew."""
        with self._lock:
            self._names = {inner: n for inner, n in self._names.items() if inner < FIRST_TRACKER_ID}

    def _name(self, inner: int) -> tuple[int, int]:
        """The id and the mask value. The tracker's ids have holes, so they are counted anew."""
        if inner not in self._names:
            with self._lock:
                person = label = next(self._new_ids)
                self._taken.add(person)
            if person > LARGEST_LABEL:  # After weeks on a stream; its first holder is long gone.
                label = self.labels[person] = next(self._spare_labels)
            self._names[inner] = person, label
        return self._names[inner]


def _clipped(box: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    size = np.array(shape[::-1], np.float32)
    start = np.clip(box[:2], 0, size - 1)
    return np.concatenate([start, np.clip(box[:2] + box[2:], start + 1, size) - start])
