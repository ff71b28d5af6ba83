"""The tracker's shapes and switches, and the thresholds of all its stages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from jaxpedseg import network
from jaxpedseg.parameters import Weight
from jaxpedseg.scene.tracks import (
    cuts,
    fitting,
    kalman,
    linking,
    measurement,
    proposals,
    refusals,
    scoring,
)
from jaxpedseg.scene.tracks.lifecycle import Params as LifecycleParams


@dataclass(frozen=True)
class Config:
    capacity: int = 16
    """The most people tracked at once."""
    smallest: float = 1 / 14
    """The least height of a person found from the foreground, as a share of the frame's."""
    smallest_pixels: int = 26
    """And in pixels."""
    search: bool = False
    """Look for people even though detections are given."""
    detector_canvas: tuple[int, int] = network.detection.CANVAS
    """The rows and columns in which the detector searches a frame. More find smaller people."""
    weights: Callable[[], network.Weights] = network.default_weights
    """Returns the network's."""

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
    refusal: refusals.Params = refusals.Params()
    link: linking.Params = linking.Params()
    measure: measurement.Params = measurement.Params()
    score: scoring.Params = scoring.Params()
    lifecycle: LifecycleParams = LifecycleParams()
    cut: cuts.Params = cuts.Params()
    shrink: Weight = 0.6  # share of the least height, below which a track is dropped
