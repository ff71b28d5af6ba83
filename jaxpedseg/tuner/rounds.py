"""Tuning proper: run the clips, descend on what was recorded, and run them again."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from jaxpedseg import scene, tuning
from jaxpedseg.io.errors import InputError
from jaxpedseg.tuner.batches import Descent, Recording
from jaxpedseg.tuner.footage import Footage
from jaxpedseg.tuner.lessons import Lessons
from jaxpedseg.tuner.outcome import Tuned
from jaxpedseg.tuner.recording import Recorder
from jaxpedseg.tuner.schedule import Schedule
from jaxpedseg.tuner.scores import Errors, Tally, averaged

REPLAY_BYTES = 400 << 20  # of all clips together

Watch: TypeAlias = Callable[[Iterator[Any], str, int], Iterator[Any]]
"""`watch(items, name, count)` may wrap a stage's items on their way, as a progress bar does."""


def unwatched(items: Iterator[Any], name: str, count: int) -> Iterator[Any]:
    return items


class Labelled(NamedTuple):
    footage: Footage
    lessons: Lessons

    def run(
        self, params: scene.Params, recorder: Recorder | None = None, watch: Watch = unwatched
    ) -> Errors:
        """The errors on the held-back frames. The clip is run only as far as the labels go."""
        held_back, tally = set(self.lessons.held_back), Tally()
        last = max([*held_back, *(self.lessons.taught if recorder else ())], default=0)
        notice = recorder.add if recorder else None
        reports = self.footage.run(params, last, notice) if last else iter(())
        for report in watch(reports, f"Running {self.footage.clip.name}", last):
            if report.number in held_back:
                tally.add(self.lessons.truth(report.number), report)
        return tally.errors()


def record(
    clips: Sequence[Labelled],
    params: scene.Params,
    kind: type[tuning.Replay],
    span: int,
    watch: Watch = unwatched,
    budget: int = REPLAY_BYTES,
) -> tuple[list[Errors], list[Recording]]:
    """Each clip's errors and replays."""
    errors, recordings = [], []
    for clip in clips:
        recorder = Recorder(clip.lessons, kind, span, budget // len(clips))
        errors.append(clip.run(params, recorder, watch))
        config = clip.footage.config
        if kind is tuning.PersonReplay:  # Then one compiled step serves every clip.
            config = scene.Config(person=config.person)
        recordings.append(Recording(config, recorder.replays))
    return errors, recordings


def fit(
    clips: Sequence[Labelled],
    preset: str,
    start: scene.Params,
    free: tuple[str, ...],
    schedule: Schedule,
    seed: int,
    watch: Watch = unwatched,
) -> Tuned:
    """A replay starts from a state that older parameters made, so each round records afresh."""
    kind, span = tuning.replay_kind(free), schedule.span
    descent = Descent(start, free, schedule.pull, schedule.batch, seed)
    errors, recordings = record(clips, start, kind, span, watch)
    if not any(replays for _, replays in recordings):
        raise InputError(
            "nobody was being followed in the labelled frames, so there is nothing to learn from; "
            "give --boxes, or label frames after a person's first few"
        )
    candidates, scores = [start], [averaged(errors)]
    losses: list[float] = []
    for number, rates in enumerate(schedule.rates(), 1):
        name = f"Round {number} of {schedule.rounds}"
        losses += watch(descent.steps(recordings, rates), name, len(rates))
        candidates.append(descent.params)
        recordings.clear()
        if number < schedule.rounds:
            errors, recordings = record(clips, candidates[-1], kind, span, watch)
        else:
            errors = [clip.run(candidates[-1], watch=watch) for clip in clips]
        scores.append(averaged(errors))
    best = best_round(scores)
    held_back = [clip.lessons.held_back for clip in clips]
    return Tuned(candidates[best], preset, free, held_back, scores, losses, best)


def best_round(scores: Sequence[Errors]) -> int:
    """The one with the least error in all, among those with no error above the start's."""
    allowed = [
        index
        for index, errors in enumerate(scores)
        if all(errors[name] <= first for name, first in scores[0].items())
    ]
    return min(allowed, key=lambda index: sum(scores[index].values()))
