"""Times for a live stream that has none of its own, such as MJPEG over HTTP."""

import time
from collections.abc import Iterator

_BACKLOG, _MEASURED, _LONGEST = 0.1, 0.6, 3.0
"""Seconds after connecting by which waiting data is read, and the rate is known, or must be."""
_MOST_HELD = 256
_MEMORY = 16  # frames over which the usual interval is averaged


class Arrivals[Item]:
    """Each item with its seconds since the first, by this machine's clock.

    The first few are held back to measure `fps`, which stays as given if they come all at once.
    The last item may be None, which drains a decoder.
    """

    def __init__(self, items: Iterator[Item], fps: float) -> None:
        self._items, self._held, self.fps = items, list[Item](), fps
        began, times = time.monotonic(), []
        for item in items:
            self._held.append(item)
            self._last_held = now = time.monotonic()
            if item is None:
                break
            if now - began > _BACKLOG:
                times.append(now)
            enough = now - began > (_MEASURED if len(times) > 2 else _LONGEST)
            if enough or len(self._held) == _MOST_HELD:
                break
        if len(times) > 1 and times[-1] - times[0] > _BACKLOG:
            self.fps = (len(times) - 1) / (times[-1] - times[0])

    def __iter__(self) -> Iterator[tuple[Item, float]]:
        period, latest = 1 / self.fps, self._last_held
        origin = latest - (len(self._held) - 1) * period
        for index, item in enumerate(self._held):
            yield item, index * period
        self._held.clear()
        asked = time.monotonic()
        for item in self._items:
            now = time.monotonic()
            # One that was already waiting came at some time before now: most likely the usual.
            arrived = now if now - asked > period / 4 else min(latest + period, now)
            interval = max(arrived - latest, period / 2)  # A network delivers in bursts.
            latest += interval
            period += (interval - period) / _MEMORY
            yield item, latest - origin
            asked = time.monotonic()
