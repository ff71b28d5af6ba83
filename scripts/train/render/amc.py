"""Read the CMU database's own files, a skeleton (ASF) and a motion (AMC), under BVH's names."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from .bvh import SKIPPED_SECONDS, Take

INTERVAL = 1 / 120  # seconds; the files do not say
_LIMBS = {
    "femur": "UpLeg", "tibia": "Leg", "foot": "Foot", "toes": "ToeBase",
    "clavicle": "Shoulder", "humerus": "Arm", "radius": "ForeArm", "wrist": "Hand",
}  # fmt: skip
NAMES = {
    "root": "Hips", "lowerback": "LowerBack", "upperback": "Spine", "thorax": "Spine1",
    "upperneck": "Neck1", "head": "Head",
} | {
    side[0].lower() + bone: side + name
    for side in ("Left", "Right")
    for bone, name in _LIMBS.items()
}  # fmt: skip


def read(path: Path, rate: float) -> Take:
    """The motion at about `rate` frames a second. The skeleton of 07_01.amc is 07.asf beside it."""
    skeleton = path.with_name(f"{path.stem.split('_')[0]}.asf").read_text()
    definitions, hierarchy = skeleton.split(":bonedata")[1].split(":hierarchy")
    bones = {}
    for block in definitions.split("begin")[1:]:
        fields = {key: rest for key, *rest in map(str.split, block.strip().splitlines())}
        bones[fields["name"][0]] = fields

    rows = defaultdict(list)
    for name, *numbers in map(str.split, path.read_text().strip().splitlines()):
        rows[name].append(numbers)
    step = max(1, round(1 / (rate * INTERVAL)))

    def values(name: str) -> np.ndarray:
        return np.array(rows[name][round(SKIPPED_SECONDS / INTERVAL) :: step], float)

    root = values("root")
    rotations = {"root": Rotation.from_euler("xyz", root[:, 3:], degrees=True)}
    starts, ends = {"root": root[:, :3]}, {"root": root[:, :3]}
    for parent, *children in map(str.split, hierarchy.strip().splitlines()):
        for name in children:
            bone, angles = bones[name], np.zeros((len(root), 3))
            if "dof" in bone:
                angles[:, ["xyz".index(axis[1]) for axis in bone["dof"]]] = values(name)
            axes = Rotation.from_euler("xyz", np.array(bone["axis"][:3], float), degrees=True)
            turned = axes * Rotation.from_euler("xyz", angles, degrees=True) * axes.inv()
            rotations[name], starts[name] = rotations[parent] * turned, ends[parent]
            offset = float(bone["length"][0]) * np.array(bone["direction"], float)
            ends[name] = starts[name] + rotations[name].apply(offset)
    return Take(
        {new: rotations[old].as_matrix() for old, new in NAMES.items()},
        {new: starts[old] for old, new in NAMES.items()},
        step * INTERVAL,
    )
