"""Boxes as MOTChallenge ground truth, zipped as CVAT's "MOT 1.1" importer takes it."""

import io
import zipfile
from pathlib import Path

from jaxpedseg.exports.job import Job
from jaxpedseg.results.rows import box_cells


def write(job: Job, path: Path) -> None:
    job.counts["boxes"] = 0
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("gt/labels.txt", "person\n")
        with io.TextIOWrapper(archive.open("gt/gt.txt", "w"), "ascii", newline="\n") as file:
            for frame in job.frames:
                for person in frame.people:
                    visible = person.visible_share if person.visible_share >= 0 else 1  # Or NaN.
                    # The two ones say that the row counts, and that it is a pedestrian's.
                    row = f"{frame.number},{person.id},{box_cells(person.box)},1,1,{visible:.3f}"
                    print(row, file=file)
                    job.counts["boxes"] += 1
