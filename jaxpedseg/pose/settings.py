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
    leg_likelihoods: bool = False
    """Whether the legs' colour and motion count too. Beside heatmaps they add nothing."""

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


# The paper's noises have no units and its likelihoods no scale, so these were fitted. Its walker is
# driven by the person's speed, which is their travel here.
PAPER = (
    Config(fusion="sum", leg_likelihoods=True, refinement_steps=0),
    Params(
        dynamics=Dynamics(
            phase_noise=0.0725,
            cadence_noise=0.65,
            step_noise=0.29,
            heading_noise=1.27,
            knee_noise=0.2,
            switch_rate=3.4,
        ),
        likelihoods=Likelihoods(
            colour_sharpness=46.0,
            motion_sharpness=860.0,
            silhouette_sharpness=455.0,
            travel_rate=35.0,
        ),
        placement=Placement(trunk_reach=0.15, box_memory=1e-3, continuity=0.9, stride_memory=0.069),
    ),
)
