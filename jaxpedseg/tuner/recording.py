"""Replays cut from a run at its labelled frames, within a budget of memory."""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import PyTree

from jaxpedseg import tuning
from jaxpedseg.io.labels import has_ids
from jaxpedseg.pose import Pose
from jaxpedseg.tuner import targets
from jaxpedseg.tuner.batches import stacked
from jaxpedseg.tuner.footage import Moment
from jaxpedseg.tuner.lessons import Lessons


class Recorder:
    """Takes the moments before each taught frame. Past `budget` bytes, it keeps a fair sample."""

    def __init__(
        self, lessons: Lessons, kinds: Sequence[type[tuning.Replay]], span: int, budget: int
    ) -> None:
        self._lessons, self._budget = lessons, budget
        self._recent: deque[Moment] = deque(maxlen=span)
        self._kept: dict[type, list[tuple[float, tuning.Replay]]] = {kind: [] for kind in kinds}
        self._random = np.random.default_rng(0)
        self._wanted = {frame - back for frame in lessons.taught for back in range(span)}

    def replays(self, kind: type[tuning.Replay]) -> list[tuning.Replay]:
        return [replay for _, replay in sorted(self._kept[kind])]

    def wants(self, number: int) -> bool:
        return number in self._wanted

    def add(self, moment: Moment) -> None:
        self._recent.append(moment)
        if moment.number not in self._lessons.taught:
            return
        for replay in self._cut(jax.device_get(list(self._recent))):
            kept = self._kept[type(replay)]
            heapq.heappush(kept, (self._random.random(), replay))
            size = sum(leaf.nbytes for leaf in jax.tree.leaves(replay))
            if len(kept) > max(self._budget // len(self._kept) // size, 1):
                heapq.heappop(kept)

    def _cut(self, moments: list[Any]) -> Iterator[tuning.Replay]:
        first, last = moments[0], moments[-1]
        truth, tracks = self._lessons.truth(last.number), last.output.record.tracks
        reported = (tracks.ids != 0) & tracks.confirmed
        masks = self._mask_targets(truth, last, reported)
        taught = [slot for slot, target in enumerate(masks) if target.stakes.any()]
        if tuning.RetouchReplay in self._kept:
            found = last.output.views, _poses(last), last.output.masks.coefficients
            for slot in taught:
                view, pose, coefficients = _row(found, slot)
                yield tuning.RetouchReplay(view, pose, coefficients, masks[slot])
        if len(moments) != self._recent.maxlen:
            return
        if tuning.SceneReplay in self._kept:
            joints = _joint_targets(truth, last, reported)
            if taught or any(target.stakes.any() for target in joints):
                seen = stacked([moment.seen for moment in moments])
                yield tuning.SceneReplay(first.before, seen, stacked(masks), stacked(joints))
        if tuning.PersonReplay in self._kept:
            since = first.output.record.tracks
            for slot in taught:
                if since.ids[slot] == tracks.ids[slot] and not since.born[slot]:
                    yield tuning.PersonReplay(
                        _row(first.before.people.appearance, slot),
                        stacked([_row(moment.output.views, slot) for moment in moments]),
                        stacked([_row(_poses(moment), slot) for moment in moments]),
                        stacked([moment.seen.dt for moment in moments]),
                        masks[slot],
                    )

    def _mask_targets(
        self, truth: targets.Truth, moment: Any, reported: np.ndarray
    ) -> list[tuning.MaskTarget]:
        """One for each slot. Nothing is at stake for someone whom a run may never report."""
        owners, masks = moment.output.owners, moment.output.masks
        unscored = np.full(owners.shape, targets.UNSCORED)
        if truth.mask is None:
            wanted, each_person = unscored, False
        else:
            wanted = targets.true_owners(truth.mask, truth.scored, owners)
            wanted[np.isin(wanted, np.flatnonzero(~reported) + 1)] = targets.UNSCORED
            each_person = has_ids(truth.mask)
        return [
            targets.mask_target(
                moment.seen.frame,
                wanted if counts else unscored,
                slot,
                _row(masks.window, slot),
                masks.coefficients.shape[1:3],
                self._lessons.usual_area(),
                each_person,
            )
            for slot, counts in enumerate(reported)
        ]


def _joint_targets(
    truth: targets.Truth, moment: Any, reported: np.ndarray
) -> list[tuning.JointTarget]:
    heights, slots = moment.output.record.tracks.boxes[:, 3], np.flatnonzero(reported)
    matched = targets.matched_skeletons(truth.skeletons, moment.joints[slots], heights[slots])
    skeletons = {int(slots[index]): skeleton for index, (skeleton, _) in matched.items()}
    return [targets.joint_target(skeletons.get(slot), h) for slot, h in enumerate(heights)]


def _poses(moment: Moment) -> Pose:
    return moment.output.record.figures.pose


def _row(tree: PyTree, index: int) -> PyTree:
    """A copy, which lets go of the other rows."""
    return jax.tree.map(lambda leaf: np.array(leaf[index]), tree)
