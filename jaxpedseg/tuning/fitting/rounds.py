"""Tuning proper: run the clips, descend on what was recorded, and run them again."""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jaxpedseg import scene, tuning
from jaxpedseg.io.errors import InputError
from jaxpedseg.tuning.fitting.batches import Descent
from jaxpedseg.tuning.fitting.outcome import Round, Tuned
from jaxpedseg.tuning.fitting.schedule import Schedule
from jaxpedseg.tuning.fitting.trials import (
    REPLAY_BYTES,
    LabelledClip,
    Trial,
    Watch,
    attempt,
    unwatched,
)

LEAST_LACK = 0.15  # of the wrong pixels, that missed or false people must make up to be mended
MENDINGS, BOLDER = 2, 1.5  # the most tries, and the log odds that each adds to every track's score
STRENGTH = 0.7  # of a retouch as it was learned: that keeps most of its gain, and does less harm


class Stage(NamedTuple):
    """Leaves that move together."""

    free: tuple[str, ...]
    schedule: Schedule


def fit(
    clips: Sequence[LabelledClip],
    preset: str,
    start: scene.Params,
    free: tuple[str, ...],
    schedule: Schedule,
    seed: int,
    watch: Watch = unwatched,
    mend: bool = False,
) -> Tuned:
    """Who is found, then the weights, and then a new retouch for the errors that they leave."""
    retouch = tuple(name for name in free if name in tuning.chosen(["retouch"]))
    weights = tuple(name for name in free if name not in retouch)
    stages = Stage(weights, schedule), Stage(retouch, schedule.for_retouch())
    first = tuning.with_blank_retouch(start) if retouch else start
    trials = search(clips, first, [stage for stage in stages if stage.free], seed, watch, mend=mend)
    rounds = [_round(trial, losses) for trial, losses in trials]
    if retouch and start.person.retouch is not None:
        rounds[0] = _round(attempt(clips, start, watch=watch), [])
    return Tuned(preset, free, [clip.dataset.held_back for clip in clips], rounds)


def _round(trial: Trial, losses: list[float]) -> Round:
    params = tuning.without_blank_retouch(trial.params)
    return Round(params, trial.held_back(), trial.error(), losses)


def search(
    clips: Sequence[LabelledClip],
    start: scene.Params,
    stages: Sequence[Stage],
    seed: int,
    watch: Watch = unwatched,
    budget: int = REPLAY_BYTES,
    mend: bool = False,
) -> Iterator[tuple[Trial, list[float]]]:
    """The start's trial, and then each round's with the losses of its steps.

    A replay begins in a state that older parameters made, so it can mislead. Each round therefore
    records afresh, and one that makes the real runs worse is taken back. So is one that only fits
    the training frames, or all that later rounds build on it would be refused in the end.
    """
    kinds = [tuning.replay_kind(stage.free) for stage in stages]
    best = attempt(clips, start, kinds, stages[0].schedule.span, watch, budget)
    yield best, []
    at_first = best.held_back_error()
    for _ in range(MENDINGS * mend):
        if abs(lack := np.mean([scores.lack for scores in best.scores])) < LEAST_LACK:
            break
        trial = attempt(
            clips,
            _bolder(best.params, np.sign(lack)),
            kinds,
            stages[0].schedule.span,
            watch,
            budget,
        )
        yield trial, []
        if trial.error() >= best.error() or trial.held_back_error() > at_first:
            break
        best = trial
    if not any(replays for _, replays in best.recordings[kinds[0]]):
        raise InputError(
            "nobody was being followed in the labelled frames, so there is nothing to learn from; "
            "give --boxes, or label frames after a person's first few"
        )
    number, count = 0, sum(stage.schedule.rounds for stage in stages)
    for (free, schedule), kind in zip(stages, kinds, strict=True):
        kept = Descent(best.params, free, schedule.pull, schedule.batch, seed)
        for rates in schedule.rates():
            descent, number = copy.copy(kept), number + 1
            steps = descent.steps(best.recordings[kind], rates)
            losses = list(watch(steps, f"Round {number} of {count}", len(rates)))
            wanted = kinds if number < count else ()
            trial = attempt(
                clips, _gentler(descent.params, kind), wanted, schedule.span, watch, budget
            )
            yield trial, losses
            if trial.error() < best.error() and trial.held_back_error() <= at_first:
                best, kept = trial, descent


def _bolder(params: scene.Params, way: float) -> scene.Params:
    """Who counts as a person is a hard decision, so it is found by trying."""
    score = params.tracks.score._replace(offset=float(params.tracks.score.offset + way * BOLDER))
    return params._replace(tracks=params.tracks._replace(score=score))


def _gentler(params: scene.Params, kind: type[tuning.Replay]) -> scene.Params:
    if kind is not tuning.RetouchReplay or (learned := params.person.retouch) is None:
        return params
    weaker = learned._replace(output=STRENGTH * learned.output)
    return params._replace(person=params.person._replace(retouch=weaker))
