"""Silhouettes for gait recognition, aligned as OpenGait prepares them."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import Bool, UInt8
from PIL import Image
from scipy.ndimage import median_filter

from jaxpedseg.exports.job import Job, Region

SIZE = 64
LEAST_VISIBLE = 0.95  # of the body
LEAST_HEIGHT, LEAST_AREA = 0.9, 0.8  # of the person's own, within a second
_GAP, _SPECK = 0.03, 0.01  # of the height that may part a piece from the body; of its area


def write(job: Job, folder: Path) -> None:
    sizes: dict[Path, list[tuple[int, int, int]]] = defaultdict(list)
    seen = 0
    for frame in job.frames:
        for region in job.regions(frame):
            seen += 1
            if _is_whole(body := region._replace(pixels=main_body(region))):
                Image.fromarray(aligned(body)).save(file := body.file(folder, frame.number))
                sizes[file.parent].append((frame.number, body.box[3], int(body.pixels.sum())))
    kept = sum(_drop_unusual(*person, job.footage.about["fps"]) for person in sizes.items())
    job.counts.update({"silhouettes": kept, "left out as cut off or hidden": seen - kept})


def main_body(region: Region) -> Bool[np.ndarray, "height width"]:
    """The largest piece, with a head or a foot that a thin gap has parted from it."""
    left, top, width, height = region.box
    window = np.s_[top : top + height, left : left + width]
    _, pieces, sizes, _ = cv2.connectedComponentsWithStats(region.pixels[window].view(np.uint8))
    largest = 1 + sizes[1:, cv2.CC_STAT_AREA].argmax()
    large = sizes[:, cv2.CC_STAT_AREA] >= _SPECK * sizes[largest, cv2.CC_STAT_AREA]
    kept = large[pieces] & (pieces > 0)
    reach = np.ones((1 + round(_GAP * sizes[largest, cv2.CC_STAT_HEIGHT]),) * 2, np.uint8)
    _, groups = cv2.connectedComponents(cv2.dilate(kept.view(np.uint8), reach))
    body = np.zeros_like(region.pixels)
    body[window] = kept & (groups == groups[pieces == largest][0])
    return body


def aligned(body: Region) -> UInt8[np.ndarray, "64 64"]:
    """Scaled to fill the rows, and centred on the column that halves the mass."""
    left, top, width, height = body.box
    crop = Image.fromarray(body.pixels[top : top + height, left : left + width] * np.uint8(255))
    scaled = crop.resize((max(round(width * SIZE / height), 1), SIZE), Image.Resampling.BILINEAR)
    mass = np.asarray(scaled).sum(axis=0).cumsum()
    centre = int(np.argmax(mass > mass[-1] / 2))
    return np.asarray(scaled.crop((centre - SIZE // 2, 0, centre + SIZE // 2, SIZE)))


def _is_whole(body: Region) -> bool:
    (left, top, width, height), (rows, columns) = body.box, body.pixels.shape
    if min(left, top, columns - left - width, rows - top - height) == 0:
        return False
    if body.person is None:
        return height > width
    # Each comparison is false for a value that a correction has removed.
    outside = (body.person.joints < -0.5) | (body.person.joints > (columns - 0.5, rows - 0.5))
    short = height < LEAST_HEIGHT * np.ptp(body.person.joints[:, 1])
    return not (outside.any() or short or body.person.visible_share < LEAST_VISIBLE)


def _drop_unusual(folder: Path, sizes: list[tuple[int, int, int]], fps: float) -> int:
    """Returns how many stay. A skeleton can shrink to fit what a post leaves in sight."""
    frames, *measures = np.array(sizes).T
    window = min(max(round(fps), 5), len(frames))
    height, area = (values / median_filter(values, window, mode="mirror") for values in measures)
    unusual = (height < LEAST_HEIGHT) | (area < LEAST_AREA)
    for frame in frames[unusual]:
        (folder / f"{frame:06d}.png").unlink()
    return int(np.count_nonzero(~unusual))
