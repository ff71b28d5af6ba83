"""One labelled clip, stepped frame by frame as `run` steps it."""

import itertools
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np
from jaxtyping import Array, PyTree

from jaxpedseg import driver, pose, scene
from jaxpedseg.io.boxes import Boxes
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.reader import Video, open_video
from jaxpedseg.io.source import Clip, with_intervals
from jaxpedseg.pipelines import people
from jaxpedseg.pipelines.evidence.outside import Outside
from jaxpedseg.program import prepare


class Moment(NamedTuple):
    """One call of `scene.step`."""

    number: int
    before: scene.State
    seen: scene.Observation
    output: scene.Output
    joints: Array
    """Each slot's, before the look-ahead smooths them."""


class Report(NamedTuple):
    """What `run` reports of a frame, by slot."""

    number: int
    owners: Array
    people: scene.People


class Witness(Protocol):
    def wants(self, number: int) -> bool: ...

    def add(self, moment: Moment) -> None: ...


class Footage:
    def __init__(
        self,
        video: Video,
        boxes: Boxes | None,
        config: scene.Config,
        *,
        fps: float | None = None,
        live: bool = False,
        seed: int = 0,
        max_people: int | None = None,
    ) -> None:
        clip = open_video(video, fps)
        if not isinstance(clip, Clip):
            raise InputError(f"tuning needs a file or an array, and {clip.name} is live")
        self.clip, self._live, self._seed = clip, live, np.uint32(seed)
        self._outside = Outside(clip, people.slots_for(max_people, config, boxes), boxes)
        self.config = people.fit(config, clip, self._outside, live)

    def run(
        self, params: scene.Params, last: int, witness: Witness | None = None
    ) -> Iterator[Report]:
        """The frames up to `last`. A moment is witnessed before the look-ahead holds it."""
        config, lag, values = self.config, self.config.lag, driver.as_arrays(params)
        waiting: deque[tuple[int, Array]] = deque()
        with closing(driver.prefetched(self._observations())) as observations:
            first = next(observations)
            count = 1 if self._live else config.background.priming_frames
            priming = driver.stacked_like(first.frame, count)
            start = driver.starting(people.init, config, values, priming, self._seed)
            step = prepare(_step, (config,), values, start.results[0], first, donated=1)
            record = step.results[1].record
            look_ahead = prepare(
                scene.lookahead.step,
                (config,),
                values,
                start.results[1],
                record,
                np.True_,
                donated=1,
            )
            values = jax.device_put(values)
            state, held = start(values, self.clip.sample(count), self._seed)
            padded = itertools.chain([first], observations, [None] * lag)
            for number, seen in enumerate(itertools.islice(padded, last + lag), 1):
                if seen is not None:
                    # The step reuses the state's memory.
                    wanted = witness and witness.wants(number)
                    before = jax.tree.map(np.array, state) if wanted else None
                    state, output, joints = step(values, state, seen)
                    if witness and before:
                        witness.add(Moment(number, before, seen, output, joints))
                    waiting.append((number, output.owners))
                held, found = look_ahead(values, held, output.record, np.bool_(seen is not None))
                if number > lag:
                    yield Report(*waiting.popleft(), found)

    def _observations(self) -> Iterator[scene.Observation]:
        frames = with_intervals(self.clip.frames(), self.clip.fps)
        for number, (frame, dt) in enumerate(frames, 1):
            fields: Any = frame.image, dt, *self._outside.at(number, frame.image)
            yield scene.Observation(*fields)


def _step(
    config: scene.Config, params: scene.Params, state: scene.State, seen: scene.Observation
) -> PyTree:
    state, output = scene.step(config, params, state, seen)
    return state, output, jax.vmap(pose.joints)(output.record.figures.pose)
