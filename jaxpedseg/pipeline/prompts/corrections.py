"""Labelled frames as corrections of a plain run, which tells who was who and who was erased."""

import itertools
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import scipy  # Its modules load when first used, which spares other runs a second.

from jaxpedseg.io.boxes import BoxRow
from jaxpedseg.pipeline.prompts.backwards import box_with_mask
from jaxpedseg.pipeline.prompts.labelled import Labelled
from jaxpedseg.results.frames import FrameResult

SAME, COPIED = 0.3, 0.97  # overlaps of two masks: of one person; of one that nobody has redrawn
SHOWN = 0.05  # of a box that its person's pixels must fill, for a mask to say that they are absent


class Corrections:
    """`run` is the plain run, which is read as far as the last mask that has ids."""

    def __init__(self, labelled: Labelled, run: Iterable[FrameResult]) -> None:
        self._labelled, self._copied = labelled, False
        self._ids: dict[int, int] = {}
        """From the plain run's ids to those of the labels."""
        self._present: dict[int, dict[int, bool]] = defaultdict(dict)
        boxes, number, last = [], 0, max(labelled.shown)
        for frame in run:
            number = frame.number
            boxes += [(number, p.id, box_with_mask(p, frame.mask)) for p in frame.people]
            if number in labelled.shown:
                self._compare(frame)
            if number >= last:
                break
        erased = {own for own, seen in self._present.items() if not all(seen.values())}
        kept = {own for _, own, _ in boxes} if self._copied else erased
        rows = {
            (frame, id): BoxRow(frame, id, box, 1.0, "the run without labels")
            for frame, own, box in boxes
            if own in kept and frame < labelled.first_frames.get(id := self._id(own), last + 1)
        }
        self.rows = list(rows.values())
        """Everyone's boxes before their first label, so that they keep their ids."""
        self.onward = {row.id for row in self.rows if row.frame == number}
        self._verdicts = {self._id(own): self._present[own] for own in erased}

    def absent(self, frame: int) -> set[int]:
        """Those whom the nearest mask that could show them leaves out. They are still followed, or
        they would be found anew."""
        absent = set()
        for id, seen in self._verdicts.items():
            seen = seen | {n: True for n, ids in self._labelled.shown.items() if id in ids}
            if not seen[min(seen, key=lambda number: abs(number - frame))]:
                absent.add(id)
        return absent

    def _compare(self, frame: FrameResult) -> None:
        clues, scored = (
            self._labelled.clues(frame.number),
            ~np.asarray(self._labelled.ignored(frame.number)),
        )
        masks = {index: clue.mask for index, clue in enumerate(clues) if clue.mask is not None}
        found = np.where(scored, frame.mask, 0)
        labels = [person.label for person in frame.people]
        areas, *shared = (
            np.bincount(values.ravel(), minlength=max(labels, default=0) + 1)[labels]
            for values in (found, *(found[mask] for mask in masks.values()))
        )
        overlaps = np.reshape(
            [
                both / (mask.sum() + areas - both)
                for both, mask in zip(shared, masks.values(), strict=True)
            ],
            (len(masks), len(labels)),
        )
        left_out = {
            p.id
            for p, area in zip(frame.people, areas, strict=True)
            if area > SHOWN * p.box[2:].prod()
        }
        for row, column in zip(
            *scipy.optimize.linear_sum_assignment(overlaps, maximize=True), strict=True
        ):
            if overlaps[row, column] > SAME:
                own, index = frame.people[column].id, list(masks)[row]
                if (id := clues[index].id) is None:
                    self._labelled.name(frame.number, index, id := self._id(own))
                self._ids.setdefault(own, id)
                self._present[own][frame.number] = True
                left_out.discard(own)
        copied = not masks or overlaps.max(initial=0) > COPIED
        self._copied |= copied
        # A mask that was drawn afresh may be meant to pick out a few people to follow.
        for own in left_out if copied or len(left_out) < len(masks) else ():
            self._present[own][frame.number] = False

    def _id(self, own: int) -> int:
        """Someone keeps their id, unless the labels have given it to another."""
        if own not in self._ids:
            taken = {*self._labelled.first_frames, *self._ids.values()}
            self._ids[own] = next(id for id in itertools.count(own) if id not in taken)
        return self._ids[own]
