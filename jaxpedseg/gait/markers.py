"""Joints as markers in a laboratory: metres, with x forwards, y up and z to the right."""

import numpy as np
from jaxtyping import Float
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from jaxpedseg.gait.analysis import Gait
from jaxpedseg.gait.events import foot
from jaxpedseg.gait.view import LEFTWARDS

STEP = 0.8  # seconds in which a foot is surely on the ground, if no step was timed


def markers(gait: Gait) -> Float[np.ndarray, "frames joints 3"]:
    """The walk goes straight along x, also on a treadmill. One camera cannot tell z, so that is
    an average walker's."""
    points, rise = gait.body.points, gait.body.rise
    time = gait.track.time
    feet = np.concatenate([foot(points, "heel"), foot(points, "toe")], 1)
    # The pelvis goes forwards as fast as the planted foot goes back under it. That is told by its
    # motion, since a swinging foot may be the lower one in the image.
    back, level = -np.diff(feet[..., 0], axis=0), feet[1:, :, 1] + feet[:-1, :, 1]
    advances = np.where(level[:, :2] < level[:, 2:], back[:, :2], back[:, 2:]).max(1)
    if gait.running and (speeds := [s.speed for s in gait.strides if s.speed > 0]):
        advances = np.diff(time) * np.median(speeds) / gait.height
    advances *= np.diff(gait.track.frames) == 1
    step = 60 / gait.cadence if gait.cadence > 0 else STEP
    span = min(int(step / np.median(np.diff(time))) | 1, len(time))
    ground = uniform_filter1d(minimum_filter1d(rise + feet[..., 1].min(1), span), span)
    pelvis = np.c_[np.append(0, np.cumsum(advances)), rise - ground]
    across = np.broadcast_to(-LEFTWARDS, points.shape[:2])
    return gait.height * np.dstack([points + pelvis[:, None], across])
