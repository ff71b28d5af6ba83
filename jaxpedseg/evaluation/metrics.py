"""Scores for masks, skeletons and identities, on NumPy arrays."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Integer
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from jaxpedseg.pose import JOINTS, OTHER_SIDE

type Ids = Integer[np.ndarray, "height width"]
type Skeleton = Float[np.ndarray, "joints 2"]
type BoxesById = Mapping[int, ArrayLike]

MISSED_JOINT = 25.0
"""The error, in % of height, of a joint that was not reported; no joint's error is larger."""
_JOINT_SPAN = 0.944  # from the top of the head to the ankles, in body heights
LEGS = np.array([name.endswith(("hip", "knee", "ankle")) for name in JOINTS])
ARMS = np.array([name.endswith(("shoulder", "elbow", "wrist")) for name in JOINTS])


class Overlap(NamedTuple):
    """Pixel counts. To pool frames, add them up."""

    shared: int
    labelled: int
    reported: int

    @property
    def precision(self) -> float:
        return self.shared / self.reported if self.reported else float(not self.labelled)

    @property
    def recall(self) -> float:
        return self.shared / self.labelled if self.labelled else 1.0

    @property
    def f_measure(self) -> float:
        total = self.labelled + self.reported
        return 2 * self.shared / total if total else 1.0


class SkeletonMatch(NamedTuple):
    reported: int
    """An index, which lies past the end if nobody was left to pair with."""
    named: Float[np.ndarray, " joints"]
    """The errors with the sides as they were named."""
    fitted: Float[np.ndarray, " joints"]
    """And with the sides that fit the legs."""


class Identity(NamedTuple):
    idf1: float
    mota: float
    switches: int


def overlap(truth: Bool[np.ndarray, "*pixels"], found: Bool[np.ndarray, "*pixels"]) -> Overlap:
    return Overlap(*(int(np.count_nonzero(mask)) for mask in (truth & found, truth, found)))


def person_f_measures(truth: Ids, found: Ids) -> Float[np.ndarray, " people"]:
    """Each labelled person's F-measure (Li 2013), with reported people matched one to one."""
    anyone = (truth > 0) | (found > 0)
    people, rows = np.unique(np.pad(truth[anyone], (1, 0)), return_inverse=True)
    tracks, columns = np.unique(np.pad(found[anyone], (1, 0)), return_inverse=True)
    shared = np.zeros((len(people), len(tracks)))
    np.add.at(shared, (rows, columns), 1)
    scores = (2 * shared / (shared.sum(1, keepdims=True) + shared.sum(0)))[1:, 1:]
    matched = linear_sum_assignment(scores, maximize=True)
    best = np.zeros(len(people) - 1)
    best[matched[0]] = scores[matched]
    return best


def joint_errors(
    truth: Skeleton, found: Skeleton, height: float, exchanged: bool = False
) -> Float[np.ndarray, " joints"]:
    """Distances in % of `height`, and NaN where `truth` is; `exchanged` swaps found's sides."""
    distances = np.linalg.norm(truth - (found[OTHER_SIDE] if exchanged else found), axis=-1)
    return np.where(np.isnan(truth[:, 0]), np.nan, np.fmin(100 * distances / height, MISSED_JOINT))


def match_skeletons(
    labelled: Sequence[Skeleton],
    reported: Sequence[Skeleton],
    heights: Sequence[float | None] | None = None,
) -> list[SkeletonMatch]:
    """Pair each labelled person with another reported one. Their joints tell a missing height."""

    def match(truth: Skeleton, height: float | None, index: int) -> SkeletonMatch:
        found = reported[index] if index < len(reported) else np.full_like(truth, np.nan)
        height = height or max(np.nanmax(truth[:, 1]) - np.nanmin(truth[:, 1]), 1) / _JOINT_SPAN
        named, exchanged = (joint_errors(truth, found, height, swap) for swap in (False, True))
        judged = slice(None) if np.isnan(named[LEGS]).all() else LEGS
        better = mean_error(exchanged[judged]) < mean_error(named[judged])
        return SkeletonMatch(index, named, exchanged if better else named)

    people = zip(labelled, heights or [None] * len(labelled), strict=True)
    count = max(len(labelled), len(reported))
    table = [[match(*person, index) for index in range(count)] for person in people]
    costs = np.reshape([mean_error(m.fitted) for row in table for m in row], (len(table), count))
    return [table[row][column] for row, column in zip(*linear_sum_assignment(costs), strict=True)]


def mean_error(errors: Float[np.ndarray, "*joints"]) -> float:
    return MISSED_JOINT if np.isnan(errors).all() else float(np.nanmean(errors))


def box_iou(first: ArrayLike, second: ArrayLike) -> Float[np.ndarray, "first second"]:
    a, b = np.reshape(first, (-1, 1, 4)), np.reshape(second, (1, -1, 4))
    ends = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    shared = (ends - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    return shared / (a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared)


def without_distractors(
    found: BoxesById, distractors: Sequence[ArrayLike], others: Sequence[ArrayLike]
) -> BoxesById:
    """As TrackEval does: match to all labelled boxes, and drop those that meet a distractor."""
    if not found or not distractors:
        return found
    iou = box_iou(np.array([*distractors, *others]), np.array([*found.values()]))
    iou *= iou >= 0.5 - 1e-9
    pairs = zip(*linear_sum_assignment(iou, maximize=True), strict=True)
    dropped = {column for row, column in pairs if row < len(distractors) and iou[row, column]}
    return {id: box for column, (id, box) in enumerate(found.items()) if column not in dropped}


def identity_scores(frames: Iterable[tuple[BoxesById, BoxesById]]) -> Identity:
    """IDF1 (Ristani 2016) and CLEAR's MOTA at an IoU of 0.5, from (truth, found) in each frame."""
    together: Counter[tuple[int, int]] = Counter()
    previous: dict[int, int] = {}
    latest: dict[int, int] = {}
    labelled = reported = hits = switches = 0
    for truth, found in frames:
        labelled, reported = labelled + len(truth), reported + len(found)
        if not truth or not found:
            continue
        people, tracks = list(truth), list(found)
        iou = box_iou(np.array([*truth.values()]), np.array([*found.values()]))
        close = iou >= 0.5 - 1e-9
        together.update((people[row], tracks[column]) for row, column in np.argwhere(close))
        # CLEAR keeps the last frame's match wherever it still holds.
        continued = np.array([[previous.get(p) == t for t in tracks] for p in people])
        pairs = zip(*linear_sum_assignment(close * (iou + 1e3 * continued), True), strict=True)
        previous = {people[row]: tracks[column] for row, column in pairs if close[row, column]}
        hits += len(previous)
        switches += sum(latest.get(person, track) != track for person, track in previous.items())
        latest |= previous

    people, tracks = list({p for p, _ in together}), list({t for _, t in together})
    counts = np.reshape(
        [together[p, t] for p in people for t in tracks], (len(people), len(tracks))
    )
    agreed = int(counts[linear_sum_assignment(counts, maximize=True)].sum())
    return Identity(
        idf1=2 * agreed / max(labelled + reported, 1),
        mota=(2 * hits - reported - switches) / max(labelled, 1),
        switches=switches,
    )
