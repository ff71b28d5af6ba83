"""A picture of one person's flexion: through time, and through the gait cycle."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxpedseg.gait.analysis import ANGLES, Gait
from jaxpedseg.gait.events import LEAST_CONFIDENCE
from jaxpedseg.joints import SIDES

COLOURS = "#e8820c", "#1598c9"  # As in the overlay, but dark enough for white paper.


def plot(gait: Gait, title: str) -> Figure:
    """Flexion against time, and beside it every whole stride against the gait cycle."""
    figure = Figure((12, 6))
    margins = {"left": 0.06, "right": 0.985, "top": 0.94, "bottom": 0.09, "wspace": 0.04}
    panels = figure.subplots(
        3, 2, sharex="col", sharey="row", width_ratios=(3, 1), squeeze=False, gridspec_kw=margins
    )
    clock = gait.track.time if gait.timed else gait.track.frames
    for joint, (in_time, in_cycle) in enumerate(panels):
        for side, colour in enumerate(COLOURS):
            _against_time(in_time, gait, clock, joint, side)
            if len(curves := gait.curves(SIDES[side])[:, joint]):
                in_cycle.plot(curves.T, color=colour, alpha=0.3, lw=0.8)
                in_cycle.plot(np.median(curves, axis=0), color=colour, lw=2)
        shade = {"color": "0.9", "step": "mid", "transform": in_time.get_xaxis_transform()}
        in_time.fill_between(clock, 0, 1, gait.track.confidence < LEAST_CONFIDENCE, **shade)
        in_time.set_ylabel(f"{ANGLES[joint]}, degrees")
    panels[0, 0].legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2, frameon=False)
    unit = "seconds" if gait.timed else "frames"
    panels[-1, 0].set_xlabel(f"{unit} (dotted: heel strikes; grey: the legs are guessed)")
    panels[-1, 1].set(xlabel="% of the stride, from the heel strike", xlim=(0, 100))
    cadence = f"{gait.cadence:.0f} steps a minute" if gait.cadence > 0 else gait.why_no("step_time")
    panels[0, 0].set_title(f"{title}: {cadence}", loc="left")
    return figure


def _against_time(axes: Axes, gait: Gait, clock: np.ndarray, joint: int, side: int) -> None:
    gaps = np.flatnonzero(np.diff(gait.track.frames) > 1) + 1
    curve = (
        np.insert(1.0 * values, gaps, np.nan) for values in (clock, gait.flexion[:, joint, side])
    )
    axes.plot(*curve, color=COLOURS[side], label=SIDES[side])
    times = [step.heel_strike for step in gait.steps if step.side == SIDES[side]]
    places = np.interp(times, gait.track.time, clock)
    axes.vlines(places, 0, 1, COLOURS[side], "dotted", transform=axes.get_xaxis_transform())
