"""Heel strikes and toe-offs, from where the feet are about the pelvis.

A walker's heel strikes when it is furthest ahead, and their toe leaves when it is furthest behind
(Zeni, Richards and Higginson 2008). That holds on the ground and on a treadmill alike. No length
of time is assumed, so it also holds in slow motion.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.signal import find_peaks

from jaxpedseg.gait.view import Points, Sagittal, flexion
from jaxpedseg.joints import pair

LEAST_SWING = 0.07  # body heights that a foot must travel, to and fro
LEAST_CONFIDENCE = 0.5  # of the legs' joints, below which they are guessed
OPPOSED = -0.4  # the correlation of the feet's places below which they take turns
PEAK = 0.07  # strides to either side of a peak that place it
RUNNERS_KNEE = 70.0  # degrees that a runner's swinging knee exceeds
CONTACT = 0.015  # body heights above its lowest, within which a runner's foot is on the ground


class Event(NamedTuple):
    time: float
    side: int
    """0 for the left foot, and 1 for the right."""


class Events(NamedTuple):
    heel_strikes: list[Event]
    toe_offs: list[Event]
    running: bool = False


def foot(points: Points, part: str) -> Float[np.ndarray, "frames 2 2"]:
    """Both heels or toes. The ankles stand in for them in a result that has none."""
    found = points[:, pair(part)]
    return found if np.isfinite(found).all() else points[:, pair("ankle")]


def find_events(time: np.ndarray, body: Sagittal, confidence: np.ndarray) -> Events:
    """In frames that follow each other without a gap. Those of guessed legs are left out."""
    heels, toes = (foot(body.points, part) for part in ("heel", "toe"))
    left, right = (heels[..., 0] - heels[..., 0].mean(0)).T
    if left @ right >= OPPOSED * np.sqrt((left @ left) * (right @ right)):
        return Events([], [])
    swings = find_peaks(np.abs(left - right), prominence=LEAST_SWING)[0]
    stride = 2 * np.median(np.diff(swings)) if len(swings) > 1 else len(time)  # in frames

    def extremes(forwards: np.ndarray) -> list[Event]:
        return sorted(Event(t, s) for s in (0, 1) for t in _peaks(time, forwards[:, s], stride))

    found = Events(extremes(heels[..., 0]), extremes(-toes[..., 0]))
    if _runs(time, body, found.heel_strikes):
        soles = np.minimum(heels[..., 1], toes[..., 1]) + body.rise[:, None]
        found = _contacts(time, soles, found)
    sure = [
        [event for event in events if np.interp(event.time, time, confidence) >= LEAST_CONFIDENCE]
        for events in found[:2]
    ]
    return Events(sure[0], sure[1], found.running)


def _peaks(time: np.ndarray, values: np.ndarray, stride: float) -> Iterator[float]:
    """The time of each peak, between the frames."""
    reach = max(round(PEAK * stride), 1)
    least = max(LEAST_SWING, 0.4 * np.ptp(np.quantile(values, (0.05, 0.95))))
    # Beyond the ends lies a low, so that the first and the last peak can stand out too.
    padded = np.pad(values, 1, constant_values=values.min())
    for peak in find_peaks(padded, prominence=least, distance=max(0.5 * stride, 1))[0] - 1:
        if reach <= peak < len(time) - reach:
            near = slice(peak - reach, peak + reach + 1)
            offsets = time[near] - time[peak]
            bend, slope, _ = np.polyfit(offsets, values[near], 2)
            shift = np.clip(-slope / (2 * bend), offsets[0], offsets[-1]) if bend < 0 else 0.0
            yield float(time[peak] + shift)


def _runs(time: np.ndarray, body: Sagittal, strikes: list[Event]) -> bool:
    """Between two strikes a walker vaults over the leg, and a runner sinks onto it."""
    if len(strikes) < 2 or np.quantile(flexion(body.points)[:, 1].max(1), 0.9) < RUNNERS_KNEE:
        return False
    times = np.array([strike.time for strike in strikes])
    ends, middles = (np.interp(t, time, body.rise) for t in (times, (times[1:] + times[:-1]) / 2))
    return bool(np.median(middles - (ends[1:] + ends[:-1]) / 2) < 0)


def _contacts(time: np.ndarray, soles: np.ndarray, extremes: Events) -> Events:
    """A runner's foot is furthest ahead and behind while in the air, so its height must tell."""
    strikes, offs = [], []
    for start, side in extremes.heel_strikes:
        stop = next((t for t, s in extremes.toe_offs if s == side and t > start), None)
        if stop is not None:
            times = np.linspace(start, stop, 101)
            heights = np.interp(times, time, soles[:, side])
            touching = times[heights < heights.min() + CONTACT]
            strikes.append(Event(float(touching[0]), side))
            offs.append(Event(float(touching[-1]), side))
    return Events(strikes, offs, True)
