"""The tracker's shapes and switches, and the thresholds of all its stages."""

from dataclasses import dataclass
from typing import NamedTuple

from jaxpedseg.arrays import Scalar
from jaxpedseg.scene.tracks import (
    belief,
    cuts,
    fitting,
    ground,
    kalman,
    life,
    linking,
    outlines,
    proposals,
)


@dataclass(frozen=True)
class Config:
    capacity: int = 16
    """The most people tracked at once."""
    smallest: float = 1 / 14
    """The least height of a person found from the foreground, as a share of the frame's."""
    smallest_pixels: int = 26
    """And in pixels."""
    search: bool = False
    """Look for people in a fixed camera's foreground even though detections are given."""

    def __post_init__(self) -> None:
        if self.capacity < 1:
            raise ValueError(f"capacity must be 1 or more, not {self.capacity}")
        if not 0 < self.smallest <= 1:
            raise ValueError(f"smallest must be above 0 and at most 1, not {self.smallest}")


class Params(NamedTuple):
    """All of these lead to hard decisions, so no gradient reaches them."""

    motion: kalman.Params = kalman.Params()
    fit: fitting.Params = fitting.Params()
    birth: proposals.Params = proposals.Params()
    link: linking.Params = linking.Params()
    outline: outlines.Params = outlines.Params()
    evidence: belief.Params = belief.Params()
    fate: life.Params = life.Params()
    plane: ground.Params = ground.Params()
    cut: cuts.Params = cuts.Params()
    blind_rate: Scalar = 2.0  # per height walked: how fast places that hide people are learned
    plain: Scalar = 0.85  # the least `Fit.plain` of someone whose height teaches the ground plane
    sure: Scalar = 6.0  # log-odds: and their least belief, or one mistake would breed more
    shrink: Scalar = 0.6  # of the least height: someone confirmed is dropped below it
    unsure_shrink: Scalar = 0.9  # and someone who is not
