"""The input's pictures, as the data sets name and hold them."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from PIL import ExifTags, Image

from jaxpedseg.exports.job import Job
from jaxpedseg.io.video.images import open_image
from jaxpedseg.results.frames import FrameResult


def named_frames(job: Job, folder: Path | None = None) -> Iterator[tuple[str, FrameResult]]:
    """Each frame with its picture's name. With a `folder`, the pictures are written there too."""
    files = job.footage.image_files()
    if folder:
        folder.mkdir(parents=True)
    for frame in job.footage.behind(job.frames) if folder else job.frames:
        file = files[frame.number - 1] if files else None
        # CVAT knows the frames of a video by these names.
        name = file.name if file else f"frame_{frame.number - 1:06d}.{'jpg' if folder else 'png'}"
        if folder and file and not _is_turned(file):
            shutil.copyfile(file, folder / name)
        elif folder and frame.image is not None:
            Image.fromarray(frame.image).save(folder / name, quality=95)
        yield name, frame


def _is_turned(file: Path) -> bool:
    """Readers disagree on whether to heed EXIF's orientation, so such a file is saved upright."""
    with open_image(file) as image:
        return image.getexif().get(ExifTags.Base.Orientation, 1) != 1
