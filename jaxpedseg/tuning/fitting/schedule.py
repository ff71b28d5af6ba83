"""How long and how boldly to descend."""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from jaxtyping import Float

from jaxpedseg.io.errors import InputError, expect_integer

MOST_STEPS = 100_000


@dataclass(frozen=True)
class Schedule:
    rounds: int = 2
    """How often the clips are run again, to record new replays and to score."""
    steps: int = 30
    """In each round."""
    batch: int = 4
    """Replays in each step."""
    span: int = 3
    """Frames in each replay. With fewer, the gradient misses how a mask's errors feed the next."""
    rate: float = 0.15
    pull: float = 0.002
    hold_back: float = 0.2
    """The share of the labelled frames."""

    def __post_init__(self) -> None:
        for name, most in (("rounds", 100), ("steps", MOST_STEPS), ("batch", 1024), ("span", 16)):
            expect_integer(name, getattr(self, name), 1, most)
        for name, limit in (("rate", 1), ("pull", math.inf), ("hold_back", 1)):
            if not (isinstance(value := getattr(self, name), Real) and 0 <= float(value) < limit):
                raise InputError(f"{name} must be 0 or more and below {limit}, not {value!r}")

    def for_retouch(self) -> "Schedule":
        """Its replays stay true however far it moves, so one round of many small steps will do."""
        return replace(self, rounds=1, steps=min(10 * self.steps, MOST_STEPS), rate=self.rate / 8)

    def rates(self) -> Float[np.ndarray, "rounds steps"]:
        """They fall along a cosine, so that the last round only polishes."""
        done = np.linspace(0, 1, self.rounds * self.steps, endpoint=False)
        rates = self.rate * (0.05 + 0.95 * np.cos(np.pi / 2 * done) ** 2)
        return rates.reshape(self.rounds, self.steps)
