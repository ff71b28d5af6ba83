"""One whole frame: the background and the tracks, and then each person in their window."""

from typing import NamedTuple

from jaxtyping import Array, Int, UInt8

from jaxpedseg.image import Raster
from jaxpedseg.image.checks import expect_frames
from jaxpedseg.scene import finding, following
from jaxpedseg.scene.following import Output
from jaxpedseg.scene.observation import Observation
from jaxpedseg.scene.pooling import as_mapped
from jaxpedseg.scene.settings import Config, Params
from jaxpedseg.scene.slots import OverSlots


class State(NamedTuple):
    finding: finding.State
    """The background and the tracks."""
    following: following.State
    """Each slot's appearance, pose and mask."""


def init(
    config: Config,
    params: Params,
    frames: UInt8[Array, "samples height width 3"] | Raster,
    seed: int | Int[Array, ""] = 0,
    first_id: int | Int[Array, ""] = 1,
) -> State:
    """The state before a clip's first frame.

    `frames` is that frame alone, or `config.background.priming_frames` from across the clip. The
    tracker numbers people from `first_id`.
    """
    if not isinstance(frames, Raster):
        expect_frames("frames", frames, ("frames", "height", "width", 3))
    return State(finding.init(config, params, frames, first_id), following.init(config, seed))


def step(
    config: Config,
    params: Params,
    state: State,
    observation: Observation,
    over_slots: OverSlots = as_mapped,
) -> tuple[State, Output]:
    """Take in one frame."""
    if not isinstance(observation.frame, Raster):
        expect_frames("frame", observation.frame, ("height", "width", 3))
    first, found = finding.step(config, params, state.finding, observation)
    second, output = following.step(config, params, state.following, observation, found, over_slots)
    return State(first, second), output
