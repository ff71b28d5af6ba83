"""A result folder scored against labels."""

import os
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from jaxpedseg.evaluation import metrics
from jaxpedseg.evaluation.scorer import Scorer
from jaxpedseg.io.boxes import BoxRow
from jaxpedseg.io.errors import InputError
from jaxpedseg.results.coco_labels import open_labels
from jaxpedseg.results.folder import RECORD
from jaxpedseg.results.footage import Footage
from jaxpedseg.results.labels import Labels, has_ids
from jaxpedseg.results.records import read_record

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


def evaluate(result: str | os.PathLike[str], labels: str | os.PathLike[str]) -> dict[str, float]:
    """Every score of `MEANINGS` that a result and its labels allow.

    Only labelled frames count, and of those only the ones between the run's start and end.
    """
    found, record = Labels(Path(result)), Path(result, RECORD)
    about = read_record(record, whole=False).get("input") if record.exists() else None
    about = about if isinstance(about, dict) else {}
    truth = open_labels(Path(labels), files=Footage(about).image_files)
    frames = range(about.get("first_frame", 1), about.get("last_frame", sys.maxsize - 1) + 1)
    scorer = Scorer()
    deserted = _add_masks(scorer, truth, found, frames)
    _add_skeletons(scorer, truth, found, frames)
    scores = scorer.scores() | _identities(truth, found, deserted, frames)
    if not scores:
        raise InputError(f"{labels} has no masks, boxes or joints of the kind that {result} has")
    return {name: scores[name] for name in MEANINGS if name in scores}


def as_table(scores: dict[str, float]) -> str:
    return "\n".join(
        f"{name:15}{value:7{'d' if isinstance(value, int) else '.3f'}}   {MEANINGS[name]}"
        for name, value in scores.items()
    )


def _add_masks(scorer: Scorer, truth: Labels, found: Labels, frames: range) -> set[int]:
    """Returns the frames whose labels show nobody."""
    deserted = set()
    for frame in filter(frames.__contains__, truth.masks if found.masks else ()):
        labelled = truth.mask(frame)
        scored = truth.scored(frame, labelled.shape)
        if scored.all() and not labelled.any():
            deserted.add(frame)
        ids = has_ids(labelled) and found.boxes is not None
        scorer.add_masks(labelled, found.mask(frame, labelled.shape), scored, ids)
    return deserted


def _add_skeletons(scorer: Scorer, truth: Labels, found: Labels, frames: range) -> None:
    if not truth.joints or found.joints is None:
        return
    for frame in filter(frames.__contains__, truth.joints):
        people = truth.joints[frame]
        boxes, reported = (truth.boxes or {}).get(frame, {}), found.joints.get(frame, {})
        heights = [boxes[id][3] if id in boxes else None for id in people]
        scorer.add_skeletons([*people.values()], [*reported.values()], heights)


def _identities(
    truth: Labels, found: Labels, deserted: set[int], frames: range
) -> dict[str, float]:
    if not truth.boxes or found.boxes is None:
        return {}
    distractors, others = map(_by_frame, (truth.annotations.distractors, truth.annotations.others))
    pairs = []
    for frame in filter(
        frames.__contains__, sorted({*truth.boxes, *deserted, *distractors, *others})
    ):
        people, reported = truth.boxes.get(frame, {}), found.boxes.get(frame, {})
        if truth.boxes_hug_masks and frame in truth.masks and frame in found.masks:
            reported = _bounds(found.mask(frame))
        rest = [*people.values(), *others[frame]]
        pairs.append((people, metrics.without_distractors(reported, distractors[frame], rest)))
    if not any(people for people, _ in pairs):
        return {}
    scores = metrics.identity_scores(pairs)
    return dict(zip(("idf1", "mota", "id_switches"), scores, strict=True))


def _bounds(mask: np.ndarray) -> dict[int, tuple[float, ...]]:
    values = np.unique(mask[mask > 0]).tolist()
    return {value: tuple(cv2.boundingRect((mask == value).view(np.uint8))) for value in values}


def _by_frame(rows: list[BoxRow]) -> dict[int, list[tuple[float, ...]]]:
    boxes: dict[int, list[tuple[float, ...]]] = defaultdict(list)
    for row in rows:
        boxes[row.frame].append(row.box)
    return boxes
