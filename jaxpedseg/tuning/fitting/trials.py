"""One run of the labelled clips with some parameters: its scores and its replays."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from jaxpedseg import scene, tuning
from jaxpedseg.evaluation.scorer import Scorer
from jaxpedseg.io.boxes import Boxes
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.reader import Video, open_video
from jaxpedseg.io.video.source import Clip
from jaxpedseg.pipeline.feeding import Feeding
from jaxpedseg.pipeline.prompts.outside import Outside
from jaxpedseg.pipeline.tracking import Report, Tracking, slots_for
from jaxpedseg.results.labels import has_ids
from jaxpedseg.tuning.fitting.batches import Recording
from jaxpedseg.tuning.fitting.dataset import read_dataset
from jaxpedseg.tuning.fitting.recording import Recorder
from jaxpedseg.tuning.fitting.targets import Truth

REPLAY_BYTES = 400 << 20  # of one trial
MEANINGS = {
    "mask_error": "1 - F of all people's pixels together",
    "person_error": "1 - the mean F of each person in each frame",
    "pose_error": "mean distance to the labelled joints, in heights",
}

type Errors = dict[str, float]

type Watch = Callable[[Iterator[Any], str, int], Iterator[Any]]
"""`watch(items, name, count)` may wrap a stage's items on their way, as a progress bar does."""


def unwatched(items: Iterator[Any], name: str, count: int) -> Iterator[Any]:
    return items


class Scores(NamedTuple):
    held_back: Errors
    labelled: Errors
    """On the training frames and those together."""
    lack: float = 0.0
    """The pixels of missed people less those of false ones, over all wrong ones in training."""


class LabelledClip:
    """A clip that is run as `run` runs it, through the same compiled program."""

    def __init__(
        self,
        video: Video,
        labels: Path,
        boxes: Boxes | None,
        config: scene.Config,
        *,
        fps: float | None = None,
        live: bool = False,
        seed: int = 0,
        max_people: int | None = None,
    ) -> None:
        feeding = Feeding(open_video(video, fps), live, chunk=1)
        if not isinstance(clip := feeding.source, Clip):
            raise InputError(f"tuning needs a file or an array, and {clip.name} is live")
        if clip.photos:
            raise InputError(f"tuning needs a video, and {clip.name} holds unrelated photos")
        outside = Outside(clip, slots_for(max_people, config), boxes)
        self.name, self.dataset = clip.name, read_dataset(labels, clip)
        self.tracking = Tracking(feeding, config, outside, seed)

    def run(
        self, params: scene.Params, recorder: Recorder | None = None, watch: Watch = unwatched
    ) -> Scores:
        """The clip is run only as far as the labels go."""
        held_back, labelled = Scorer(), Scorer()
        scorers = {frame: [labelled] for frame in self.dataset.training}
        scorers |= {frame: [labelled, held_back] for frame in self.dataset.held_back}
        last, lacks = max(scorers, default=0), np.zeros(2)
        with closing(self.tracking.reports(params, recorder)) as reports:
            for report in watch(itertools.islice(reports, last), f"Running {self.name}", last):
                for scorer in scorers.get(report.number, ()):
                    _add(scorer, self.dataset.truth(report.number), report)
                if report.number in self.dataset.training:
                    lacks += _lack(self.dataset.truth(report.number), report)
        return Scores(_errors(held_back), _errors(labelled), lacks[0] / max(lacks[1], 1))


class Trial(NamedTuple):
    params: scene.Params
    scores: list[Scores]
    """Of each clip."""
    recordings: dict[type[tuning.Replay], list[Recording]]

    def held_back(self) -> Errors:
        return averaged([scores.held_back for scores in self.scores])

    def held_back_error(self) -> float:
        return sum(self.held_back().values())

    def error(self) -> float:
        """All errors on all labelled frames, as one number."""
        return sum(averaged([scores.labelled for scores in self.scores]).values())


def attempt(
    clips: Sequence[LabelledClip],
    params: scene.Params,
    kinds: Sequence[type[tuning.Replay]] = (),
    span: int = 1,
    watch: Watch = unwatched,
    budget: int = REPLAY_BYTES,
) -> Trial:
    trial = Trial(params, [], {kind: [] for kind in kinds})
    for clip in clips:
        recorder = Recorder(clip.dataset, clip.tracking, params, kinds, span, budget // len(clips))
        trial.scores.append(clip.run(params, recorder if kinds else None, watch))
        for kind, recordings in trial.recordings.items():
            recordings.append(recorder.recording(kind))
    return trial


def averaged(clips: Sequence[Errors]) -> Errors:
    """Each error's mean over the clips that have it."""
    columns = {name: [errors[name] for errors in clips if name in errors] for name in MEANINGS}
    return {name: float(np.mean(column)) for name, column in columns.items() if column}


def _add(scorer: Scorer, truth: Truth, report: Report) -> None:
    shown = np.asarray(report.people.ids) != 0
    if truth.mask is not None:
        scorer.add_masks(truth.mask, _shown(report), truth.scored, has_ids(truth.mask))
    scorer.add_skeletons(truth.skeletons, list(np.asarray(report.people.joints)[shown]))


def _shown(report: Report) -> np.ndarray:
    return report.owners * np.append(False, np.asarray(report.people.ids) != 0)[report.owners]


def _lack(truth: Truth, report: Report) -> tuple[int, int]:
    """The pixels of wholly missed blobs less those of wholly false ones, and all wrong pixels."""
    if truth.mask is None:
        return 0, 0
    labelled, found = ((mask > 0) & truth.scored for mask in (truth.mask, _shown(report)))

    def untouched(mask: np.ndarray, other: np.ndarray) -> int:
        blobs, _ = ndimage.label(mask)
        return int((mask & ~np.isin(blobs, blobs[other])).sum())

    return untouched(labelled, found) - untouched(found, labelled), int((labelled ^ found).sum())


def _errors(scorer: Scorer) -> Errors:
    scores = defaultdict(lambda: np.nan, scorer.scores())
    errors = 1 - scores["mask_f"], 1 - scores["person_f"], scores["pose_error"] / 100
    return {
        name: error for name, error in zip(MEANINGS, errors, strict=True) if not np.isnan(error)
    }
