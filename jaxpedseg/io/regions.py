"""A picture of the region in which nobody is to be reported."""

import os
from pathlib import Path

import numpy as np
from jaxtyping import Bool
from PIL import ImageOps

from jaxpedseg.io.errors import InputError
from jaxpedseg.io.video.images import open_image
from jaxpedseg.io.video.source import Source

type Region = str | os.PathLike[str] | np.ndarray
MOST_GREY = 0.1  # the share of the pixels that may be neither light nor dark, as a soft brush's are


def read_region(region: Region, source: Source) -> Bool[np.ndarray, "height width"]:
    """What is white or coloured on black, or painted at all on a clear layer."""
    name = str(region) if isinstance(region, str | os.PathLike) else "the region to ignore"
    levels = _levels(Path(region)) if isinstance(region, str | os.PathLike) else np.asarray(region)
    if levels.ndim != 2 or levels.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an array of shape (height, width), not {levels.shape}")
    for height, width in source.shapes() - {levels.shape}:
        size = f"{levels.shape[1]}x{levels.shape[0]}"
        raise InputError(f"{name} is {size}, but {source.name} is {width}x{height}")
    shares = levels / max(float(levels.max()), 1e-6)
    if np.mean(np.abs(shares - 0.5) < 0.3) > MOST_GREY:
        raise InputError(f"{name} must be white where nobody is wanted, and black elsewhere")
    if (shares > 0.5).all():
        raise InputError(f"{name} covers the whole frame; paint black where people are wanted")
    return shares > 0.5


def _levels(path: Path) -> np.ndarray:
    with open_image(path) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith("I"):
            return np.asarray(image)
        rgba = np.asarray(image.convert("RGBA"))
    brightest, painted = rgba[..., :3].max(-1), rgba[..., 3] > 0
    is_layer = not painted.all() and not (brightest[painted] > 127).any()
    return painted if is_layer else brightest * painted
