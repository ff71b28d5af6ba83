"""Steps and strides, from the events of a stretch of gait."""

from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter1d

from jaxpedseg.gait.events import Event, Events, foot
from jaxpedseg.gait.view import Points, Sagittal
from jaxpedseg.joints import SIDES, pair

CYCLE = np.linspace(0, 1, 101)
IRREGULAR = 1.8  # times the usual step, beyond which someone has paused or a strike was missed
PLANTED = (0.3, 0.7)  # the part of a runner's stance in which the foot is surely still
FLAT = (0.25, 0.75)  # the same of a walker's step
STEPS_AVERAGED = 3  # as a standard deviation


class Step(NamedTuple):
    """It ends with a heel strike. NaN marks what is not known, here and in `Stride`."""

    side: str
    heel_strike: float
    """Seconds since the video's first frame."""
    step_time: float
    """Since the other heel struck."""
    step_length: float
    """Metres from where that heel struck."""


class Stride(NamedTuple):
    """From a heel strike to the same heel's next. Its step is the one that ends it."""

    side: str
    heel_strike: float
    toe_off: float
    stride_time: float
    step_time: float
    stance_time: float
    swing_time: float
    double_support_time: float
    step_length: float
    speed: float
    """Metres a second, over the ground or the treadmill's belt."""
    curves: Float[np.ndarray, "3 101"]
    """Degrees of the hip, the knee and the ankle at each percent of the stride."""


def ground_slope(time: np.ndarray, body: Sagittal, events: Events) -> np.ndarray:
    """In each frame. While a walker's foot is flat, its ankle goes back along the ground."""
    strikes = [] if events.running else events.heel_strikes
    # The pelvis bobs about its own steady path.
    ankles = body.points[:, pair("ankle")] + np.multiply.outer(body.bob, [[0, 1]])
    moments, moves = [], []
    for strike, following in pairwise(strikes):
        flat = strike.time + (following.time - strike.time) * np.array(FLAT)
        early, late = _at(flat, time, ankles[:, strike.side])
        moments.append(flat.mean())
        moves.append(early - late)
    if len(moves) < 2 or np.min(moves, 0)[0] <= 0:
        return np.zeros(len(time))
    along, up = gaussian_filter1d(np.array(moves), STEPS_AVERAGED, axis=0).T
    return np.interp(time, moments, up / along)


def steps_of(time: np.ndarray, points: Points, events: Events) -> list[Step]:
    """One for each heel strike, with lengths in body heights."""
    strikes = events.heel_strikes
    lapses = [b.time - a.time if a.side != b.side else np.nan for a, b in pairwise(strikes)]
    usual = np.nanmedian(lapses) if np.isfinite(lapses).any() else np.nan
    soles = np.linalg.norm(points[:, pair("toe")] - points[:, pair("heel")], axis=-1)
    sole = np.median(soles) if np.isfinite(soles).all() else 0.0
    steps = []
    for strike, lapse in zip(strikes, [np.nan, *lapses], strict=False):
        lapse = lapse if usual / IRREGULAR < lapse < usual * IRREGULAR else np.nan
        if events.running:
            length = lapse * _ground_speed(time, points, events, strike)
        else:  # The rear heel has lifted by now, but its toe has not.
            length = _span(time, points, strike)[0] + sole
        steps.append(Step(SIDES[strike.side], strike.time, float(lapse), float(length)))
    return steps


def strides_of(
    time: np.ndarray, flexion: Float[np.ndarray, "frames 3 2"], events: Events, steps: list[Step]
) -> Iterator[Stride]:
    for first, middle, last in zip(steps, steps[1:], steps[2:], strict=False):
        if np.isnan(duration := middle.step_time + last.step_time):
            continue
        side, start = SIDES.index(first.side), first.heel_strike
        off = _between(events.toe_offs, side, start, last.heel_strike)
        other_off = _between(events.toe_offs, 1 - side, start, middle.heel_strike)
        together = (other_off - start) + (off - middle.heel_strike)
        yield Stride(
            side=first.side,
            heel_strike=start,
            toe_off=off,
            stride_time=duration,
            step_time=last.step_time,
            stance_time=off - start,
            swing_time=last.heel_strike - off,
            double_support_time=0.0 if events.running else together,
            step_length=last.step_length,
            speed=(middle.step_length + last.step_length) / duration,
            curves=_at(start + CYCLE * duration, time, flexion[..., side]).T,
        )


def _between(events: list[Event], side: int, start: float, stop: float) -> float:
    after = events[bisect(events, (start,)) : bisect(events, (stop,))]
    return next((event.time for event in after if event.side == side), np.nan)


def _at(moments: np.ndarray | float, time: np.ndarray, columns: np.ndarray) -> np.ndarray:
    first, last = np.searchsorted(time, [np.min(moments), np.max(moments)])
    near = slice(max(first - 1, 0), last + 1)
    return np.stack([np.interp(moments, time[near], each) for each in columns[near].T], -1)


def _span(time: np.ndarray, points: Points, strike: Event) -> np.ndarray:
    """From the rear toe to the heel that strikes."""
    row = int(np.searchsorted(time, strike.time))
    near = slice(max(row - 1, 0), row + 1)
    heels, toes = (foot(points[near], part) for part in ("heel", "toe"))
    return _at(strike.time, time[near], heels[:, strike.side] - toes[:, 1 - strike.side])


def _ground_speed(time: np.ndarray, points: Points, events: Events, strike: Event) -> float:
    """A planted toe goes back under the pelvis as fast as the ground does."""
    stance = _between(events.toe_offs, strike.side, strike.time, np.inf) - strike.time
    if not stance > 0:
        return np.nan
    moments = strike.time + stance * np.array(PLANTED)
    early, late = _at(moments, time, foot(points, "toe")[:, strike.side])[:, 0]
    return float((early - late) / np.ptp(moments))
