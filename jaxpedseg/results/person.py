"""One person in one frame, as NumPy arrays in source pixels."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from jaxpedseg.joints import OTHER_SIDE, SIDES

FOREGROUND = 255
"""The mask value for "someone or something, id unknown"."""
LARGEST_LABEL = 65535
SOFT_EDGE = 6
"""The most pixels by which a matte reaches beyond its mask."""


class Matte(NamedTuple):
    """One person's alpha, cropped to them."""

    left: int
    top: int
    alpha: np.ndarray
    """float32 (rows, columns), from 0 to 1."""

    @property
    def region(self) -> tuple[slice, slice]:
        """The part of the frame that it covers: `frame[matte.region]`."""
        rows, columns = self.alpha.shape
        return slice(self.top, self.top + rows), slice(self.left, self.left + columns)


@dataclass(frozen=True, eq=False)
class Person:
    """One person in one frame. Pairs are left, right; angles are in degrees."""

    id: int
    label: int
    """Their value in the frame's mask: the id, unless that lies outside 1 to 65,535."""
    box: Float[np.ndarray, "4"]
    """Left, top, width and height of the whole body, hidden parts too; pixels count from 0."""
    confidence: float
    joints: Float[np.ndarray, "joints 2"] = field(repr=False)
    """x and y, in the order of `JOINTS`."""
    joint_confidence: Float[np.ndarray, " joints"] = field(repr=False)
    joint_visible: Bool[np.ndarray, " joints"] = field(repr=False)
    heading: float
    """0 faces the image's right, 90 the camera, 180 the left, 270 away."""
    hip_flexion: Float[np.ndarray, "2"]
    knee_flexion: Float[np.ndarray, "2"]
    stance: str
    """The leg that carries the weight: "left" or "right"."""
    visible_share: float
    matte: Matte | None = field(default=None, repr=False)
    """Their alpha and where it lies in the frame, if mattes were asked for."""
    sides_confidence: float = math.nan
    """The chance that left and right have their true names, from 0.5 to 1."""

    def sides_exchanged(self) -> "Person":
        """Their mirror image in depth, which looks the same but for which limbs are in front."""
        return replace(
            self,
            joints=self.joints[OTHER_SIDE],
            joint_confidence=self.joint_confidence[OTHER_SIDE],
            joint_visible=self.joint_visible[OTHER_SIDE],
            heading=-self.heading % 360,
            hip_flexion=self.hip_flexion[::-1],
            knee_flexion=self.knee_flexion[::-1],
            stance=dict(zip(SIDES, SIDES[::-1], strict=True)).get(self.stance, self.stance),
        )
