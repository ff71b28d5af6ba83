"""The shapes, switches and weights of the whole scene, and the papers' preset of them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import jax

from jaxpedseg import background as background_model
from jaxpedseg import person as person_model
from jaxpedseg.image.checks import SMALLEST_SIDE
from jaxpedseg.parameters import Fixed, Positive, Weight
from jaxpedseg.scene import tracks as tracker
from jaxpedseg.scene.paint import MOST_SLOTS

BACKGROUND_SHAPE = (240, 320)
"""Every frame is stretched to this for the background model, under its default `working_pixels`."""


@jax.tree_util.register_static  # so that a plain `jit` takes it
@dataclass(frozen=True)
class Config:
    """Shapes and switches. A change recompiles."""

    background: background_model.Config = field(default_factory=background_model.Config)
    tracks: tracker.Config = field(default_factory=tracker.Config)
    person: person_model.Config = field(default_factory=person_model.Config)
    lag: int = 32
    """How many frames `lookahead` holds a result back; 0 for live use."""

    def __post_init__(self) -> None:
        if not 1 <= self.tracks.capacity <= MOST_SLOTS:
            raise ValueError(f"capacity must be 1 to {MOST_SLOTS}, not {self.tracks.capacity}")

    @property
    def background_shape(self) -> tuple[int, int]:
        scale = (self.background.working_pixels / background_model.Config.working_pixels) ** 0.5
        rows, columns = (max(int(side * scale), SMALLEST_SIDE) for side in BACKGROUND_SHAPE)
        return rows, columns


class Slack(NamedTuple):
    """How far, in box heights, a mask may reach beyond a box that was tracked and not given."""

    side: Weight = 0.06
    head: Weight = 0.03
    foot: Weight = 0.04


class Params(NamedTuple):
    """Every weight and threshold, as a pytree of floats."""

    background: background_model.Params = background_model.Params()
    tracks: Fixed[tracker.Params] = tracker.Params()
    person: person_model.Params = person_model.Params()
    slack: Slack = Slack()
    limbs: Fixed[Weight] = 0.25  # heights: how far to the side the network may widen a box
    smoothing: Fixed[Positive] = 0.04  # s: standard deviation of the window that smooths poses


PAPER = (
    Config(background=background_model.PAPER[0], person=person_model.PAPER[0]),
    Params(background=background_model.PAPER[1], person=person_model.PAPER[1]),
)
"""The two papers' parts alone, with their published constants."""
