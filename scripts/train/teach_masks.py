"""Give the upright people of Leeds Sports Pose model-labelled masks, with SAM 2.1.

Reads DATA/prepared/lspet.json, adds to DATA/taught/lspet-masks.json and resumes from it. `prepare`
then merges the masks in. Needs torch and transformers.
"""

import argparse
import json
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import Sam2Model

from jaxpedseg.joints import BODY

from .sets.records import Record, encode, person, write

TEACHER = "facebook/sam2.1-hiera-tiny"
# SAM costs the same whatever its 1024 px input holds, and these people are about 150 px tall.
GRID, TILE = 4, 256
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
NECK, HIPS, KNEES, ANKLES = 1, [8, 9], [10, 11], [12, 13]


def body(picture: Record) -> np.ndarray:
    return np.array(picture["people"][0]["joints"], np.float32)[: len(BODY)]  # It has no feet.


def lean(joints: np.ndarray) -> float:
    """The larger of the trunk's and the legs' angles from upright, in degrees."""
    if not joints[[0, NECK, *HIPS, *ANKLES], 2].all() or joints[:, 2].sum() < 12:
        return np.inf
    hips = joints[HIPS, :2].mean(axis=0)
    parts = np.array([hips - joints[NECK, :2], joints[ANKLES, :2].mean(axis=0) - hips])
    return float(np.degrees(np.arctan2(abs(parts[:, 0]), parts[:, 1])).max())


def prompt(joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A box with room for hands and feet, and points that are surely on the body."""
    known = joints[joints[:, 2] > 0, :2]
    margin = np.ptp(known, axis=0).max() * np.float32([[-0.07, -0.02], [0.07, 0.08]])
    xy, hips = joints[:, :2], joints[HIPS, :2].mean(axis=0)
    knees = np.where(joints[KNEES, 2:] > 0, xy[KNEES], hips)
    points = np.array([(xy[0] + xy[NECK]) / 2, (xy[NECK] + hips) / 2, hips, *knees])
    return np.array([known.min(axis=0), known.max(axis=0)]) + margin, points


def choose(logits: np.ndarray, scores: np.ndarray, joints: np.ndarray) -> np.ndarray | None:
    """SAM's surest mask among those that reach every joint and stay near the skeleton."""
    known = joints[joints[:, 2] > 0, :2]
    length = np.ptp(known, axis=0).max()
    columns, rows = np.clip(known.astype(int), 0, TILE - 1).T
    hull = np.ones((TILE, TILE), np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(known.astype(np.int32)), 0)
    far = cv2.distanceTransform(hull, cv2.DIST_L2, 3) > 0.15 * length
    for index in np.argsort(-scores):
        logit = cv2.resize(logits[index], (TILE, TILE), interpolation=cv2.INTER_CUBIC)
        mask = logit > 0
        gap = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)[rows, columns]
        if scores[index] > 0.6 and gap.max() < 0.04 * length and mask[far].sum() < mask.sum() / 50:
            return logit
    return None


def teach(model: Sam2Model, data: Path, pictures: list[Record]) -> dict[str, Record]:
    """Each picture's box and mask, or nothing where no mask agrees with the joints."""
    sheet = np.zeros((GRID * TILE, GRID * TILE, 3), np.uint8)
    boxes, points, placed = [], [], []
    for index, picture in enumerate(pictures):
        joints = body(picture)
        box, inside = prompt(joints)
        scale = 0.88 * TILE / np.ptp(box, axis=0).max()
        shift = TILE / 2 - scale * box.mean(axis=0)
        # OpenCV counts from pixel centres.
        warp = np.column_stack([scale * np.eye(2), shift + (scale - 1) / 2])
        image = cv2.imread(str(data / picture["file"]))[..., ::-1]
        x, y = corner = TILE * np.array([index % GRID, index // GRID])
        sheet[y : y + TILE, x : x + TILE] = cv2.warpAffine(image, warp, (TILE, TILE))
        boxes.append((scale * box + shift + corner).ravel())
        points.append(scale * inside + shift + corner)
        joints[:, :2] = scale * joints[:, :2] + shift
        placed.append((joints, warp, corner // 4))  # SAM's masks have stride 4
    pixels = ((sheet.astype(np.float32) / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)
    clicks = torch.from_numpy(np.float32(points))[None]
    with torch.inference_mode():
        output = model(
            pixel_values=torch.from_numpy(pixels)[None],
            input_boxes=torch.from_numpy(np.float32(boxes))[None],
            input_points=clicks,
            input_labels=torch.ones(clicks.shape[:3], dtype=torch.int),
        )
    masks, scores = output.pred_masks[0].numpy(), output.iou_scores[0].numpy()
    taught = {}
    for index, (picture, (joints, warp, (x, y))) in enumerate(zip(pictures, placed, strict=True)):
        logit = choose(masks[index, :, y : y + TILE // 4, x : x + TILE // 4], scores[index], joints)
        taught[picture["file"]] = {} if logit is None else {0: restore(logit, warp, picture)}
    return taught


def restore(logit: np.ndarray, warp: np.ndarray, picture: Record) -> Record:
    """A tile's mask in its picture, without the specks that would stretch its box."""
    shape, flags = (picture["width"], picture["height"]), cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    mask = cv2.warpAffine(logit, warp, shape, flags=flags, borderValue=-10) > 0
    _, pieces = cv2.connectedComponents(mask.astype(np.uint8))
    mask &= np.bincount(pieces.ravel())[pieces] > mask.sum() / 100
    found = person(mask=encode(mask))
    return {"box": found["box"], "mask": found["mask"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=10, help="CPU time to spend")
    parser.add_argument("--lean", type=float, default=45, help="most degrees from upright")
    args = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    store = args.data / "taught" / "lspet-masks.json"
    taught = json.loads(store.read_text()) if store.exists() else {}
    pictures = json.loads((args.data / "prepared" / "lspet.json").read_text())
    waiting = [one for one in pictures if one["file"] not in taught and lean(body(one)) < args.lean]
    waiting.sort(key=lambda one: lean(body(one)))  # the most like walkers first
    model = Sam2Model.from_pretrained(TEACHER).eval()
    deadline = time.process_time() + 60 * args.minutes
    while waiting and time.process_time() < deadline:
        taught |= teach(model, args.data, waiting[: GRID**2])
        waiting = waiting[GRID**2 :]
        write(store, taught)
        kept = sum(map(len, taught.values()))
        print(f"kept {kept} of {len(taught)}; {len(waiting)} to go", flush=True)


if __name__ == "__main__":
    main()
