"""MOTS: rows of `frame id class height width rle`, where id = 1000 * class + instance."""

from collections.abc import Collection
from pathlib import Path

from jaxpedseg.exports.coco import run_lengths
from jaxpedseg.exports.job import Job
from jaxpedseg.io.errors import InputError, log

PEDESTRIAN, INSTANCES = 2, 1000


def write(job: Job, path: Path) -> None:
    instances = _instances(job.last_frames, {})
    job.counts["masks"] = 0
    with path.open("w", encoding="ascii", newline="\n") as file:
        for frame in job.frames:
            for region in job.regions(frame):
                if region.id is None:
                    raise InputError(
                        f"the mask of frame {frame.number} is black and white, and mots needs "
                        "ids; paint each person in their own colour"
                    )
                if region.id not in instances:
                    instances = _instances([region.id], instances)
                track = INSTANCES * PEDESTRIAN + instances[region.id]
                encoded = run_lengths(region)
                print(
                    frame.number, track, PEDESTRIAN, *encoded["size"], encoded["counts"], file=file
                )
                job.counts["masks"] += 1
    if renamed := {person: n for person, n in instances.items() if person != n}:
        key = path.with_name(f"{path.name}.ids.csv")
        rows = (f"{person},{INSTANCES * PEDESTRIAN + n}\n" for person, n in renamed.items())
        key.write_text("id,mots_id\n" + "".join(rows))
        log.warning(f"{len(renamed)} ids do not fit mots and got free ones; see {key.name}")


def _instances(ids: Collection[int], known: dict[int, int]) -> dict[int, int]:
    """`known`, with these ids added. Each is its own instance if that is free."""
    if (count := len(known) + len(ids)) > INSTANCES:
        raise InputError(f"mots holds {INSTANCES} people, and this result has {count}; use coco")
    free = set(range(INSTANCES)) - set(known.values())
    spare = iter(sorted(free - set(ids), key=lambda instance: (instance == 0, instance)))
    return known | {person: person if person in free else next(spare) for person in sorted(ids)}
