"""Replays cut from a run at its labelled frames, within a budget of memory."""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import PyTree

from jaxpedseg import person, pose, scene, tuning
from jaxpedseg.evaluation import metrics
from jaxpedseg.pipeline.prompts.given import rounded_up
from jaxpedseg.pipeline.tracking import Moment, Tracking
from jaxpedseg.results.labels import has_ids
from jaxpedseg.scene.finding import found_in
from jaxpedseg.scene.views import shared_by, view_of
from jaxpedseg.tuning.fitting import targets
from jaxpedseg.tuning.fitting.batches import Recording, stacked
from jaxpedseg.tuning.fitting.dataset import Dataset


class Recorder:
    """Takes the moments before each training frame. Past `budget` bytes, it keeps a fair sample."""

    def __init__(
        self,
        dataset: Dataset,
        tracking: Tracking,
        params: scene.Params,
        kinds: Sequence[type[tuning.Replay]],
        span: int,
        budget: int,
    ) -> None:
        self._dataset, self._tracking, self._params, self._budget = (
            dataset,
            tracking,
            params,
            budget,
        )
        self._recent: deque[Moment] = deque(maxlen=span)
        self._kept: dict[type, list[tuple[float, Any]]] = {kind: [] for kind in kinds}
        self._random = np.random.default_rng(0)
        self._wanted = {frame - back for frame in dataset.training for back in range(span)}

    def recording(self, kind: type[tuning.Replay]) -> Recording:
        config, replays = self._tracking.config, [replay for _, replay in sorted(self._kept[kind])]
        # Without the scene's shapes, one compiled step serves every clip.
        whole = kind is tuning.SceneReplay
        return Recording(config if whole else scene.Config(person=config.person), replays)

    def wants(self, number: int) -> bool:
        return number in self._wanted

    def add(self, moment: Moment) -> None:
        self._recent.append(moment)
        if moment.number not in self._dataset.training:
            return
        for replay in self._cut(list(self._recent)):
            kept = self._kept[type(replay)]
            heapq.heappush(kept, (self._random.random(), replay))
            size = sum(leaf.nbytes for leaf in jax.tree.leaves(replay))
            if len(kept) > max(self._budget // len(self._kept) // size, 1):
                heapq.heappop(kept)

    def _cut(self, moments: list[Any]) -> Iterator[tuning.Replay]:
        first, last = moments[0], moments[-1]
        truth = self._dataset.truth(last.number).squared(self._tracking.squaring)
        tracks = last.record.tracks
        reported = (tracks.ids != 0) & tracks.confirmed
        # A gradient's memory grows with the slots, and those in use are the first.
        used = np.flatnonzero(np.any([moment.record.tracks.ids for moment in moments], 0))
        reported = reported[: rounded_up(int(used.max(initial=0)) + 1)]
        masks = self._mask_targets(truth, last, reported)
        labelled = [slot for slot, target in enumerate(masks) if target.loss_weights.any()]
        if tuning.RetouchReplay in self._kept:
            for slot in labelled:
                posed, coefficients = _row(
                    (_poses(last), last.after.following.masks.coefficients), slot
                )
                yield tuning.RetouchReplay(self._view(last, slot), posed, coefficients, masks[slot])
        if len(moments) != self._recent.maxlen:
            return
        if tuning.SceneReplay in self._kept:
            joints = _joint_targets(truth, last, reported)
            if labelled or any(target.loss_weights.any() for target in joints):
                state = _first_slots(first.before, len(reported))
                seen = stacked([moment.seen for moment in moments])
                yield tuning.SceneReplay(state, seen, stacked(masks), stacked(joints))
        if tuning.PersonReplay in self._kept:
            since = first.record.tracks
            for slot in labelled:
                if since.ids[slot] == tracks.ids[slot] and not since.born[slot]:
                    yield tuning.PersonReplay(
                        _row(first.before.following.people.appearance, slot),
                        stacked([self._view(moment, slot) for moment in moments]),
                        stacked([_row(_poses(moment), slot) for moment in moments]),
                        stacked([moment.record.dt for moment in moments]),
                        masks[slot],
                    )

    def _view(self, moment: Moment, slot: int) -> person.View:
        """What a person saw. A run keeps none of it, so it is cut again."""
        seen = self._tracking.padded(moment.seen)
        found = found_in(moment.after.finding, moment.record.tracks, moment.record.dt)
        shared = shared_by(self._params, moment.before.following.people, seen, found)
        return jax.device_get(_view_of(self._tracking.config.person.window, shared, slot))

    def _mask_targets(
        self, truth: targets.Truth, moment: Any, reported: np.ndarray
    ) -> list[tuning.MaskTarget]:
        """One for each slot. Someone whom a run may never report has no weight in the loss."""
        owners, masks = moment.owners, moment.after.following.masks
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
                self._dataset.usual_area() * owners.size / np.prod(self._dataset.shape),
                each_person,
            )
            for slot, counts in enumerate(reported)
        ]


_view_of = jax.jit(view_of, static_argnums=0)
_joints = jax.jit(jax.vmap(pose.joints))


def _joint_targets(
    truth: targets.Truth, moment: Any, reported: np.ndarray
) -> list[tuning.JointTarget]:
    heights, slots = moment.record.tracks.boxes[: len(reported), 3], np.flatnonzero(reported)
    matches = metrics.match_skeletons(
        truth.skeletons, list(np.array(_joints(_poses(moment)))[slots])
    )
    skeletons = {
        int(slots[match.reported]): skeleton
        for skeleton, match in zip(truth.skeletons, matches, strict=True)
        if metrics.mean_error(match.fitted) < metrics.MISSED_JOINT
    }
    return [targets.joint_target(skeletons.get(slot), h) for slot, h in enumerate(heights)]


def _first_slots(state: scene.State, count: int) -> scene.State:
    first, second = state
    table, predictions, looked, own, people, masks = _row(
        (*first.tracks[:4], second.people, second.masks), slice(count)
    )
    tracks = first.tracks._replace(table=table, predictions=predictions, looked=looked, own=own)
    return scene.State(first._replace(tracks=tracks), second._replace(people=people, masks=masks))


def _poses(moment: Moment) -> pose.Pose:
    return moment.record.figures.pose


def _row(tree: PyTree, index: int | slice) -> PyTree:
    """A copy, which lets go of the other rows."""
    return jax.tree.map(lambda leaf: np.array(leaf[index]), tree)
