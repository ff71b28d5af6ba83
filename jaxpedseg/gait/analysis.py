"""A person's whole gait, with only the figures that the video supports."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from jaxpedseg.gait import view
from jaxpedseg.gait.events import LEAST_CONFIDENCE, Event, Events, find_events
from jaxpedseg.gait.strides import Step, Stride, ground_slope, steps_of, strides_of
from jaxpedseg.gait.track import Track, tracks_in
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import checked_fps
from jaxpedseg.joints import SIDES
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.loading import Result, load

type Heights = float | Mapping[int, float] | None

SHORTEST, TALLEST = 0.5, 2.6  # metres
MOST_OBLIQUE = 50.0  # degrees from the side, beyond which too little of a step shows
SLOWEST_CADENCE = {False: 45.0, True: 110.0}  # steps a minute, walking and running
SURE_OF_SIDES = 0.9
ANGLES = ("hip", "knee", "ankle")
TIMES = ("stride_time", "step_time", "stance_time", "swing_time", "double_support_time")
UNITS = {
    **dict.fromkeys(TIMES, "s"),
    "step_length": "m",
    "speed": "m/s",
    **{f"{joint}_{what}": "degrees" for joint in ANGLES for what in ("peak", "range")},
}


class Figure(NamedTuple):
    """Left and right. NaN marks what is not known, and `reason` then says why."""

    mean: Float[np.ndarray, "2"]
    spread: Float[np.ndarray, "2"]
    """The standard deviation."""
    counts: tuple[int, ...]
    reason: str

    @property
    def asymmetry(self) -> float:
        """Left less right, in % of their mean."""
        size = np.abs(self.mean).mean()
        return float(100 * (self.mean[0] - self.mean[1]) / size) if size else np.nan


@dataclass(frozen=True, eq=False)
class Gait:
    """One person's gait. docs/gait.md defines each figure."""

    track: Track = field(repr=False)
    body: view.Sagittal = field(repr=False)
    flexion: Float[np.ndarray, "frames 3 2"] = field(repr=False)
    """Degrees of the hip, the knee and the ankle, left and right; NaN where the view is oblique."""
    steps: list[Step] = field(repr=False)
    toe_offs: list[Event] = field(repr=False)
    strides: list[Stride] = field(repr=False)
    running: bool
    height: float
    timed: bool
    """If not, the rate was unknown. Durations are then NaN, and moments count nominal seconds."""

    @property
    def sides_confidence(self) -> float:
        """The chance that left and right have their true names."""
        return float(self.track.sides_confidence.mean())

    @property
    def cadence(self) -> float:
        """Steps a minute, from each side's median step time."""
        times = [time for time in map(self.median_step_time, SIDES) if time > 0]
        return 60 * len(times) / sum(times) if times else np.nan

    def median_step_time(self, side: str) -> float:
        times = [step.step_time for step in self.steps if step.side == side and step.step_time > 0]
        return float(np.median(times)) if times else np.nan

    def curves(self, side: str) -> Float[np.ndarray, "strides 3 101"]:
        return np.reshape([s.curves for s in self.strides if s.side == side], (-1, 3, 101))

    @property
    def figures(self) -> dict[str, Figure]:
        """Each of `UNITS`, over the steps or the whole strides of each side."""
        figures = {}
        for name in UNITS:
            sides = [values[np.isfinite(values)] for values in self._samples(name)]
            figures[name] = Figure(
                mean=np.array([values.mean() if len(values) else np.nan for values in sides]),
                spread=np.array([v.std(ddof=1) if len(v) > 1 else np.nan for v in sides]),
                counts=tuple(map(len, sides)),
                reason="" if all(map(len, sides)) else self.why_no(name),
            )
        return figures

    @property
    def notes(self) -> list[str]:
        """What a reader of the figures should know."""
        notes = [] if self.steps else [self.why_no("steps")]
        if self.steps and not self.timed:
            notes.append(self.why_no("step_time"))
        if self.cadence < SLOWEST_CADENCE[self.running]:
            notes.append("the steps are very slow: if this is slow motion, give the true fps")
        if self.steps and not self.sides_confidence >= SURE_OF_SIDES:
            notes.append("left and right may be exchanged: check them on the overlay")
        return notes

    def why_no(self, name: str) -> str:
        sideways = self.body.obliquity <= MOST_OBLIQUE
        if not self.steps and sideways.mean() < 0.5:
            return f"the view is over {MOST_OBLIQUE:.0f} degrees from the side"
        if not self.steps and np.median(self.track.confidence) < LEAST_CONFIDENCE:
            return "the legs are hidden or unclear"
        if not self.steps:
            return "not seen to walk or run"
        if name in (*TIMES, "speed") and not self.timed:
            return "the frame rate is not known: give fps"
        if name in ("step_length", "speed") and np.isnan(self.height):
            return "the person's height is not given"
        if name.startswith("ankle") and np.isnan(self.flexion[:, 2]).all():
            return "the result has no heels and toes"
        return "too few whole strides were seen"

    def _samples(self, name: str) -> Iterator[np.ndarray]:
        joint, _, what = name.partition("_")
        for side in SIDES:
            if joint in ANGLES:
                curves = self.curves(side)[:, ANGLES.index(joint)]
                yield curves.max(1) if what == "peak" else np.ptp(curves, 1)
            else:
                rows = self.steps if name in Step._fields else self.strides
                yield np.array([getattr(row, name) for row in rows if row.side == side])


