"""COCO JSON: the people on each image, from one file or from the data set that CVAT exports."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import pycocotools.mask
from jaxtyping import Bool, Float

from jaxpedseg.io.boxes import LARGEST
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import expect_size
from jaxpedseg.joints import BODY, JOINTS

OWN = "Exported by jaxpedseg"
KEYPOINTS = ("nose", "left_eye", "right_eye", "left_ear", "right_ear", *BODY[2:])
MOST_BYTES = 1 << 30
_PEOPLE = {"person", "persons", "people", "pedestrian", "pedestrians", "human"}


class Annotation(NamedTuple):
    track: int | None
    box: tuple[float, ...] | None
    runs: dict[str, Any] | None
    """The mask, as pycocotools' run lengths."""
    joints: Float[np.ndarray, "joints 2"] | None
    crowd: bool
    place: str

    def pixels(self) -> Bool[np.ndarray, "height width"]:
        try:
            return pycocotools.mask.decode(self.runs).astype(bool)  # type: ignore[arg-type]
        except ValueError:
            raise InputError(f"{self.place}: its run lengths do not fit the image") from None


class Picture(NamedTuple):
    name: str
    shape: tuple[int, int]
    number: int | None
    """The frame, if this package wrote the file."""
    people: list[Annotation]


def is_coco(path: Path) -> bool:
    return path.is_file() or any(path.glob("annotations/*.json"))


def read_coco(path: Path) -> list[Picture]:
    """Where CVAT has put masks and keypoints in two files, each person gets both."""
    pictures: dict[str, Picture] = {}
    for name, content in _documents(path):
        try:
            for picture in _pictures(name, json.loads(content)):
                known = pictures.setdefault(picture.name, picture._replace(people=[]))
                known.people[:] = _joined(known.people, picture.people)
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}") from None
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"{name} is not COCO JSON: it lacks {error}") from None
        except (AttributeError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise InputError(f"{name} is not COCO JSON: {error}") from None
    return list(pictures.values())


def _documents(path: Path) -> Iterator[tuple[str, bytes]]:
    with ExitStack() as stack:
        try:
            if path.suffix.lower() == ".zip" and path.is_file():
                archive = stack.enter_context(zipfile.ZipFile(path))
                files: dict[Any, int] = {
                    zipfile.Path(archive, entry.filename): entry.file_size
                    for entry in archive.infolist()
                    if PurePosixPath(entry.filename).match("annotations/[!.]*.json")
                }
            else:
                found = [path] if path.is_file() else path.glob("annotations/[!.]*.json")
                files = {file: file.stat().st_size for file in found}
            if not files:
                raise InputError(f"{path} holds no annotations/*.json; export it as COCO")
            if sum(files.values()) > MOST_BYTES:
                raise InputError(f"{path} holds over {MOST_BYTES >> 30} GB of JSON, the limit")
            yield from ((str(file), file.read_bytes()) for file in sorted(files, key=str))
        except zipfile.BadZipFile as error:
            raise InputError(f"{path}: {error}") from None


def _pictures(name: str, document: Any) -> Iterator[Picture]:
    if not isinstance(document, dict):
        raise InputError(f'{name} must be a COCO object, with "images" and "annotations"')
    by_image = defaultdict(list)
    for label in document["annotations"]:
        by_image[label["image_id"]].append(label)
    kinds = {kind["id"]: kind for kind in document["categories"]}
    people = {i: kind for i, kind in kinds.items() if kind["name"].lower() in _PEOPLE}
    if len(kinds) > 1 and not people:
        raise InputError(f'{name} has several categories, and none is named "person"')
    kinds, own = people or kinds, (document.get("info") or {}).get("description") == OWN
    for image in document["images"]:
        shape, file = (int(image["height"]), int(image["width"])), image["file_name"]
        expect_size(f"{name}, {file}", *shape[::-1])
        labels = [label for label in by_image[image["id"]] if label["category_id"] in kinds]
        found = [_annotation(name, label, kinds[label["category_id"]], shape) for label in labels]
        yield Picture(file.replace("\\", "/"), shape, int(image["id"]) if own else None, found)


def _annotation(name: str, label: Any, kind: Any, shape: tuple[int, int]) -> Annotation:
    place = f"{name}, annotation {label.get('id')}"
    track = (label.get("attributes") or {}).get("track_id", label.get("track_id"))
    box = np.reshape(np.array(label.get("bbox") or [0] * 4, float), 4)
    joints = _joints(label.get("keypoints") or [], kind.get("keypoints") or KEYPOINTS)
    if not (np.abs(box) < LARGEST).all() or (joints is not None and (abs(joints) > LARGEST).any()):
        raise InputError(f"{place}: coordinates must be finite, and under {LARGEST:,.0f}")
    return Annotation(
        track=None if track is None else int(track),
        box=tuple(box.tolist()) if (box[2:] > 0).all() else None,
        runs=_run_lengths(place, label.get("segmentation") or [], shape),
        joints=joints,
        # CVAT calls every painted mask a crowd, and it alone gives attributes.
        crowd=bool(label.get("iscrowd")) and "attributes" not in label,
        place=place,
    )


def _run_lengths(place: str, drawn: Any, shape: tuple[int, int]) -> Any:
    if isinstance(drawn, dict):
        if tuple(drawn["size"]) != shape:
            raise InputError(f"{place}: its mask is not of the image's size")
        if isinstance(counts := drawn["counts"], str):
            return {"size": list(shape), "counts": counts.encode("ascii")}
        if min(counts) < 0 or sum(counts) != shape[0] * shape[1]:
            raise InputError(f"{place}: its run lengths do not fit the image")
        return pycocotools.mask.frPyObjects(drawn, *shape)
    polygons = [np.reshape(np.array(p, float), (-1, 2)) for p in drawn if len(p) >= 6]
    if not all((np.abs(polygon) < 3 * max(shape)).all() for polygon in polygons):
        raise InputError(f"{place}: its polygon lies far outside the image")
    outlines = [polygon.ravel().tolist() for polygon in polygons]
    return (
        pycocotools.mask.merge(pycocotools.mask.frPyObjects(outlines, *shape)) if outlines else None
    )


def _joints(keypoints: Any, names: Any) -> Float[np.ndarray, "joints 2"] | None:
    rows = np.reshape(np.array(keypoints, float), (-1, 3))
    names = [str(name).lower().replace(" ", "_") for name in names]
    # CVAT numbers the points of a skeleton unless someone names them.
    names = KEYPOINTS if len(rows) == len(KEYPOINTS) and not {*names} & {*JOINTS} else names
    known = {name: row[:2] for name, row in zip(names, rows, strict=False) if row[2] > 0}
    joints = np.array([known.get(name, (np.nan, np.nan)) for name in JOINTS], np.float32)
    return None if np.isnan(joints).all() else joints


def _joined(known: list[Annotation], more: list[Annotation]) -> list[Annotation]:
    """One for each track or box. The pieces of a track's mask are put together."""
    people: dict[object, Annotation] = {}
    for index, new in enumerate(known + more):
        key = (new.box or index,) if new.track is None else new.track
        old = people.setdefault(key, new)
        pieces: Any = [runs for runs in (old.runs, new.runs) if runs]
        people[key] = old._replace(
            runs=pycocotools.mask.merge(pieces) if old is not new and pieces else old.runs,
            joints=new.joints if old.joints is None else old.joints,
        )
    return list(people.values())
