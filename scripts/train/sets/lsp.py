"""Leeds Sports Pose, extended: images/im*.jpg and joints.mat. One person a picture is labelled."""

from collections.abc import Iterator
from pathlib import Path

from scipy.io import loadmat

from .records import Record, person, picture, size, skeleton

ORDER = (
    *("right_ankle", "right_knee", "right_hip", "left_hip", "left_knee", "left_ankle"),
    *("right_wrist", "right_elbow", "right_shoulder", "left_shoulder", "left_elbow", "left_wrist"),
    *("neck", "head_top"),
)


def read_extended(root: Path) -> Iterator[Record]:
    for index, rows in enumerate(loadmat(root / "joints.mat")["joints"].transpose(2, 0, 1)):
        file = root / "images" / f"im{index + 1:05}.jpg"
        shape = size(file)
        rows[:, :2] -= 0.5  # MATLAB centres the first pixel on 1
        rows[:, 2] *= ((rows[:, :2] >= 0) & (rows[:, :2] <= shape)).all(axis=1)
        if joints := skeleton(ORDER, rows):
            yield picture(file, shape, [person(joints=joints)], exhaustive=False)
