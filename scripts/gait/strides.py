"""One stride of motion capture as an endless walk, and disorders laid over it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks
from scipy.spatial.transform import Rotation

from scripts.train.render import amc, motion
from scripts.train.render.motion import LEG, PART, SIDES, limb, turn

GAITS = ("normal", "stiff-knee", "limp", "crouch")
STIFF = 0.4  # the share of its flexion that the right knee keeps
LIMP, SHORT_SWING = 0.04, 0.75  # strides by which the left step comes early; the right hip's share
CROUCH = 17  # degrees by which each thigh and each shin tilt further


class Stride(NamedTuple):
    poses: np.ndarray
    """From one strike of the left heel to the next, both included, walking along +z."""
    travel: np.ndarray
    """The pelvis, in lengths of a leg."""
    seconds: float

    def at(self, time: float, gait: str) -> tuple[np.ndarray, np.ndarray]:
        """The pose, and the pelvis."""
        strides = time / self.seconds
        strides += (gait == "limp") * LIMP * np.cos(2 * np.pi * strides)
        done, phase = divmod(strides, 1)
        row, share = divmod(phase * (len(self.poses) - 1), 1)
        # The frames are so near each other that a mean of two rotations is one.
        pose, place = (
            (1 - share) * values[int(row)] + share * values[int(row) + 1]
            for values in (self.poses, self.travel)
        )
        place[2] += done * self.travel[-1, 2]
        return motion.finished(_disordered(pose, gait)), place


def first_stride(path: Path) -> Stride:
    take = amc.read(path, 1 / amc.INTERVAL)
    poses, hips = motion.corrected([take])[0], take.positions["Hips"]
    across, _, along = hips[-1] - hips[0]
    straighten = turn("y", -np.degrees(np.arctan2(across, along)))
    ahead = (take.positions["LeftFoot"] - hips) @ straighten[2]
    start, stop = find_peaks(ahead, prominence=ahead.std())[0][:2]
    poses = straighten @ poses[start : stop + 1]
    bones = np.diff([take.positions["Left" + part][0] for part in LEG[:3]], axis=0)
    travel = (hips[start : stop + 1] - hips[start]) @ straighten.T
    travel /= np.linalg.norm(bones, axis=1).sum()
    # No stride ends as it began, so the difference is spread over it.
    shares = np.linspace(0, 1, len(poses))[:, None]
    for part in range(poses.shape[1]):
        gap = Rotation.from_matrix(poses[0, part] @ poses[-1, part].T).as_rotvec()
        poses[:, part] = Rotation.from_rotvec(shares * gap).as_matrix() @ poses[:, part]
    travel[:, :2] -= shares * travel[-1, :2]
    return Stride(poses, travel, (stop - start) * take.interval)


def _disordered(pose: np.ndarray, gait: str) -> np.ndarray:
    thigh, shin, *foot = limb("Right", LEG)
    if gait == "stiff-knee":
        stiffer = motion.blend(pose[thigh], pose[shin], STIFF) @ pose[shin].T
        pose[[shin, *foot]] = stiffer @ pose[[shin, *foot]]
    if gait == "limp":
        lazier = motion.blend(pose[PART["Hips"]], pose[thigh], SHORT_SWING) @ pose[thigh].T
        pose[[thigh, shin]] = lazier @ pose[[thigh, shin]]
    for side in SIDES if gait == "crouch" else ():
        for part, sign in zip(limb(side, LEG[:2]), (-1, 1), strict=True):
            pose[part] = turn("x", sign * CROUCH) @ pose[part]
    return pose
