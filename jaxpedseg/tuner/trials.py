"""One run of the labelled clips with some parameters: its scores and its replays."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from jaxpedseg import scene, tuning
from jaxpedseg.tuner.batches import Recording
from jaxpedseg.tuner.footage import Footage
from jaxpedseg.tuner.lessons import Lessons
from jaxpedseg.tuner.recording import Recorder
from jaxpedseg.tuner.scores import Errors, Tally, averaged

REPLAY_BYTES = 400 << 20  # of one trial

Watch: TypeAlias = Callable[[Iterator[Any], str, int], Iterator[Any]]
"""`watch(items, name, count)` may wrap a stage's items on their way, as a progress bar does."""


def unwatched(items: Iterator[Any], name: str, count: int) -> Iterator[Any]:
    return items


class Scores(NamedTuple):
    held_back: Errors
    labelled: Errors
    """On the taught frames and those together."""


class Labelled(NamedTuple):
    footage: Footage
    lessons: Lessons

    def run(
        self, params: scene.Params, recorder: Recorder | None = None, watch: Watch = unwatched
    ) -> Scores:
        """The clip is run only as far as the labels go."""
        held_back, labelled = Tally(), Tally()
        tallies = {frame: [labelled] for frame in self.lessons.taught}
        tallies |= {frame: [labelled, held_back] for frame in self.lessons.held_back}
        last = max(tallies, default=0)
        reports = self.footage.run(params, last, recorder) if last else iter(())
        for report in watch(reports, f"Running {self.footage.clip.name}", last):
            for tally in tallies.get(report.number, ()):
                tally.add(self.lessons.truth(report.number), report)
        return Scores(held_back.errors(), labelled.errors())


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
    clips: Sequence[Labelled],
    params: scene.Params,
    kinds: Sequence[type[tuning.Replay]] = (),
    span: int = 1,
    watch: Watch = unwatched,
    budget: int = REPLAY_BYTES,
) -> Trial:
    trial = Trial(params, [], {kind: [] for kind in kinds})
    for clip in clips:
        recorder = Recorder(clip.lessons, kinds, span, budget // len(clips))
        trial.scores.append(clip.run(params, recorder if kinds else None, watch))
        whole = clip.footage.config
        for kind, recordings in trial.recordings.items():
            # Without the scene's shapes, one compiled step serves every clip.
            config = whole if kind is tuning.SceneReplay else scene.Config(person=whole.person)
            recordings.append(Recording(config, recorder.replays(kind)))
    return trial
