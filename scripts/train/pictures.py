"""The prepared sets, decoded once into memory-mapped files and split for validation.

Boxes here are (left, top, right, bottom), with the edges of pixels at whole numbers.
"""

import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from pycocotools import mask as run_lengths

from jaxpedseg.joints import JOINTS

TALLEST, LONGEST, EMPTY_LONGEST = 176, 512, 320  # pixels kept of a person, and of pictures
HELD_OUT = 20  # one picture in so many
TRUNK = [
    JOINTS.index(f"{side}_{part}") for side in ("left", "right") for part in ("shoulder", "hip")
]
ANKLES = [JOINTS.index("left_ankle"), JOINTS.index("right_ankle")]


class Person(NamedTuple):
    box: np.ndarray
    boxed: bool
    """If not, the box is a guess from the joints."""
    joints: np.ndarray
    """A row for each keypoint: x, y, and 1 if it is known."""
    label: int
    """Their value in the picture's last channel; 0 if they have no mask."""

    def only_limbs(self) -> bool:
        return bool(self.joints[:, 2].any() and not self.joints[TRUNK, 2].any())


class Picture(NamedTuple):
    pixels: np.ndarray
    """RGB and a fourth channel: people's labels, or a cutout's alpha."""
    people: list[Person]
    ignore: np.ndarray
    """Boxes that hold unlabelled people."""
    exhaustive: bool
    cutout: bool
    file: str

    def alpha(self, person: Person, area: tuple[slice, slice]) -> np.ndarray:
        last = self.pixels[area][..., 3]
        return last if self.cutout else (last == person.label).astype(np.uint8) * 255


def held_out(file: str) -> bool:
    return zlib.crc32(Path(file).stem.encode()) % HELD_OUT == 0


def load_sets(data: Path) -> dict[str, list[Picture]]:
    return {path.stem: _load(data, path) for path in sorted(data.glob("prepared/*.json"))}


def _load(data: Path, path: Path) -> list[Picture]:
    text = path.read_bytes()
    records = json.loads(text)
    shapes = [_shape(record) for record in records]
    packed = data / "packed" / f"{path.stem}.{zlib.crc32(text):08x}"
    if not packed.exists():
        packed.parent.mkdir(exist_ok=True)
        for stale in packed.parent.glob(f"{path.stem}.*"):
            stale.unlink()
        partial = packed.with_suffix(".partial")
        with partial.open("wb") as file:
            for record, shape in zip(records, shapes, strict=True):
                file.write(_decoded(data, record, shape))
        partial.rename(packed)
    flat = np.asarray(np.memmap(packed, np.uint8, "r"))
    pieces = np.split(flat, np.cumsum([4 * rows * columns for rows, columns in shapes])[:-1])
    return [
        _picture(record, piece.reshape(*shape, 4))
        for record, piece, shape in zip(records, pieces, shapes, strict=True)
    ]


def _box(person: dict[str, Any]) -> np.ndarray:
    if person["box"] is not None:
        return np.array(person["box"], float)
    joints = np.array(person["joints"], float)
    known = joints[joints[:, 2] > 0, :2]
    margin = 0.05 * np.ptp(known, axis=0).max() + 1
    return np.r_[known.min(0) - margin, known.max(0) + margin]


def _shape(record: dict[str, Any]) -> tuple[int, int]:
    longest = max(record["height"], record["width"])
    sizes = [np.ptp(_box(person).reshape(2, 2), axis=0).max() for person in record["people"]]
    wanted = TALLEST / max(np.quantile(sizes, 0.25), 1) if sizes else EMPTY_LONGEST / longest
    scale = min(1, wanted, LONGEST / longest)
    return max(round(record["height"] * scale), 1), max(round(record["width"] * scale), 1)


def _decoded(data: Path, record: dict[str, Any], shape: tuple[int, int]) -> np.ndarray:
    def resized(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, shape[::-1], interpolation=cv2.INTER_AREA)

    if record.get("cutout"):
        rgba = cv2.imread(str(data / record["file"]), cv2.IMREAD_UNCHANGED)
        return resized(cv2.cvtColor(rgba, cv2.COLOR_BGRA2RGBA))
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.cvtColor(
        resized(cv2.imread(str(data / record["file"]), flags)), cv2.COLOR_BGR2RGBA
    )
    pixels[..., 3] = 0
    for label, person in enumerate(record["people"], 1):
        if person["mask"] is not None:
            pixels[resized(run_lengths.decode(person["mask"]) * 255) > 127, 3] = label
    return pixels


def _picture(record: dict[str, Any], pixels: np.ndarray) -> Picture:
    scale = np.array(pixels.shape[1::-1]) / (record["width"], record["height"])
    cutout = record.get("cutout", False)
    people = [
        Person(
            box=_box(person) * np.tile(scale, 2),
            boxed=person["box"] is not None,
            joints=np.array(person["joints"] or np.zeros((len(JOINTS), 3))) * [*scale, 1],
            label=label if cutout or person["mask"] is not None else 0,
        )
        for label, person in enumerate(record["people"], 1)
    ]
    ignore = np.reshape(record["ignore"], (-1, 4)) * np.tile(scale, 2)
    return Picture(pixels, people, ignore, record["exhaustive"], cutout, record["file"])
