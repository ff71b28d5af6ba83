"""Read a BVH file into world rotations and positions."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

# The first frames hold a T-pose, or markers that are not yet tracked.
SKIPPED_SECONDS = 0.1


class Take(NamedTuple):
    rotations: dict[str, np.ndarray]  # (frames, 3, 3) for each joint
    positions: dict[str, np.ndarray]  # (frames, 3), in the file's units
    interval: float  # seconds between frames


def read(path: Path, rate: float) -> Take:
    """The file's motion at about `rate` frames a second."""
    header, motion = path.read_text().split("MOTION")
    _, timing, *rows = motion.strip().splitlines()
    interval = float(timing.split(":")[1])
    step = max(1, round(1 / (rate * interval)))
    values = np.loadtxt(rows[round(SKIPPED_SECONDS / interval) :: step], ndmin=2)

    take = Take({}, {}, step * interval)
    chain: list[str] = []
    name, offset, column = "", np.zeros(3), 0
    for line in header.splitlines():
        match line.split():
            case ["ROOT" | "JOINT" | "End", word]:
                name = word
            case ["{"]:
                chain.append(name)
            case ["}"]:
                chain.pop()
            case ["OFFSET", *numbers]:
                offset = np.array(numbers, float)
            case ["CHANNELS", _, *channels]:
                block = values[:, column : column + len(channels)]
                column += len(channels)
                order = "".join(channel[0] for channel in channels[-3:])
                rotation = Rotation.from_euler(order, block[:, -3:], degrees=True).as_matrix()
                if len(chain) == 1:
                    take.rotations[name], take.positions[name] = rotation, block[:, :3]
                else:
                    above = take.rotations[chain[-2]]
                    take.rotations[name] = above @ rotation
                    take.positions[name] = take.positions[chain[-2]] + above @ offset
    return take
