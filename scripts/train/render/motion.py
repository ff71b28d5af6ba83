"""Draw poses from the CMU database: its AMC files, or its MotionBuilder-friendly BVH release.

A pose is one world rotation for each of PARTS, from a T-pose with straight legs and flat feet.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from . import amc, bvh

TRUNK = ("Hips", "LowerBack", "Spine", "Spine1", "Neck1", "Head")
ARM = ("Shoulder", "Arm", "ForeArm", "Hand")
LEG = ("UpLeg", "Leg", "Foot", "ToeBase")
SIDES = {"Left": 1, "Right": -1}  # the sign of x
PARTS = TRUNK + tuple(side + part for side in SIDES for part in ARM + LEG)
PART = {name: index for index, name in enumerate(PARTS)}
MIRRORED = [*range(6), *range(14, 22), *range(6, 14)]

TEST_SUBJECTS = {2}
# The trials of each subject that show a gait.
ALL = range(100)
WALKS = {
    3: [1], 5: [1], 6: [1], 7: ALL, 8: ALL, 9: [12], 16: [*range(11, 35), 47, 58],
    17: range(1, 10), 29: [1], 49: [1],
}  # fmt: skip
RUNS = {9: range(1, 12), 16: [8, *range(35, 47), *range(48, 58)], 127: range(3, 21)}
SHARES = {"walk": 0.55, "run": 0.20, "stand": 0.08, "other": 0.17}

READERS = {".amc": amc.read, ".bvh": bvh.read}
RATE = 20
METRES_PER_UNIT = 0.0254 / 0.45
LEG_SPLAY = 20  # degrees, in the database's rest pose
MOST_KNEE_BIAS = 18  # degrees
SLOWEST = {"walk": 0.3, "run": 1.6}  # metres a second
STILL = 0.2  # metres a second
UPRIGHT = 0.95  # cosine of a part's tilt
LOWEST_TRUNK = 0.1  # likewise; leaves out cartwheels


def turn(axis: str, degrees: float) -> np.ndarray:
    return Rotation.from_euler(axis, degrees, degrees=True).as_matrix()


def blend(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    """The rotation `share` of the way from `start` to `end`."""
    return start @ (Rotation.from_matrix(start.T @ end) ** share).as_matrix()


def limb(side: str, parts: tuple[str, ...]) -> list[int]:
    return [PART[side + part] for part in parts]


def _speed(take: bvh.Take, joint: str) -> np.ndarray:
    velocity = np.gradient(take.positions[joint], take.interval, axis=0)
    return METRES_PER_UNIT * np.linalg.norm(velocity, axis=1)


def _level(poses: np.ndarray, parts: list[int], frames: np.ndarray) -> None:
    """Remove the tilt that the markers' placing gives parts which are level in `frames`."""
    if frames.any():
        up = np.median(poses[frames, parts[0], 1], axis=0)
        poses[:, parts] = poses[:, parts] @ Rotation.align_vectors(up, [0, 1, 0])[0].as_matrix()


def _straighten(poses: np.ndarray, thigh: int, shin: int) -> None:
    """Remove the bend that the markers' placing leaves in a straight knee."""
    knee = poses[:, thigh].transpose(0, 2, 1) @ poses[:, shin]
    least = np.percentile(np.degrees(np.arctan2(knee[:, 2, 1], knee[:, 1, 1])), 3)
    excess = np.clip(least - 2, 0, MOST_KNEE_BIAS)
    poses[:, thigh] = poses[:, thigh] @ turn("x", excess / 2)
    poses[:, shin] = poses[:, shin] @ turn("x", -excess / 2)


