"""COCO: one JSON file of images, and of annotations with a mask, a box and 17 keypoints each."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pycocotools.mask

from jaxpedseg import __version__
from jaxpedseg.exports.face import FACE, face_points
from jaxpedseg.exports.images import named_frames
from jaxpedseg.exports.job import Job, Region
from jaxpedseg.io.coco import KEYPOINTS, OWN
from jaxpedseg.joints import BODY, BONES, SIDES

_LINKS = (
    *(bone for bone in BONES if set(bone) <= set(KEYPOINTS)),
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
_FOREGROUND = {"name": "foreground", "supercategory": "foreground"}


def write_folder(job: Job, folder: Path) -> None:
    """As CVAT imports it. Its importers of masks and of keypoints each want their own file."""
    (annotations := folder / "annotations").mkdir()
    write(job, path := annotations / "instances_default.json", folder / "images" / "default")
    if job.finds_people:
        shutil.copyfile(path, annotations / "person_keypoints_default.json")


def write(job: Job, path: Path, images: Path | None = None) -> None:
    counts, tracked = job.counts, not job.footage.about.get("photos")
    head = {
        "info": {"description": OWN, "version": __version__},
        "licenses": [],
        "categories": [{"id": 1} | (_PERSON if job.finds_people else _FOREGROUND)],
    }
    counts.update(annotations=0, images=0)
    # The two lists grow together, so one waits in a second file.
    with path.open("w") as file, tempfile.TemporaryFile("w+", dir=path.parent) as annotations:
        file.write(json.dumps(head)[:-1] + ', "images": [')
        for name, frame in named_frames(job, images):
            height, width = frame.mask.shape
            image = {"id": frame.number, "file_name": name, "width": width, "height": height}
            file.write(_item(image | {"time": frame.time}, counts["images"]))
            counts["images"] += 1
            for region in job.regions(frame):
                place = {"id": counts["annotations"] + 1, "image_id": frame.number}
                annotations.write(
                    _item(place | _annotation(region, tracked), counts["annotations"])
                )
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


def _annotation(region: Region, tracked: bool) -> dict[str, Any]:
    keypoints, tracked = keypoints_of(region), tracked and region.id is not None
    return {
        "category_id": 1,
        "iscrowd": int(region.id is None),
        "bbox": region.box,
        "area": int(np.count_nonzero(region.pixels)),
        "score": round(region.person.confidence, 3) if region.person else 1.0,
        "num_keypoints": int(np.count_nonzero(keypoints[:, 2])),
        "keypoints": [v for x, y, seen in keypoints.round(2).tolist() for v in (x, y, int(seen))],
        # Without `keyframe`, CVAT makes loose shapes and no tracks.
        "attributes": {"track_id": region.id, "keyframe": True} if tracked else {},
        "segmentation": run_lengths(region),
    }


def keypoints_of(region: Region) -> np.ndarray:
    """x, y and v: 2 for a visible joint, 1 for a hidden one or the face, and all 0 outside."""
    if not (person := region.person):
        return np.zeros((len(KEYPOINTS), 3))
    limbs, shape = slice(2, len(BODY)), region.pixels.shape
    points, size = np.vstack([face_points(person), person.joints[limbs]]), np.array(shape[::-1])
    inside = ((points >= -0.5) & (points < size - 0.5)).all(axis=1, keepdims=True)
    seen = np.r_[np.zeros(len(FACE)), person.joint_visible[limbs]]
    rows = np.column_stack([points.clip(0, size - 1), 1 + seen])
    return np.where(inside, rows, 0)
