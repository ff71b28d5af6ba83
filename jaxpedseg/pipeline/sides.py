"""Left and right, decided for each track from its later frames as well as its earlier ones.

Each frame's naming is right or wrong: a Markov chain of two states, whose links are how little the
joints move. A link is weak where the legs pass each other, which is where the tracker can slip.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxpedseg.joints import naming_moves

STEADY = 5.0  # log odds that a naming lasts from one frame to the next, if no joint tells
STILLNESS = 100.0  # and further ones, per body height of motion that this naming saves
SURE = 9.0  # log odds at which a frame need wait no longer
LEAST_HEIGHT = 0.2  # of the frame: nobody smaller is waited for


@dataclass
class Link:
    """One person in one frame. All but `joints` are log odds of the naming as it came."""

    joints: np.ndarray
    tie: float
    """That it is as right or as wrong as the last frame's."""
    evidence: float
    forward: float
    """From this frame and all before it."""
    awaited: bool
    odds: float = 0.0
    """From all the frames so far."""


def passed_on(odds: float, tie: float) -> float:
    """What log odds in one frame say of a neighbouring one."""
    return _log_sum(odds + tie, 0) - _log_sum(odds, tie)


def _log_sum(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


class Chains:
    """The links of everyone in the frames that are held."""

    def __init__(self) -> None:
        self._frames: deque[dict[int, Link]] = deque()
        self._latest: dict[int, Link] = {}

    def add(self, people: Any, frame_height: int) -> None:
        """Take the next frame's `scene.People`."""
        links = {}
        for slot in np.flatnonzero(people.ids):
            id, joints, height = int(people.ids[slot]), people.joints[slot], people.boxes[slot, 3]
            tie, forward = 0.0, (evidence := float(people.sides_evidence[slot]))
            if last := self._latest.get(id):
                kept, traded = naming_moves(last.joints, joints)
                tie = STEADY + STILLNESS * float(traded - kept) / max(float(height), 1)
                forward += passed_on(last.forward, tie)
            links[id] = Link(joints, tie, evidence, forward, height > LEAST_HEIGHT * frame_height)
        self._frames.append(links)
        self._latest = links

    def settled(self) -> int:
        """Weigh all that is held, and count the oldest frames whose people are sure or gone."""
        later: dict[int, float] = {}
        going_on, count = set(self._latest), len(self._frames)
        for index, links in zip(range(count - 1, -1, -1), reversed(self._frames), strict=True):
            going_on &= links.keys()
            for id, link in links.items():
                link.odds = link.forward + later.get(id, 0)
                count = (
                    index if link.awaited and id in going_on and abs(link.odds) < SURE else count
                )
            later = {
                id: passed_on(later.get(id, 0) + link.evidence, link.tie)
                for id, link in links.items()
            }
        return count

    def pop(self) -> dict[int, float]:
        """The oldest frame's log odds, by id."""
        return {id: link.odds for id, link in self._frames.popleft().items()}
