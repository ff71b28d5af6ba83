"""Which labelled frames teach, and which are held back to judge the result."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxpedseg.evaluation.metrics import Skeleton
from jaxpedseg.io.documents import read_document
from jaxpedseg.io.errors import InputError, log
from jaxpedseg.io.video.source import Clip
from jaxpedseg.pipeline.prompts.keyframes import is_key
from jaxpedseg.results import pictures
from jaxpedseg.results.coco_labels import open_labels
from jaxpedseg.results.folder import RECORD, checksum
from jaxpedseg.results.labels import Labels, has_ids
from jaxpedseg.results.rows import JOINTS_FILE
from jaxpedseg.tuning.fitting.targets import Truth

MOST_TRAINING = 64  # frames of one clip


@dataclasses.dataclass
class Dataset:
    """A labels folder that has been checked against its clip."""

    labels: Labels
    shape: tuple[int, int]
    areas: dict[int, float]
    """For each frame with a mask, the mean pixels of a person; 0 if it shows nobody."""
    skeletons: dict[int, list[Skeleton]]
    training: list[int] = dataclasses.field(default_factory=list)
    held_back: list[int] = dataclasses.field(default_factory=list)

    def truth(self, frame: int) -> Truth:
        scored = self.labels.scored(frame, self.shape)
        mask = self.labels.mask(frame) if frame in self.areas else None
        return Truth(mask, scored, self.skeletons.get(frame, []))

    def usual_area(self) -> float:
        return float(np.mean([area for area in self.areas.values() if area] or 1))


def read_dataset(folder: Path, clip: Clip) -> Dataset:
    labels, shape = open_labels(folder, clip), (clip.height, clip.width)
    masks, joints = _trusted(labels)
    areas = {}
    for frame in masks:
        mask = labels.mask(frame)
        values = mask[(mask > 0) & labels.scored(frame, shape)]
        areas[frame] = len(values) / max(len(np.unique(values)) if has_ids(mask) else 1, 1)
    return Dataset(labels, shape, areas, {f: list(people.values()) for f, people in joints.items()})


def split(clips: Sequence[Dataset], share: float) -> None:
    """Hold back the last stretch of each clip's labels, for each kind of label.

    Frames between the training frames show the same people in the same places, and would promise a
    gain that later footage does not have.
    """
    kinds: dict[str, list[tuple[float, Dataset, int]]] = defaultdict(list)
    for dataset in clips:
        own = defaultdict(list)
        for frame in sorted(dataset.areas.keys() | dataset.skeletons.keys()):
            area = dataset.areas.get(frame)
            own["joints" if area is None else "people" if area else "empty"].append(frame)
        for kind, frames in own.items():
            kinds[kind] += [((i + 0.5) / len(frames), dataset, f) for i, f in enumerate(frames)]
    if max(len(kinds["joints"]), len(kinds["people"])) < 2:
        raise InputError(
            "tuning needs masks or joints of people in two frames or more, as one is held back"
        )
    for rows in kinds.values():
        count = min(max(round(share * len(rows)), 1), len(rows) - 1)
        for rank, (_, dataset, frame) in enumerate(sorted(rows, key=lambda row: -row[0])):
            (dataset.held_back if rank < count else dataset.training).append(frame)
    for dataset in clips:
        frames = sorted(dataset.training)
        dataset.training = [frames[index] for index in sorted(evenly(len(frames), MOST_TRAINING))]
        dataset.held_back.sort()


def evenly(total: int, count: int) -> set[int]:
    return {int((index + 0.5) * total / count) for index in range(count) if total}


def _trusted(labels: Labels) -> tuple[list[int], dict[int, dict[int, Skeleton]]]:
    """The masks' frames, and the joints. Of a result, only what was corrected or a segmenter's.

    The rest repeats what the parameters already give, and would outvote them.
    """
    masks, joints = sorted(labels.masks), labels.joints or {}
    if not (labels.folder / RECORD).exists():
        return masks, joints
    painted = [frame for frame in masks if not pictures.is_as_written(labels.masks[frame])]
    record = read_document(labels.folder / RECORD)
    written = record.get("files")
    stored = written.get(JOINTS_FILE) if isinstance(written, dict) else None
    moved = bool(joints and stored and stored != checksum(labels.folder / JOINTS_FILE))
    if not painted and not moved:
        match record.get("settings"):
            case {"segmenter": str(), "every": int(every)} if every > 0:
                return [frame for frame in masks if is_key(frame, every)], {}
        return masks, joints
    log.warning(
        f"{labels.folder} is a result with corrections, so only they count: {len(painted)} of its "
        f"{len(masks)} masks{f', and {JOINTS_FILE}' * moved}; remove {RECORD} to use everything"
    )
    return painted, joints if moved else {}
