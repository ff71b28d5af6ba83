"""Give photographed people model-labelled joints, with MediaPipe's heavy pose model.

Those whose ankles people have labelled get heels and toes, if MediaPipe agrees on the legs. Those
with only a mask get all their limbs, if these lie on it. Reads DATA/prepared/SET.json and writes
DATA/taught/SET-joints.json, which `prepare` merges in. Needs mediapipe 0.10.14.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np
from mediapipe.python.solutions.pose import Pose, PoseLandmark
from pycocotools import mask as run_lengths

from jaxpedseg.joints import FEET, JOINTS, OTHER_SIDE, pair

from .sets.records import Record, write

SIDE, SMALLEST = 320, 90  # pixels of the teacher's crop, and of a person
MARGIN = 1.5  # the crop's side, over the person's longer one
AGREEMENT = 0.045  # of the person's longer side
LEAST_VISIBILITY = 0.5
LEGS = np.r_[pair("knee"), pair("ankle")]
LIMBS = [PoseLandmark[name.replace("toe", "foot_index").upper()] for name in JOINTS[2:]]


def landmarks(teacher: Pose, rgb: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """Rows of x, y and visibility for `JOINTS`, of whom MediaPipe finds about a box."""
    side = MARGIN * np.ptp(box, axis=0).max()
    corner, scale = box.mean(0) - side / 2, SIDE / side
    # OpenCV counts from pixel centres.
    warp = np.column_stack([scale * np.eye(2), (scale - 1) / 2 - scale * corner])
    found = teacher.process(cv2.warpAffine(rgb, warp, (SIDE, SIDE))).pose_landmarks
    if found is None:
        return None
    rows = np.array([(p.x, p.y, p.visibility) for p in found.landmark])[LIMBS]
    return np.vstack([np.zeros((2, 3)), rows * [side, side, 1] + [*corner, 0]])


def with_feet(teacher: Pose, rgb: np.ndarray, joints: np.ndarray) -> np.ndarray | None:
    known = joints[joints[:, 2] > 0, :2]
    size = np.ptp(known, axis=0).max()
    upright = joints[pair("ankle"), 1].min() > known[:, 1].min() + 0.6 * size
    if size < SMALLEST or not joints[LEGS, 2].all() or not upright:
        return None
    if (found := landmarks(teacher, rgb, np.array([known.min(0), known.max(0)]))) is None:
        return None
    for named in (found, found[OTHER_SIDE]):
        if np.linalg.norm((named - joints)[LEGS, :2], axis=1).max() < AGREEMENT * size:
            joints[-len(FEET) :] = np.c_[named[-len(FEET) :, :2], np.ones(len(FEET))]
            return joints
    return None


def on_mask(teacher: Pose, rgb: np.ndarray, person: Record) -> np.ndarray | None:
    box = np.reshape(person["box"], (2, 2))
    size = np.ptp(box, axis=0).max()
    if size < SMALLEST or (found := landmarks(teacher, rgb, box)) is None:
        return None
    gaps = cv2.distanceTransform(1 - run_lengths.decode(person["mask"]).copy(), cv2.DIST_L2, 3)
    columns, rows = np.clip(found[2:, :2].astype(int), 0, np.array(gaps.shape[::-1]) - 1).T
    if gaps[rows, columns].max() > AGREEMENT / 2 * size:
        return None
    return np.c_[found[:, :2], found[:, 2] > LEAST_VISIBILITY]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="+")
    args = parser.parse_args()
    teacher = Pose(static_image_mode=True, model_complexity=2)
    for name in args.sets:
        store = args.data / "taught" / f"{name}-joints.json"
        taught = json.loads(store.read_text()) if store.exists() else {}
        for picture in json.loads((args.data / "prepared" / f"{name}.json").read_text()):
            flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
            rgb = cv2.imread(str(args.data / picture["file"]), flags)[..., ::-1]
            for index, person in enumerate(picture["people"]):
                if str(index) in taught.get(picture["file"], {}):
                    continue  # These joints are the teacher's own, from an earlier run.
                if person["joints"]:
                    joints = with_feet(teacher, rgb, np.array(person["joints"], float))
                else:
                    joints = on_mask(teacher, rgb, person) if person["mask"] else None
                if joints is not None:
                    labels = {"joints": joints.round(2).tolist()}
                    taught.setdefault(picture["file"], {})[index] = labels
        write(store, taught)
        print(f"{name}: {sum(map(len, taught.values()))} people", flush=True)


if __name__ == "__main__":
    main()
