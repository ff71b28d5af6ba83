"""The shapes, switches and weights of the pose tracker, and the paper's preset of them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from jaxpedseg.parameters import Fixed
from jaxpedseg.pose.confidence import Uncertainty
from jaxpedseg.pose.dynamics import Dynamics
from jaxpedseg.pose.heatmaps import HeatmapWeights
from jaxpedseg.pose.likelihoods import Likelihoods
from jaxpedseg.pose.placement import Placement
from jaxpedseg.pose.refine import PriorSigma
from jaxpedseg.pose.sides import Sides
from jaxpedseg.pose.travel import Odometry


@dataclass(frozen=True)
class Config:
    particles: int = 96
    fusion: Literal["product", "sum"] = "product"
    """How the likelihoods combine. Eq. 6 has the sum."""
    refinement_steps: int = 2

    def __post_init__(self) -> None:
        if self.fusion not in ("product", "sum"):
            raise ValueError(f"fusion must be product or sum, not {self.fusion!r}")
        if self.particles < 1 or self.refinement_steps < 0:
            raise ValueError(f"there must be particles, and no negative number of steps: {self}")


class Params(NamedTuple):
    travel: Odometry = Odometry()
    dynamics: Dynamics = Dynamics()
    likelihoods: Likelihoods = Likelihoods()
    heatmaps: HeatmapWeights = HeatmapWeights()
    placement: Placement = Placement()
    prior_sigma: PriorSigma = PriorSigma()
    sides: Fixed[Sides] = Sides()
    uncertainty: Fixed[Uncertainty] = Uncertainty()


# The paper's noises have no units. They are read as pixels and degrees a frame, at 25 frames a
# second, for a person 640 pixels tall. Its step length is fixed, so speed changes by cadence.
PAPER = (
    Config(fusion="sum", refinement_steps=0),
    Params(
        dynamics=Dynamics(
            cadence_noise=3.5,
            step_noise=0.0,
            heading_noise=0.26,
            knee_noise=0.7,
            cadence_pull=0.0,
            switch_rate=0.0,
        ),
        likelihoods=Likelihoods(travel_rate=0.0),
        placement=Placement(trunk_reach=1e-3, box_memory=1e-3),  # the body keeps to its box
        sides=Sides(rate=0.0),
    ),
)
