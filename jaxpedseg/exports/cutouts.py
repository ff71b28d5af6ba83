"""Each person in each frame as an RGBA picture, at the source's resolution."""

from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from jaxpedseg.exports.job import Job, Region
from jaxpedseg.results import pictures
from jaxpedseg.results.folder import mask_path, matte_path
from jaxpedseg.results.frames import FrameResult
from jaxpedseg.results.person import Matte


def write(job: Job, folder: Path) -> None:
    job.counts["cutouts"] = 0
    for frame in job.footage.behind(job.frames):
        assert frame.image is not None
        regions = list(job.regions(frame))
        mattes = {r.label: matte for r in regions if (matte := _stored_matte(job, frame, r))}
        if len(mattes) < len(regions):
            from jaxpedseg.mattes import person_mattes  # The one part of an export that needs JAX.

            mattes = {**person_mattes(frame.image, frame.mask), **mattes}
        for region in regions:
            _save(region.file(folder, frame.number), frame.image, mattes[region.label])
            job.counts["cutouts"] += 1


def _stored_matte(job: Job, frame: FrameResult, region: Region) -> Matte | None:
    """The stored matte, if someone has retouched it or else it still fits the mask."""
    if region.person is None or (matte := region.person.matte) is None:
        return None
    if folder := job.result.folder:
        if not pictures.is_as_written(matte_path(folder, frame.number, region.person.id)):
            return matte
        if not pictures.is_as_written(mask_path(folder, frame.number)):
            return None
    # Release 0.1.0 stored it over the person's box alone, which a hand or a foot may leave.
    return matte if region.pixels[matte.region].sum() == region.pixels.sum() else None


def _save(path: Path, image: np.ndarray, matte: Matte) -> None:
    alpha = np.round(255 * matte.alpha[..., None]).astype(np.uint8)
    # Black under the clear part, or the file would still show the surroundings.
    picture = Image.fromarray(np.dstack([image[matte.region] * (alpha > 0), alpha]))
    place = PngImagePlugin.PngInfo()
    place.add_text("left", str(matte.left))
    place.add_text("top", str(matte.top))
    picture.save(path, pnginfo=place, compress_level=3)
