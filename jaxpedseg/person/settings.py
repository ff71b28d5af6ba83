"""The shapes, switches and weights of the person stage, and the paper's preset of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from jaxpedseg import shape
from jaxpedseg.parameters import Fixed, Positive, Range, Weight
from jaxpedseg.person import cues, paper_cues
from jaxpedseg.person.appearance import Learning
from jaxpedseg.person.cues import Cue, OwnWeights
from jaxpedseg.person.retouch import Retouch
from jaxpedseg.person.weights import FOR_MOVING_CAMERA, Weights
from jaxpedseg.pose import settings as pose_settings

_IMAGE_CUES = (
    cues.network,
    cues.colour,
    cues.foreground,
    cues.backdrop,
    cues.motion,
    cues.in_box,
    cues.rivals,
)


@dataclass(frozen=True)
class Config:
    window: tuple[int, int] = (128, 80)
    """Rows and columns into which each person is resampled; multiples of 16."""
    pose_cues: tuple[Cue, ...] = _IMAGE_CUES
    """Their sum is the silhouette that the pose sees. The body's cue would feed its errors back."""
    mask_cues: tuple[Cue, ...] = (*_IMAGE_CUES, cues.body, cues.coherence)
    pass_cues: tuple[Cue, ...] = ()
    """Further cues for the mask, which are estimated afresh from it before each pass."""
    passes: int = 1
    radius: int = 2
    """Of the guided filter."""
    cumulative_sums: bool | None = None
    """The form of its `box_filter`."""
    colour_guide: bool = True
    sharp_flow: bool = False
    """Whether the optical flow keeps edges. Only Li's cues, which lean on it, repay the time."""
    network: bool = True
    """Whether the pose heeds the heatmaps. Without, a template gives the first pose and mask."""
    pose: pose_settings.Config = field(default_factory=pose_settings.Config)
    matching: shape.Config = field(default_factory=shape.Config)
    templates: Callable[[], shape.Tree] = shape.default_tree
    """Returns the tree from which that template is chosen."""

    @property
    def cues(self) -> tuple[Cue, ...]:
        return *self.pose_cues, *self.mask_cues, *self.pass_cues

    def __post_init__(self) -> None:
        if any(size < 16 or size % 16 for size in self.window):
            raise ValueError(f"the window's sides must be multiples of 16, not {self.window}")
        if self.passes < 1:
            raise ValueError(f"passes must be 1 or more, not {self.passes}")


class Params(NamedTuple):
    fixed: Weights = Weights()
    moving: Weights = FOR_MOVING_CAMERA
    """`View.stands_out` blends these two: the second also serves photos and people who stay put."""
    learning: Learning = Learning()
    pose: pose_settings.Params = pose_settings.Params()
    matching: Fixed[shape.Params] = shape.Params()
    template_weight: Fixed[Weight] = 3.0  # log odds inside the first frame's template
    least_first_foreground: Fixed[Positive] = 0.2  # share of a new box; less counts for less
    silhouette_scale: Positive = 2.0  # log odds at which the pose is nearly sure of a pixel
    retouch: Retouch | None = None
    """Only `tune` makes one."""
    own: Annotated[OwnWeights | None, Range.ANY] = None
    """The weights of a user's own cues; see `cue`."""


# The paper's cost is linear and cut at 1/2, so the sum is not limited, and the mask is nearly hard.
_PRINTED = Weights(limit=100.0, sharpness=40.0, epsilon=0.1)
PAPER = (
    Config(
        pose_cues=(paper_cues.persistence,),
        mask_cues=(paper_cues.skeleton, paper_cues.persistence),
        pass_cues=(paper_cues.clusters, paper_cues.mean_motion),
        passes=2,
        cumulative_sums=True,
        colour_guide=False,
        sharp_flow=True,
        network=False,
        pose=pose_settings.PAPER[0],
        matching=shape.Config(search="tree", budget=15),
    ),
    Params(
        fixed=_PRINTED,
        moving=_PRINTED,
        pose=pose_settings.PAPER[1],
        matching=shape.Params(foreground=0.0, width=0.0, drift=0.0),
        silhouette_scale=0.04,
    ),
)
"""The paper's four cues and its published constants."""