def analyse_gait(
    result: Result | str | os.PathLike[str], height: Heights = None, fps: float | None = None
) -> dict[int, Gait]:
    """The gait of everyone in a result or its folder, by id.

    Args:
        height: In metres, for everyone or by id. Lengths and speeds need it.
        fps: The rate at which the frames were taken, if the run did not know it or saw slow motion.
    """
    result = result if isinstance(result, Result) else load(result)
    return dict(gaits_in(result, result.last_frames(), result.record["input"], height, fps))


def gaits_in(
    frames: Iterable[FrameResult],
    last_frames: Mapping[int, int],
    about: Mapping[str, Any],
    height: Heights,
    fps: float | None,
) -> Iterator[tuple[int, Gait]]:
    heights = height if isinstance(height, Mapping) else dict.fromkeys(last_frames, height)
    for value in height.values() if isinstance(height, Mapping) else [height]:
        if not (value is None or (isinstance(value, Real) and SHORTEST <= float(value) <= TALLEST)):
            raise InputError(f"a height must be {SHORTEST} to {TALLEST} metres, not {value!r}")
    if strangers := heights.keys() - last_frames.keys():
        raise InputError(f"a height is given for id {strangers.pop()}, whom the result lacks")
    fps = None if fps is None else checked_fps(fps)
    for person, track in tracks_in(frames, last_frames, about):
        if fps:
            track = track._replace(time=(track.frames - 1) / fps)
        timed = bool(fps or about.get("timed", True))
        yield person, gait_of(track, heights.get(person) or np.nan, timed)


def gait_of(track: Track, height: float = np.nan, timed: bool = True) -> Gait:
    """Each unbroken run of frames is taken on its own."""
    runs = [run.with_steady_sides() for run in track.runs()]
    bodies, flexions, steps, toe_offs, running = [], [], [], [], []
    strides: list[Stride] = []
    for run in runs:
        body = view.sagittal(run)
        oblique = body.obliquity > MOST_OBLIQUE
        events = find_events(run.time, body, run.confidence * ~oblique)
        body = body.levelled(ground_slope(run.time, body, events))
        flexion = np.where(oblique[:, None, None], np.nan, view.flexion(body.points))
        found = steps_of(run.time, height * body.points, events)
        if not any(step.step_time > 0 for step in found):
            events, found = Events([], []), []
        bodies.append(body)
        flexions.append(flexion)
        strides += strides_of(run.time, flexion, events, found)
        steps += found
        toe_offs += events.toe_offs
        running += [events.running] * len(found)
    if not timed:
        steps = [step._replace(step_time=np.nan) for step in steps]
        unknown: dict[str, Any] = dict.fromkeys((*TIMES, "speed"), np.nan)
        strides = [stride._replace(**unknown) for stride in strides]
    return Gait(
        track=Track(*map(np.concatenate, zip(*runs, strict=True))),
        body=view.Sagittal(*map(np.concatenate, zip(*bodies, strict=True))),
        flexion=np.concatenate(flexions),
        steps=steps,
        toe_offs=toe_offs,
        strides=strides,
        running=2 * sum(running) > len(running),
        height=height,
        timed=timed,
    )
