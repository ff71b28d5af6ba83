"""A labels folder: laid out as a result, with any frames or files left out."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Float

from jaxpedseg.io import pictures
from jaxpedseg.io.boxes import UNLINKED, read_boxes
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.folder import IGNORE, MASKS
from jaxpedseg.io.joints import read_joints
from jaxpedseg.io.loading import numbered_images
from jaxpedseg.io.rows import JOINTS_FILE, TRACKS
from jaxpedseg.io.source import Clip
from jaxpedseg.results import FOREGROUND


class Labels:
    """What a labels or result folder says, by frame and then by id. They must fit any `clip`."""

    def __init__(self, folder: Path, clip: Clip | None = None) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        if not any((folder / name).exists() for name in (MASKS, TRACKS, JOINTS_FILE)):
            raise InputError(f"{folder} holds none of {MASKS}/, {TRACKS} and {JOINTS_FILE}")
        self.folder, self._clip = folder, clip
        self.masks = numbered_images(folder / MASKS)
        self._ignored = numbered_images(folder / IGNORE)
        if clip and (last := max([*self.masks, *(self.joints or ())], default=0)) > clip.length:
            raise InputError(
                f"{folder} has labels for frame {last}, but {clip.name} has {clip.length} frames"
            )

    def mask(self, frame: int, shape: tuple[int, ...] | None = None) -> pictures.Mask:
        """The frame's ids, which must be of this shape if one is given."""
        if frame not in self.masks:
            raise InputError(f"{self.folder} has no mask for frame {frame}")
        if self._clip:
            return _read(self.masks[frame], (self._clip.height, self._clip.width), "the video")
        return _read(self.masks[frame], shape)

    def scored(self, frame: int, shape: tuple[int, ...]) -> Bool[np.ndarray, "height width"]:
        if frame not in self._ignored:
            return np.ones(shape, bool)
        return _read(self._ignored[frame], shape) == 0

    @cached_property
    def boxes(self) -> dict[int, dict[int, tuple[float, ...]]] | None:
        if not (self.folder / TRACKS).exists():
            return None
        boxes: dict[int, dict[int, tuple[float, ...]]] = defaultdict(dict)
        for row in read_boxes(self.folder / TRACKS):
            if row.id == UNLINKED:
                raise InputError(f"{row.place}: a box with id -1 cannot be scored")
            boxes[row.frame][row.id] = row.box
        return dict(boxes)

    @cached_property
    def joints(self) -> dict[int, dict[int, Float[np.ndarray, "joints 2"]]] | None:
        """NaN stands for a joint that is left out."""
        if not (self.folder / JOINTS_FILE).exists():
            return None
        joints: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
        for (frame, person), skeleton in sorted(read_joints(self.folder / JOINTS_FILE).items()):
            joints[frame][person] = skeleton[:, :2]
        return dict(joints)


def has_ids(mask: pictures.Mask) -> bool:
    """False for a black-and-white mask, which means "people, ids unknown"."""
    return mask.dtype != np.uint8 or not (mask == FOREGROUND).any()


def _read(
    file: Path, shape: tuple[int, ...] | None, of: str = "the labelled mask"
) -> pictures.Mask:
    mask = pictures.decode(file)[0]
    if shape and mask.shape != shape:
        found, wanted = (f"{width}x{height}" for height, width in (mask.shape, shape))
        raise InputError(f"{file} is {found}, but {of} is {wanted}")
    return mask