def corrected(takes: list[bvh.Take]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One subject's poses without the markers' biases; which are usable, and which stand still."""
    poses = np.concatenate([np.stack([t.rotations[p] for p in PARTS], 1) for t in takes])
    usable = poses[:, PART["Spine"], 1, 1] > LOWEST_TRUNK
    standing = poses[:, PART["Spine"], 1, 1] > UPRIGHT
    for part in ("Neck1", "Head"):
        _level(poses, [PART[part]], standing)
    for side, sign in SIDES.items():
        # An untracked arm stays exactly in the T-pose.
        usable &= np.ptp(poses[:, limb(side, ARM[:2])], axis=1).max((1, 2)) > 1e-3
        poses[:, limb(side, LEG)] = poses[:, limb(side, LEG)] @ turn("z", sign * LEG_SPLAY)
        _straighten(poses, *limb(side, LEG[:2]))
        planted = np.concatenate([_speed(take, side + "Foot") for take in takes]) < STILL
        _level(poses, limb(side, LEG[2:3]), planted)
        _level(poses, limb(side, LEG[3:]), planted)
        standing &= planted & (poses[:, PART[side + "UpLeg"], 1, 1] > UPRIGHT)
    return poses, usable, standing


def _subject(paths: list[Path]) -> dict[str, np.ndarray]:
    """One subject's poses of each kind, all facing +z."""
    takes = [READERS[path.suffix](path, RATE) for path in paths]
    poses, usable, standing = corrected(takes)
    left = poses[:, PART["Hips"], :, 0]
    heading = Rotation.from_euler("y", np.arctan2(left[:, 2:], left[:, :1]))
    poses = heading.as_matrix()[:, None] @ poses

    kinds = []
    for path, take in zip(paths, takes, strict=True):
        subject, trial = map(int, path.stem.split("_"))
        kind = np.full(len(take.positions["Hips"]), "other")
        for gait, trials in (("walk", WALKS), ("run", RUNS)):
            if trial in trials.get(subject, ()):
                kind[_speed(take, "Hips") > SLOWEST[gait]] = gait
        kinds.append(kind)
    kind = np.concatenate(kinds)
    kind[standing & (kind == "other")] = "stand"
    return {name: poses[usable & (kind == name)].astype(np.float32) for name in SHARES}


class Motions:
    def __init__(self, folder: Path) -> None:
        paths = defaultdict(list)
        for path in sorted(path for path in folder.rglob("*_*") if path.suffix in READERS):
            subject = int(path.stem.split("_")[0])
            if subject not in TEST_SUBJECTS:
                paths[subject].append(path)
        subjects = [_subject(each) for each in paths.values()]
        self.poses = {kind: [s[kind] for s in subjects if len(s[kind])] for kind in SHARES}
        if missing := [kind for kind, poses in self.poses.items() if not poses]:
            raise ValueError(f"{folder} has no CMU motion for: {', '.join(missing)}")

    def _frame(self, kind: str, rng: np.random.Generator) -> np.ndarray:
        # The root keeps the subjects with long takes from crowding out the rest.
        weights = np.sqrt([len(poses) for poses in self.poses[kind]])
        poses = self.poses[kind][rng.choice(len(weights), p=weights / weights.sum())]
        pose = poses[rng.integers(len(poses))].astype(float)
        if rng.random() < 0.5:
            flip = np.diag([-1.0, 1, 1])
            pose = flip @ pose[MIRRORED] @ flip
        return pose

    def _borrow_arms(self, pose: np.ndarray, kind: str, rng: np.random.Generator) -> None:
        other, chest = self._frame(kind, rng), PART["Spine1"]
        for side in rng.permutation(list(SIDES))[: rng.integers(1, 3)]:
            pose[limb(side, ARM)] = pose[chest] @ other[chest].T @ other[limb(side, ARM)]

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        kind = str(rng.choice(list(SHARES), p=list(SHARES.values())))
        pose = self._frame(kind, rng)
        if kind == "walk":
            _restyle(pose, rng)
            if rng.random() < 0.2:  # passers-by carry things, phone and point
                self._borrow_arms(pose, "stand", rng)
        elif kind == "stand" and rng.random() < 0.6:  # the actors seldom let their arms hang
            self._borrow_arms(pose, "walk", rng)
        glance = turn("y", rng.normal(0, 15)) @ turn("x", rng.normal(3, 8))
        pose[PART["Head"]] = pose[PART["Head"]] @ glance
        return finished(pose)


def finished(pose: np.ndarray) -> np.ndarray:
    """The database has no collar bones' motion, and its toes are noisy."""
    for side, sign in SIDES.items():
        collar, arm = limb(side, ARM[:2])
        raised = max(0.0, sign * (pose[collar].T @ pose[arm])[1, 0] + 0.5)
        pose[collar] = pose[collar] @ turn("z", sign * (18 * raised - 3))
        foot, toes = limb(side, LEG[2:])
        bend = Rotation.from_matrix(pose[foot].T @ pose[toes]).as_rotvec(degrees=True)[0]
        pose[toes] = pose[foot] @ turn("x", np.clip(bend, -30, 0))
    return pose


def _restyle(pose: np.ndarray, rng: np.random.Generator) -> None:
    """Turn some walks into a shuffle, a limp, a crouch or a stoop."""
    style = rng.random()
    if style < 0.25:
        sides = list(SIDES) if style < 0.15 else [str(rng.choice(list(SIDES)))]
        share = rng.uniform(0.15, 0.55)
        for side in sides:
            for part in limb(side, LEG):
                pose[part] = blend(pose[part], np.eye(3), share)
    elif style < 0.35:
        bend = rng.uniform(5, 25)
        for side in SIDES:
            thigh, shin = limb(side, LEG[:2])
            pose[thigh], pose[shin] = pose[thigh] @ turn("x", -bend), pose[shin] @ turn("x", bend)
    for side in SIDES:  # People hold their feet in many ways, and the actors in few.
        feet = limb(side, LEG[2:])
        pose[feet] = pose[feet] @ turn("x", rng.normal(0, 5))
    stoop = rng.uniform(5, 25) if rng.random() < 0.15 else rng.normal(1, 3)
    for part, share in (("LowerBack", 0.4), ("Spine", 0.8), ("Spine1", 1.1), ("Neck1", 1.1)):
        pose[PART[part]] = turn("x", share * stoop) @ pose[PART[part]]
