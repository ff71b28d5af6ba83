"""A result folder scored against a labels folder."""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from jaxpedseg import metrics
from jaxpedseg.io.boxes import BoxRow
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.labels import Labels, has_ids
from jaxpedseg.metrics import ARMS, LEGS, MISSED_JOINT, Skeleton, joint_errors

MEANINGS = {
    "mask_f": "F-measure of all people's pixels together",
    "mask_precision": "share of the reported pixels that are right",
    "mask_recall": "share of the labelled pixels that were found",
    "person_f": "mean F-measure of each person in each frame",
    "joint_error": "mean distance to the label, in % of height",
    "leg_error": "the same for legs, with sides exchanged where that fits better",
    "arm_error": "the same for arms, with the sides that fit the legs",
    "idf1": "share of boxes with the right identity",
    "mota": "1 - (misses + false boxes + switches) / labelled boxes",
    "id_switches": "how often someone's id changed",
}
_JOINT_SPAN = 0.944  # From the top of the head to the ankles, in body heights.


def evaluate(result: str | os.PathLike[str], labels: str | os.PathLike[str]) -> dict[str, float]:
    """Every score of `MEANINGS` that the two folders allow. Only labelled frames count."""
    found, truth = Labels(Path(result)), Labels(Path(labels))
    mask_scores, deserted = _masks(truth, found)
    scores = mask_scores | _joints(truth, found) | _identities(truth, found, deserted)
    if not scores:
        raise InputError(f"{labels} has no masks, boxes or joints of the kind that {result} has")
    return scores


def as_table(scores: dict[str, float]) -> str:
    return "\n".join(
        f"{name:15}{value:7{'d' if isinstance(value, int) else '.3f'}}   {MEANINGS[name]}"
        for name, value in scores.items()
    )


def _masks(truth: Labels, found: Labels) -> tuple[dict[str, float], set[int]]:
    """The scores, and the frames whose labels show nobody."""
    overlaps, deserted = [], set()
    each_person: list[float] = []
    for frame in truth.masks if found.masks else ():
        labelled = truth.mask(frame)
        scored = truth.scored(frame, labelled.shape)
        if scored.all() and not labelled.any():
            deserted.add(frame)
        labelled, reported = labelled * scored, found.mask(frame, labelled.shape) * scored
        overlaps.append(metrics.overlap(labelled > 0, reported > 0))
        if has_ids(labelled) and found.boxes is not None:
            each_person.extend(metrics.person_f_measures(labelled, reported))
    if not overlaps:
        return {}, deserted
    pooled = metrics.Overlap(*np.sum(overlaps, axis=0).tolist())
    scores = {
        "mask_f": pooled.f_measure,
        "mask_precision": pooled.precision,
        "mask_recall": pooled.recall,
    }
    return scores | ({"person_f": float(np.mean(each_person))} if each_person else {}), deserted


def _joints(truth: Labels, found: Labels) -> dict[str, float]:
    if not truth.joints or found.joints is None:
        return {}
    pairs = []
    for frame, people in truth.joints.items():
        boxes = (truth.boxes or {}).get(frame, {})
        heights = [boxes[i][3] if i in boxes else _height(joints) for i, joints in people.items()]
        reported = list(found.joints.get(frame, {}).values())
        pairs += _matched_errors(list(people.values()), heights, reported)
    named, fitted = np.swapaxes(pairs, 0, 1)
    errors = {"joint_error": named, "leg_error": fitted[:, LEGS], "arm_error": fitted[:, ARMS]}
    return {name: _mean(values) for name, values in errors.items() if not np.isnan(values).all()}


def _matched_errors(
    people: list[Skeleton], heights: list[float], reported: list[Skeleton]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each person, the errors with the sides as named, and with the sides that fit the legs."""

    def errors(truth: Skeleton, found: Skeleton, height: float) -> tuple[np.ndarray, np.ndarray]:
        named, exchanged = (joint_errors(truth, found, height, swap) for swap in (False, True))
        return named, exchanged if _mean(exchanged[LEGS]) < _mean(named[LEGS]) else named

    reported = reported + [np.full_like(people[0], np.nan)] * (len(people) - len(reported))
    table = [[errors(p, r, h) for r in reported] for p, h in zip(people, heights, strict=True)]
    rows, columns = linear_sum_assignment([[_mean(pair[1]) for pair in row] for row in table])
    return [table[row][column] for row, column in zip(rows, columns, strict=True)]


def _identities(truth: Labels, found: Labels, deserted: set[int]) -> dict[str, float]:
    if not truth.boxes or found.boxes is None:
        return {}
    distractors, others = map(_by_frame, (truth.annotations.distractors, truth.annotations.others))
    pairs = []
    for frame in sorted({*truth.boxes, *deserted, *distractors, *others}):
        people, reported = truth.boxes.get(frame, {}), found.boxes.get(frame, {})
        rest = [*people.values(), *others[frame]]
        pairs.append((people, metrics.without_distractors(reported, distractors[frame], rest)))
    scores = metrics.identity_scores(pairs)
    return dict(zip(("idf1", "mota", "id_switches"), scores, strict=True))


def _by_frame(rows: list[BoxRow]) -> dict[int, list[tuple[float, ...]]]:
    boxes: dict[int, list[tuple[float, ...]]] = defaultdict(list)
    for row in rows:
        boxes[row.frame].append(row.box)
    return boxes


def _height(joints: Skeleton) -> float:
    """For someone whose labels have no box."""
    return max(float(np.nanmax(joints[:, 1]) - np.nanmin(joints[:, 1])), 1) / _JOINT_SPAN


def _mean(errors: np.ndarray) -> float:
    return MISSED_JOINT if np.isnan(errors).all() else float(np.nanmean(errors))
