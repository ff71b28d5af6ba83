"""What the two tuning scripts share: clips with a `video.mp4`, a `masks.npz` and maybe boxes.

`masks.npz` has `frames`, from 1, and `masks`, with 0 for the background and 255 where not scored.
"""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from jaxpedseg import scene
from jaxpedseg.io.boxes import Boxes
from jaxpedseg.results.folder import IGNORE, MASKS
from jaxpedseg.results.pictures import encode_mask
from jaxpedseg.tuning.fitting.trials import LabelledClip

UNSCORED = 255


def read_masks(clip: Path) -> dict[int, np.ndarray]:
    archive = np.load(clip / "masks.npz")
    return dict(zip(archive["frames"].tolist(), archive["masks"], strict=True))


def write_labels(clip: Path, folder: Path, frames: Collection[int] | None, ids: bool) -> Path:
    """A labels folder of these frames or of all, with ids or in black and white."""
    for frame, mask in read_masks(clip).items():
        if frames is None or frame in frames:
            people = np.where(mask == UNSCORED, 0, mask if ids else 255 * (mask > 0))
            for name, image in ((MASKS, people), (IGNORE, 255 * (mask == UNSCORED))):
                (folder / name).mkdir(parents=True, exist_ok=True)
                png = encode_mask(image.astype(np.uint8))
                (folder / name / f"{frame:06d}.png").write_bytes(png)
    return folder


def scored(clip: Path, boxes: Boxes | None, config: scene.Config, labels: Path) -> LabelledClip:
    """The clip, with every labelled frame counting in its errors."""
    labelled = LabelledClip(clip / "video.mp4", labels, boxes, config)
    labelled.dataset.held_back = sorted(labelled.dataset.areas)
    return labelled


def error_of(errors: dict[str, float]) -> float:
    """1 - F: of each person where the labels have ids, and otherwise of all pixels together."""
    return errors.get("person_error", errors["mask_error"])
