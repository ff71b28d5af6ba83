"""COCO JSON as labels."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath

import numpy as np
from jaxtyping import Float

from jaxpedseg.io.boxes import UNLINKED, Annotations, BoxRow
from jaxpedseg.io.coco import Annotation, Picture, is_coco, read_coco
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.source import Clip
from jaxpedseg.results import pictures
from jaxpedseg.results.labels import Labels
from jaxpedseg.results.person import LARGEST_LABEL

Files = Callable[[], Sequence[Path]]


def open_labels(path: Path, clip: Clip | None = None, files: Files = tuple) -> Labels:
    """A labels folder, or COCO JSON. With no clip, `files` may give the images that it names."""
    if is_coco(path):
        return CocoLabels(path, clip, clip.files if clip else files())
    return Labels(path, clip)


class CocoLabels(Labels):
    """An image with no annotation is not labelled, unless this package has exported it."""

    boxes_hug_masks = True

    def __init__(self, path: Path, clip: Clip | None, files: Sequence[Path]) -> None:
        self.folder, self._clip, self._ignored = path, clip, {}
        self._painted = lru_cache(1)(self._read_mask)
        self._pictures: dict[int, Picture] = {}
        numbers = {key: n for n, file in enumerate(files, 1) for key in (file.stem, file.name)}
        for picture in read_coco(path):
            if picture.people or picture.number:
                frame = self._frame_of(picture, numbers)
                if (other := self._pictures.setdefault(frame, picture)) is not picture:
                    raise InputError(f"{path}: {other.name} and {picture.name} are the same frame")
        if not self._pictures:
            raise InputError(f"{path} has no annotation of a person")
        self._people = self._valued()
        self.masks = {
            frame: path
            for frame, people in self._people.items()
            if not people or any(person.runs for person in people.values())
        }
        self._expect_within(max(self._pictures))

    @cached_property
    def annotations(self) -> Annotations:
        """Of those who have nothing but a box."""
        rows = [
            BoxRow(frame, self.id_of(value) or UNLINKED, person.box, 1.0, person.place)  # type: ignore[arg-type]
            for frame, people in self._people.items()
            for value, person in people.items()
            if person.box and not person.runs and person.joints is None
        ]
        return Annotations(sorted(rows), [], [])

    @cached_property
    def boxes(self) -> dict[int, dict[int, tuple[float, ...]]] | None:
        if None in self.ids.values():
            return None
        return {
            frame: {self.id_of(value) or 0: p.box for value, p in people.items() if p.box}
            for frame, people in self._people.items()
        }

    @cached_property
    def joints(self) -> dict[int, dict[int, Float[np.ndarray, "joints 2"]]] | None:
        joints: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
        for frame, people in self._people.items():
            for value, person in people.items():
                if person.joints is not None:
                    joints[frame][self.id_of(value) or value] = person.joints
        return dict(joints) or None

    def _frame_of(self, picture: Picture, numbers: dict[str, int]) -> int:
        name = PurePosixPath(picture.name)
        frame = numbers.get(name.name) or numbers.get(name.stem)
        if not frame and (counted := re.fullmatch(r"frame_(\d{6,9})", name.stem)):
            frame = int(counted[1]) + 1
        if not (frame := frame or (None if numbers else picture.number)):
            raise InputError(
                f"{self.folder}: {picture.name} is none of the input's images, "
                "nor a video's frame as CVAT names them, from frame_000000"
            )
        return frame

    def _valued(self) -> dict[int, dict[int, Annotation]]:
        """Each frame's people by their value in the mask, and `ids` for those values."""
        everyone = {
            f: [p for p in each.people if not p.crowd] for f, each in self._pictures.items()
        }
        tracks = {p.track for people in everyone.values() for p in people if p.track is not None}
        shift = 0 in tracks  # CVAT counts its tracks from 0.
        ids = {track: track + shift for track in tracks}
        taken, most = set(ids.values()), max(map(len, everyone.values()))
        if len(tracks) + most > LARGEST_LABEL:
            raise InputError(f"{self.folder} has over {LARGEST_LABEL} tracks, which is the limit")
        free = (value for value in itertools.count(1) if value not in taken)
        values = {t: i if 1 <= i <= LARGEST_LABEL else next(free) for t, i in sorted(ids.items())}
        spare = list(itertools.islice(free, most))
        self.ids = {values[track]: ids[track] for track in tracks}
        valued: dict[int, dict[int, Annotation]] = {}
        for frame, people in sorted(everyone.items()):
            loose = dict(zip(spare, (p for p in people if p.track is None), strict=False))
            valued[frame] = loose | {values[p.track]: p for p in people if p.track is not None}
            self.ids |= dict.fromkeys(loose)
        return valued

    def _read_mask(
        self, frame: int, shape: tuple[int, ...] | None
    ) -> tuple[pictures.Mask, np.ndarray]:
        """Crowds, and the boxes of people without a mask, are void."""
        picture, shape = self._pictures[frame], self._clip.shape_of(frame) if self._clip else shape
        if shape and picture.shape != shape:
            sizes = (f"{width}x{height}" for height, width in (picture.shape, shape))
            raise InputError(
                f"{self.folder}: {picture.name} is {', but the frame is '.join(sizes)}"
            )
        mask, void = np.zeros(picture.shape, np.uint16), np.zeros(picture.shape, bool)
        for person in picture.people:
            if person.runs and person.crowd:
                void |= person.pixels()
            elif person.box and not person.runs:
                left, top, right, bottom = (
                    np.cumsum(np.reshape(person.box, (2, 2)), 0).clip(0).astype(int).flat
                )
                void[top : bottom + 1, left : right + 1] = True
        # Where masks overlap, whoever stands lower is nearer.
        for value, person in sorted(self._people[frame].items(), key=lambda p: _bottom(p[1])):
            if person.runs:
                mask[person.pixels()] = value
        return mask, void & (mask == 0)


def _bottom(person: Annotation) -> float:
    return person.box[1] + person.box[3] if person.box else 0
