"""Heel strikes and cadence, from one person's hip and knee flexion through time."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.signal import find_peaks

Flexion = Float[np.ndarray, "frames 2 2"]
"""Degrees, of the hips and then the knees, each left and right."""

LEAST_STEP = 0.15  # leg lengths between the ankles
LONGEST_STEP = 1.5  # seconds; after more, someone has stood still
LEAST_CONFIDENCE = 0.5
_PEAK = 0.08  # seconds to either side of a peak that place it
_SHORTEST_STRIDE = 0.4  # seconds


class Strike(NamedTuple):
    time: float
    row: int
    """Of the frame nearest in time."""
    side: int
    """0 for the left heel, and 1 for the right."""
    step_time: float
    """Seconds since the other heel struck; NaN if that was not seen."""


def steady_sides(flexion: Flexion) -> Flexion:
    """Undo each jump in which the legs trade names. Most frames keep the names that they had.

    An outline hardly tells left from right, so the tracker may change its mind in mid-stride.
    """
    before, after = flexion[:-1], flexion[1:]
    kept, traded = (np.abs(legs - before).sum(axis=(1, 2)) for legs in (after, after[..., ::-1]))
    exchanged = np.append(0, np.cumsum(traded < 0.7 * kept - 5)) % 2 == 1
    exchanged ^= exchanged.mean() > 0.5
    return np.where(exchanged[:, None, None], flexion[..., ::-1], flexion)


def heel_strikes(
    time: Float[np.ndarray, " frames"], flexion: Flexion, confidence: Float[np.ndarray, " frames"]
) -> list[Strike]:
    """A heel strikes when its ankle is furthest ahead of the other: both then rest on the ground.

    The frames must follow each other without a gap. A strike that was guessed is left out.
    """
    hip, knee = np.radians(flexion).swapaxes(0, 1)
    ahead = (np.sin(hip) + np.sin(hip - knee)) / 2  # The thigh and the shin are about as long.
    leads = (ahead - ahead[:, ::-1]).T
    found = sorted((*peak, side) for side in (0, 1) for peak in _peaks(time, leads[side]))
    strikes = []
    for before, (when, row, side) in itertools.pairwise([(-np.inf, 0, -1), *found]):
        if confidence[row] >= LEAST_CONFIDENCE:
            lapse = when - before[0]
            follows = before[2] != side and confidence[before[1]] >= LEAST_CONFIDENCE
            step_time = lapse if follows and lapse < LONGEST_STEP else np.nan
            strikes.append(Strike(when, row, side, step_time))
    return strikes


def _peaks(time: np.ndarray, lead: np.ndarray) -> Iterator[tuple[float, int]]:
    """The time of each peak, between the frames, and the frame nearest to it."""
    if len(time) < 3:
        return
    period = np.median(np.diff(time))
    apart, reach = max(_SHORTEST_STRIDE / period, 1), max(round(_PEAK / period), 1)
    for peak in find_peaks(lead, height=LEAST_STEP, prominence=LEAST_STEP, distance=apart)[0]:
        near = slice(max(peak - reach, 0), peak + reach + 1)
        offsets = time[near] - time[peak]
        bend, slope, _ = np.polyfit(offsets, lead[near], 2)
        shift = np.clip(-slope / (2 * bend), offsets[0], offsets[-1]) if bend < 0 else 0.0
        yield float(time[peak] + shift), near.start + int(np.abs(offsets - shift).argmin())
