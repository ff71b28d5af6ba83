"""Which rounds are built on and kept, with the runs' scores scripted."""

import pytest

from jaxpedseg import scene, tuning
from jaxpedseg.tuning.fitting import Tuned, rounds
from jaxpedseg.tuning.fitting.batches import Recording
from jaxpedseg.tuning.fitting.outcome import Round
from jaxpedseg.tuning.fitting.schedule import Schedule
from jaxpedseg.tuning.fitting.trials import Scores, Trial


class Counting:
    """A descent whose parameters count the rounds behind them."""

    def __init__(self, start, *_):
        self.params = start

    def steps(self, recordings, rates):
        self.params += 1
        return iter([])


@pytest.mark.parametrize(
    ("held_back", "labelled", "built_on"), [(0.4, 0.4, True), (0.4, 0.6, False), (0.6, 0.4, False)]
)
def test_only_a_round_that_gains_is_built_on(monkeypatch, held_back, labelled, built_on):
    errors = iter([(0.5, 0.5), (held_back, labelled), (0.1, 0.1)])

    def attempt(clips, params, *_):
        scores = Scores(*({"mask_error": error} for error in next(errors)))
        return Trial(params, [scores], {tuning.PersonReplay: [Recording(None, ["a replay"])]})

    monkeypatch.setattr(rounds, "attempt", attempt)
    monkeypatch.setattr(rounds, "Descent", Counting)
    stage = rounds.Stage(tuning.chosen(["cues"]), Schedule(rounds=2))
    trials = rounds.search([], 0, [stage], seed=0)
    assert [trial.params for trial, _ in trials] == [0, 1, 1 + built_on]


@pytest.mark.parametrize(("wanted", "found"), [(3.0, 3.0), (-1.5, -1.5), (0.0, 0.0)])
def test_missed_and_false_people_move_the_score_that_finds_them(monkeypatch, wanted, found):
    start = scene.Params()

    def attempt(clips, params, *_, **__):
        gap = wanted - (params.tracks.score.offset - start.tracks.score.offset)
        errors = {"mask_error": abs(gap)}
        replays = {tuning.RetouchReplay: [Recording(None, ["a replay"])]}
        return Trial(params, [Scores(errors, errors, gap)], replays)

    monkeypatch.setattr(rounds, "attempt", attempt)
    monkeypatch.setattr(rounds.Descent, "steps", lambda *_: iter([]))
    tuned = rounds.fit([], "default", start, tuning.chosen(["retouch"]), Schedule(), 0, mend=True)
    assert tuned.params.tracks.score.offset - start.tracks.score.offset == pytest.approx(found)


def test_no_held_back_error_may_rise_however_good_the_rest():
    tried = [
        Round(scene.Params(), {"mask_error": masks, "pose_error": joints}, masks + joints, [])
        for masks, joints in ((0.5, 0.05), (0.4, 0.05), (0.1, 0.06), (0.45, 0.04))
    ]
    assert Tuned("default", (), [[1]], tried).best_round == 1
