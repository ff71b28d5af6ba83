"""From the image to the walker's own sagittal plane.

Seen obliquely, a step is foreshortened, the two sides lie apart, and the ground slopes across the
picture. Uncorrected, each of these looks like a limp.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter1d

from jaxpedseg.gait.track import Track
from jaxpedseg.joints import JOINTS, pair

Points = Float[np.ndarray, "frames joints 2"]

FOCAL_LENGTH = 1.0  # of a usual camera, over the frame's longer side
CROWN_TO_ANKLE = 0.955  # of a person's height, along the trunk and a leg
SMOOTHING = 0.5  # seconds, as a standard deviation: enough to cancel the sway of the steps
_HALF_WIDTHS = {
    "shoulder": 0.1, "elbow": 0.13, "wrist": 0.13, "hip": 0.055,
    "knee": 0.045, "ankle": 0.033, "heel": 0.03, "toe": 0.045,
}  # fmt: skip
LEFTWARDS = np.array([
    {"left": 1, "right": -1}.get(side, 0) * _HALF_WIDTHS.get(part, 0)
    for side, _, part in (name.partition("_") for name in JOINTS)
])  # fmt: skip
"""How far each joint of a walker lies to the left of their middle, in body heights."""


class Sagittal(NamedTuple):
    points: Points
    """Forwards and up from the pelvis, in body heights."""
    rise: Float[np.ndarray, " frames"]
    """Of the pelvis in the image, in body heights from any level."""
    obliquity: Float[np.ndarray, " frames"]
    """Degrees between the line of sight and a view from the side."""
    bob: Float[np.ndarray, " frames"]
    """`rise` without its trend."""

    def levelled(self, slope: Float[np.ndarray, " frames"]) -> "Sagittal":
        """Without this slope of the ground. Nearer to the camera's height, things slope less."""
        forwards, up = np.moveaxis(self.points, -1, 0)
        share = np.clip(0.2 - 1.6 * up, 0, 1)
        points = np.stack([forwards, up - slope[:, None] * share * forwards], -1)
        return self._replace(points=points)


def sagittal(track: Track) -> Sagittal:
    """Of a track with no frame missing."""
    period = np.median(np.diff(track.time)) if len(track.time) > 1 else 1

    def smooth(values: np.ndarray) -> np.ndarray:
        spread = min(SMOOTHING / period, len(values))
        return gaussian_filter1d(values, spread, axis=0, mode="reflect")

    joints = track.joints
    pelvis = joints[:, pair("hip")].mean(1)
    height = _trend(track.time, _height(joints, pelvis), smooth)
    across, down = np.moveaxis(joints - pelvis[:, None], -1, 0) / height[:, None]
    heading = np.radians(np.nan_to_num(track.heading, nan=90))
    rightwards, nearer = smooth(np.c_[np.cos(heading), np.sin(heading)]).T
    heading = np.arctan2(nearer, rightwards)
    # Off the middle of the picture, whatever lies across the line of sight is stretched.
    stretch = np.hypot(1, pelvis[:, 0] / FOCAL_LENGTH)
    sideways = np.cos(heading)
    forward = np.copysign(abs(sideways).clip(0.2), sideways)
    forwards = (across / stretch[:, None] - np.outer(np.sin(heading), LEFTWARDS)) / forward[:, None]
    obliquity = np.degrees(np.arccos(abs(sideways)))
    rise = np.append(0, np.cumsum(-np.diff(pelvis[:, 1]) / height[1:]))
    bob = rise - np.log(_trend(track.time, np.exp(rise), smooth))
    return Sagittal(np.stack([forwards, -down], -1), rise, obliquity, bob)


def _height(joints: Points, pelvis: Float[np.ndarray, "frames 2"]) -> np.ndarray:
    """Standing height, from lengths that a crouch or a stoop does not change."""
    trunk = np.diff([joints[:, 0], joints[:, 1], pelvis], axis=0)
    legs = np.diff([joints[:, pair(part)] for part in ("hip", "knee", "ankle")], axis=0)
    length = np.linalg.norm(trunk, axis=-1).sum(0) + np.linalg.norm(legs, axis=-1).sum(0).mean(1)
    return np.maximum(length / CROWN_TO_ANKLE, 1e-6)


def _trend(time: np.ndarray, values: np.ndarray, smooth: Callable[..., np.ndarray]) -> np.ndarray:
    """Smoothed, without flattening the growth of someone who comes nearer."""
    line = np.polyval(
        np.polyfit(time - time[0], np.log(values), int(len(time) > 2)), time - time[0]
    )
    return np.exp(line + smooth(np.log(values) - line))


def flexion(points: Points) -> Float[np.ndarray, "frames 3 2"]:
    """Degrees of the hip from the trunk, the knee, and the ankle's dorsiflexion; left and right."""
    at = points[..., 0] + 1j * points[..., 1]
    hip, knee, ankle, heel, toe = (at[:, pair(p)] for p in ("hip", "knee", "ankle", "heel", "toe"))
    trunk, thigh, shin = hip.mean(1, keepdims=True) - at[:, 1:2], knee - hip, ankle - knee
    turns = thigh * trunk.conj(), thigh * shin.conj(), (toe - heel) * (1j * shin).conj()
    return np.angle(np.stack(turns, 1), deg=True)
