"""One person's gait, and its plot."""

import itertools
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxpedseg.exports.steps import LEAST_CONFIDENCE, Flexion, Strike, heel_strikes, steady_sides
from jaxpedseg.joints import SIDES

_COLOURS = "#e8820c", "#1598c9"  # As in the overlay, but dark enough for white paper.
_CYCLE = np.linspace(0, 1, 101)


class Gait(NamedTuple):
    frames: Int[np.ndarray, " frames"]
    time: Float[np.ndarray, " frames"]
    flexion: Flexion
    heading: Float[np.ndarray, " frames"]
    confidence: Float[np.ndarray, " frames"]
    """Of the knees and ankles."""
    strikes: list[Strike]

    @staticmethod
    def of(
        frames: np.ndarray,
        time: np.ndarray,
        flexion: Flexion,
        heading: np.ndarray,
        confidence: np.ndarray,
    ) -> "Gait":
        """Each unbroken run of frames is taken on its own."""
        flexion, strikes = flexion.copy(), []
        for run in np.split(np.arange(len(frames)), np.flatnonzero(np.diff(frames) > 1) + 1):
            flexion[run] = steady_sides(flexion[run])
            found = heel_strikes(time[run], flexion[run], confidence[run])
            strikes += [strike._replace(row=int(run[strike.row])) for strike in found]
        return Gait(frames, time, flexion, heading, confidence, strikes)

    def step_time(self, side: int) -> float:
        """The median of the steps that end on this side; NaN if there are none."""
        times = [s.step_time for s in self.strikes if s.side == side and s.step_time > 0]
        return float(np.median(times)) if times else np.nan

    def cadence(self) -> float:
        """Steps a minute, while walking."""
        times = [time for time in map(self.step_time, (0, 1)) if time > 0]
        return 60 * len(times) / sum(times) if times else np.nan

    def cadences(self) -> Float[np.ndarray, " frames"]:
        """That of the step to which each frame belongs."""
        values = np.full(len(self.time), np.nan)
        for before, strike in itertools.pairwise(self.strikes):
            values[before.row + 1 : strike.row + 1] = 60 / strike.step_time
        return values


def plot(gait: Gait, title: str) -> Figure:
    """Flexion against time, and beside it every whole stride against the gait cycle."""
    figure = Figure((12, 6), layout="constrained")
    panels = figure.subplots(2, 2, sharex="col", sharey="row", width_ratios=(3, 1), squeeze=False)
    for joint, (in_time, in_cycle) in enumerate(panels):
        for side in (0, 1):
            _against_time(in_time, gait, joint, side)
            _against_cycle(in_cycle, gait, joint, side)
        doubtful = gait.confidence < LEAST_CONFIDENCE
        shade = {"color": "0.9", "step": "mid", "transform": in_time.get_xaxis_transform()}
        in_time.fill_between(gait.time, 0, 1, doubtful, **shade)
        in_time.set_ylabel(f"{('hip', 'knee')[joint]} flexion, degrees")
    panels[0, 0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    panels[1, 0].set_xlabel("seconds (dotted: heel strikes; grey: the legs are guessed)")
    panels[1, 1].set(xlabel="% of the stride, from the heel strike", xlim=(0, 100))
    cadence = f"{gait.cadence():.0f} steps a minute" if gait.cadence() > 0 else "no whole step"
    panels[0, 0].set_title(f"{title}: {cadence}", loc="left")
    return figure


def _against_time(axes: Axes, gait: Gait, joint: int, side: int) -> None:
    gaps = np.flatnonzero(np.diff(gait.frames) > 1) + 1
    curve = (
        np.insert(values, gaps, np.nan) for values in (gait.time, gait.flexion[:, joint, side])
    )
    axes.plot(*curve, color=_COLOURS[side], label=SIDES[side])
    times = [strike.time for strike in gait.strikes if strike.side == side]
    axes.vlines(times, 0, 1, _COLOURS[side], "dotted", transform=axes.get_xaxis_transform())


def _against_cycle(axes: Axes, gait: Gait, joint: int, side: int) -> None:
    strides = [
        np.interp(end.time + (_CYCLE - 1) * length, gait.time, gait.flexion[:, joint, side])
        for middle, end in itertools.pairwise(gait.strikes)
        if end.side == side and (length := middle.step_time + end.step_time) > 0
    ]
    if strides:
        axes.plot(100 * _CYCLE, np.transpose(strides), color=_COLOURS[side], alpha=0.3, lw=0.8)
        axes.plot(100 * _CYCLE, np.median(strides, axis=0), color=_COLOURS[side], lw=2)
