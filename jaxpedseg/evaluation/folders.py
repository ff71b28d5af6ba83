"""A result folder scored against a labels folder."""

import os
from collections import defaultdict
from pathlib import Path

from jaxpedseg.evaluation import metrics
from jaxpedseg.evaluation.scorer import Scorer
from jaxpedseg.io.boxes import BoxRow
from jaxpedseg.io.errors import InputError
from jaxpedseg.results.labels import Labels, has_ids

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
    """Every score of `MEANINGS` that the two folders allow. Only labelled frames count."""
    found, truth = Labels(Path(result)), Labels(Path(labels))
    scorer = Scorer()
    deserted = _add_masks(scorer, truth, found)
    _add_skeletons(scorer, truth, found)
    scores = scorer.scores() | _identities(truth, found, deserted)
    if not scores:
        raise InputError(f"{labels} has no masks, boxes or joints of the kind that {result} has")
    return {name: scores[name] for name in MEANINGS if name in scores}


def as_table(scores: dict[str, float]) -> str:
    return "\n".join(
        f"{name:15}{value:7{'d' if isinstance(value, int) else '.3f'}}   {MEANINGS[name]}"
        for name, value in scores.items()
    )


def _add_masks(scorer: Scorer, truth: Labels, found: Labels) -> set[int]:
    """Returns the frames whose labels show nobody."""
    deserted = set()
    for frame in truth.masks if found.masks else ():
        labelled = truth.mask(frame)
        scored = truth.scored(frame, labelled.shape)
        if scored.all() and not labelled.any():
            deserted.add(frame)
        ids = has_ids(labelled) and found.boxes is not None
        scorer.add_masks(labelled, found.mask(frame, labelled.shape), scored, ids)
    return deserted


def _add_skeletons(scorer: Scorer, truth: Labels, found: Labels) -> None:
    if not truth.joints or found.joints is None:
        return
    for frame, people in truth.joints.items():
        boxes, reported = (truth.boxes or {}).get(frame, {}), found.joints.get(frame, {})
        heights = [boxes[id][3] if id in boxes else None for id in people]
        scorer.add_skeletons([*people.values()], [*reported.values()], heights)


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
