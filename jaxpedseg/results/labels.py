"""A labels folder: laid out as a result, with any frames or files left out."""

from collections import defaultdict
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Float

from jaxpedseg.io.boxes import UNLINKED, Annotations, read_annotations
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.joints import read_joints
from jaxpedseg.io.video.source import Clip
from jaxpedseg.results import pictures
from jaxpedseg.results.folder import IGNORE, MASKS, RECORD
from jaxpedseg.results.loading import numbered_images
from jaxpedseg.results.person import FOREGROUND
from jaxpedseg.results.records import mask_values, read_record
from jaxpedseg.results.rows import JOINTS_FILE, TRACKS

_CDNET_SHADOW, _CDNET_OUTSIDE, _CDNET_UNKNOWN = 50, 85, 170


class Labels:
    """What a labels or result folder says, by frame and then by id. They must fit any `clip`."""

    boxes_hug_masks = False
    """If not, a box holds the whole body, hidden parts too."""

    def __init__(self, folder: Path, clip: Clip | None = None) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        if not any((folder / name).exists() for name in (MASKS, TRACKS, JOINTS_FILE)):
            raise InputError(f"{folder} holds none of {MASKS}/, {TRACKS} and {JOINTS_FILE}")
        self.folder, self._clip = folder, clip
        self.masks = numbered_images(folder / MASKS)
        self._painted = lru_cache(1)(self._read_mask)
        self._ignored = numbered_images(folder / IGNORE)
        record = read_record(folder / RECORD, whole=False) if (folder / RECORD).exists() else {}
        self.ids: dict[int, int | None] = {value: id for id, value in mask_values(record).items()}
        self._expect_within(max([*self.masks, *(self.joints or ())], default=0) if clip else 0)

    def id_of(self, value: int) -> int | None:
        """Of a value in the masks. None if it tells people apart only within a frame."""
        return self.ids.get(value, value)

    def mask(self, frame: int, shape: tuple[int, ...] | None = None) -> pictures.Mask:
        """The frame's ids, which must be of this shape if one is given."""
        if frame not in self.masks:
            raise InputError(f"{self.folder} has no mask for frame {frame}")
        return self._painted(frame, shape)[0].copy()

    def scored(self, frame: int, shape: tuple[int, ...]) -> Bool[np.ndarray, "height width"]:
        """False where `ignore/` is white, or the mask is void."""
        scored = ~self._painted(frame, shape)[1] if frame in self.masks else np.ones(shape, bool)
        if frame in self._ignored:
            scored &= pictures.decode(self._ignored[frame], shape, "the labelled mask")[0] == 0
        return scored

    @cached_property
    def annotations(self) -> Annotations:
        exists = (self.folder / TRACKS).exists()
        return read_annotations(self.folder / TRACKS) if exists else Annotations([], [], [])

    @cached_property
    def boxes(self) -> dict[int, dict[int, tuple[float, ...]]] | None:
        if not (self.folder / TRACKS).exists():
            return None
        boxes: dict[int, dict[int, tuple[float, ...]]] = defaultdict(dict)
        for row in self.annotations.people:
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

    def _expect_within(self, last: int) -> None:
        if (clip := self._clip) and last > clip.length:
            raise InputError(
                f"{self.folder} has labels for frame {last}, "
                f"but {clip.name} has {clip.length} frames"
            )

    def _read_mask(
        self, frame: int, shape: tuple[int, ...] | None
    ) -> tuple[pictures.Mask, np.ndarray]:
        """Ids, or 0 and 255 alone; and where it is void, as DAVIS and VOC mark it with 255."""
        shape = self._clip.shape_of(frame) if self._clip else shape
        of = "the video" if self._clip else "the labelled mask"
        mask = pictures.decode(self.masks[frame], shape, of)[0]
        void = np.zeros(mask.shape, bool)
        if has_ids(mask):
            return mask, void
        if _is_cdnet(mask):
            void = np.isin(mask, (_CDNET_OUTSIDE, _CDNET_UNKNOWN))
        elif _has_void(mask) or (np.isin(mask, (0, FOREGROUND)).all() and self._uses_void):
            void = mask == FOREGROUND
            return mask * ~void, void
        return ((mask > 127) & ~void) * np.uint8(FOREGROUND), void

    @cached_property
    def _uses_void(self) -> bool:
        """For a frame that has nothing but 255, the other frames tell what that means."""
        return any(_has_void(pictures.decode(file)[0]) for file in self.masks.values())


def has_ids(mask: pictures.Mask) -> bool:
    """False for a black-and-white mask, which means "people, ids unknown"."""
    return mask.dtype != np.uint8 or not (mask == FOREGROUND).any()


def _is_cdnet(mask: pictures.Mask) -> bool:
    levels = 0, _CDNET_SHADOW, _CDNET_OUTSIDE, _CDNET_UNKNOWN, FOREGROUND
    return bool((mask == _CDNET_UNKNOWN).any() and np.isin(mask, levels).all())


def _has_void(mask: pictures.Mask) -> bool:
    """Ids beside 255 fill areas. The greys of a soft brush or of JPEG are scattered or thin."""
    if has_ids(mask) or _is_cdnet(mask):
        return False
    inner = mask[:-1, :-1]
    grey = (inner > 0) & (inner < FOREGROUND)
    flat = grey & (inner == mask[1:, :-1]) & (inner == mask[:-1, 1:])
    return bool(3 * flat.sum() > grey.sum())
