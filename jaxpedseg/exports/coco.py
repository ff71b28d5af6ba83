"""COCO: one JSON file of images, and of annotations with a mask, a box and 17 keypoints each."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pycocotools.mask

from jaxpedseg import __version__
from jaxpedseg.exports.face import FACE, face_points
from jaxpedseg.exports.job import Job, Region
from jaxpedseg.io.video.images import IMAGE_SUFFIXES, ImageFiles
from jaxpedseg.joints import BONES, JOINTS, SIDES
from jaxpedseg.results.person import Person

KEYPOINTS = (*FACE, *JOINTS[2:])
_LINKS = (
    *(bone for bone in BONES if "neck" not in bone),
    ("left_shoulder", "right_shoulder"),
    ("left_eye", "right_eye"),
    *(("nose", f"{side}_eye") for side in SIDES),
    *((f"{side}_eye", f"{side}_ear") for side in SIDES),
    *((f"{side}_ear", f"{side}_shoulder") for side in SIDES),
)
_PERSON = {
    "name": "person",
    "supercategory": "person",
    "keypoints": KEYPOINTS,
    "skeleton": [[KEYPOINTS.index(name) + 1 for name in link] for link in _LINKS],
}
_NO_VIDEO = ("", *IMAGE_SUFFIXES)
_FOREGROUND = {"name": "foreground", "supercategory": "foreground"}


def write(job: Job, path: Path) -> None:
    images, counts = _image_files(job), job.counts
    head = {
        "info": {"description": "Exported by jaxpedseg", "version": __version__},
        "licenses": [],
        "categories": [{"id": 1} | (_PERSON if job.finds_people else _FOREGROUND)],
    }
    counts.update(annotations=0, images=0)
    # The two lists grow together, so one waits in a second file.
    with path.open("w") as file, tempfile.TemporaryFile("w+", dir=path.parent) as annotations:
        file.write(json.dumps(head)[:-1] + ', "images": [')
        for frame in job.frames:
            # CVAT knows the frames of a video by these names.
            name = images[frame.number - 1].name if images else f"frame_{frame.number - 1:06d}.png"
            height, width = frame.mask.shape
            image = {"id": frame.number, "file_name": name, "width": width, "height": height}
            file.write(_item(image | {"time": frame.time}, counts["images"]))
            counts["images"] += 1
            for region in job.regions(frame):
                place = {"id": counts["annotations"] + 1, "image_id": frame.number}
                annotations.write(_item(place | _annotation(region), counts["annotations"]))
                counts["annotations"] += 1
        file.write('\n], "annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, file)
        file.write("\n]}\n")


def run_lengths(region: Region) -> dict[str, Any]:
    """COCO's compressed run lengths: the `size` and the `counts`."""
    encoded = pycocotools.mask.encode(np.asfortranarray(region.pixels).view(np.uint8))
    return {"size": list(region.pixels.shape), "counts": encoded["counts"].decode()}


def _item(content: dict[str, Any], index: int) -> str:
    return f"{',' if index else ''}\n{json.dumps(content)}"


def _annotation(region: Region) -> dict[str, Any]:
    keypoints = np.zeros((len(KEYPOINTS), 3))
    if region.person:
        keypoints = _keypoints(region.person, region.pixels.shape)
    return {
        "category_id": 1,
        "iscrowd": int(region.id is None),
        "bbox": region.box,
        "area": int(np.count_nonzero(region.pixels)),
        "score": round(region.person.confidence, 3) if region.person else 1.0,
        "num_keypoints": int(np.count_nonzero(keypoints[:, 2])),
        "keypoints": [v for x, y, seen in keypoints.round(2).tolist() for v in (x, y, int(seen))],
        # Without `keyframe`, CVAT makes loose shapes and no tracks.
        "attributes": {} if region.id is None else {"track_id": region.id, "keyframe": True},
        "segmentation": run_lengths(region),
    }


def _keypoints(person: Person, shape: tuple[int, ...]) -> np.ndarray:
    """x, y and v: 2 for a visible joint, 1 for a hidden one or the face, and all 0 outside."""
    points, size = np.vstack([face_points(person), person.joints[2:]]), np.array(shape[::-1])
    inside = ((points >= -0.5) & (points < size - 0.5)).all(axis=1, keepdims=True)
    seen = np.r_[np.zeros(len(FACE)), person.joint_visible[2:]]
    rows = np.column_stack([points.clip(0, size - 1), 1 + seen])
    return np.where(inside, rows, 0)


def _image_files(job: Job) -> Sequence[Path]:
    """The input's files, if it was images. A video is not needed, and may be gone."""
    path = job.footage.about.get("path")
    were_images = path and (Path(path).is_dir() or Path(path).suffix.lower() in _NO_VIDEO)
    clip = job.footage.open() if were_images or job.footage.video is not None else None
    return clip.files if isinstance(clip, ImageFiles) else ()
