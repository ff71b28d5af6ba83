"""Ultralytics' data set: images/, labels/ and data.yaml, with outlines or with keypoints."""

import json
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import Bool, Float
from scipy.spatial import KDTree

from jaxpedseg.exports.coco import keypoints_of
from jaxpedseg.exports.images import named_frames
from jaxpedseg.exports.job import Job, Region
from jaxpedseg.io.coco import KEYPOINTS
from jaxpedseg.io.errors import InputError

_MIRRORED = [0, *(index + (1 if index % 2 else -1) for index in range(1, len(KEYPOINTS)))]


def write(job: Job, folder: Path) -> None:
    _write(job, folder, _outline_row, {})


def write_pose(job: Job, folder: Path) -> None:
    _write(job, folder, _pose_row, {"kpt_shape": [len(KEYPOINTS), 3], "flip_idx": _MIRRORED})


def _write(job: Job, folder: Path, row: Callable[[Region], np.ndarray], more: dict) -> None:
    # With no `path`, Ultralytics looks beside this file, so the folder can be moved.
    about = {"train": "images/train", "val": "images/train", "names": ["person"], **more}
    (folder / "data.yaml").write_text("".join(f"{k}: {json.dumps(v)}\n" for k, v in about.items()))
    (labels := folder / "labels" / "train").mkdir(parents=True)
    job.counts.update(annotations=0, images=0)
    for name, frame in named_frames(job, folder / "images" / "train"):
        if (file := (labels / name).with_suffix(".txt")).exists():
            raise InputError(f"two images are named {file.stem}, and would share one labels file")
        rows = [" ".join(f"{value:.6g}" for value in row(each)) for each in job.regions(frame)]
        file.write_text("".join(f"0 {text}\n" for text in rows))
        job.counts.update(annotations=len(rows), images=1)


def _outline_row(region: Region) -> np.ndarray:
    return ((outline(region.pixels) + 0.5) / region.pixels.shape[::-1]).ravel()


def _pose_row(region: Region) -> np.ndarray:
    size, (corner, extent) = region.pixels.shape[::-1], np.reshape(region.box, (2, 2))
    points = keypoints_of(region)
    points[:, :2] = (points[:, :2] + 0.5) / size * (points[:, 2:] > 0)
    return np.r_[(corner + extent / 2) / size, extent / size, points.ravel()]


def outline(pixels: Bool[np.ndarray, "height width"]) -> Float[np.ndarray, "points 2"]:
    """One polygon, as YOLO has no more. Pieces and holes are joined to it by the shortest cuts."""
    contours, _ = cv2.findContours(pixels.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    polygon, *pieces = sorted((contour[:, 0] for contour in contours), key=len, reverse=True)
    for piece in pieces:
        distances, nearest = KDTree(polygon).query(piece)
        start = distances.argmin()
        loop = np.r_[np.roll(piece, -start, 0), piece[[start]], polygon[[nearest[start]]]]
        polygon = np.insert(polygon, nearest[start] + 1, loop, 0)
    return np.resize(polygon, (max(len(polygon), 3), 2))
