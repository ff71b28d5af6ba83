"""What ten labelled frames gain on all the other frames of a clip, and what random search gains.

    python scripts/measure_tuning.py CLIP... [--paper] [--no-boxes]

A clip's `boxes.txt` is given to the run, if it has one. For the time of a first-ever call, give
one clip and leave JAX_COMPILATION_CACHE_DIR unset.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from labelled_clips import UNSCORED, error_of, read_masks, scored, write_labels

from jaxpedseg import scene, tuning
from jaxpedseg.io.params import presets
from jaxpedseg.tuner import tune
from jaxpedseg.tuner.lessons import evenly
from jaxpedseg.tuner.rounds import Labelled

LABELLED = 10
SPREADS = (0.1, 0.3, 1.0)  # of the offsets that random search tries


def random_search(
    clip: Labelled, start: scene.Params, free: tuple[str, ...], seconds: float
) -> tuple[scene.Params, int]:
    """Hill climbing: keep a random change if a run with it is better on the labelled frames."""
    random, end = np.random.default_rng(0), time.process_time() + seconds
    best, least, tries = np.zeros(len(free)), error_of(clip.run(start)), 0
    while time.process_time() < end:
        offsets = best + random.normal(0, random.choice(SPREADS), len(free))
        if (error := error_of(clip.run(tuning.shifted(start, free, offsets)))) < least:
            best, least = offsets, error
        tries += 1
    return tuning.shifted(start, free, best), tries


def measure(clip: Path, preset: str, boxes: Path | None, search: bool, scratch: Path) -> str:
    masks, (config, start) = read_masks(clip), presets()[preset]
    peopled = [frame for frame, mask in masks.items() if ((mask > 0) & (mask != UNSCORED)).any()]
    ten = {peopled[index] for index in evenly(len(peopled), LABELLED)}
    labels = write_labels(clip, scratch / "ten", ten, ids=bool(boxes))
    others = write_labels(clip, scratch / "others", masks.keys() - ten, ids=bool(boxes))
    unseen = scored(clip, boxes, config, others)

    # Both methods need the compiled run, so that is timed apart.
    began = time.perf_counter()
    next(unseen.footage.run(start, 1))
    compiled, cpu = time.perf_counter(), time.process_time()
    free = "published" if preset == "paper" else "masks"
    tuned = tune(clip / "video.mp4", labels, boxes=boxes, params=preset, free=free)
    ended, cpu = time.perf_counter(), time.process_time() - cpu

    before, after = (error_of(unseen.run(params)) for params in (start, tuned.params))
    row = (
        f"{clip.name:20} {before:.4f} -> {after:.4f}, {1 - after / before:4.0%} removed, in "
        f"{compiled - began:.0f} + {ended - compiled:.0f} s ({cpu:.0f} of CPU); "
        f"held back {[round(error_of(errors), 4) for errors in tuned.errors]}"
    )
    if search:
        found, tries = random_search(scored(clip, boxes, config, labels), start, tuned.free, cpu)
        error = error_of(unseen.run(found))
        row += f"; random search {error:.4f}, {1 - error / before:.0%} removed in {tries} runs"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--paper", action="store_true", help="tune Li's published weights alone")
    parser.add_argument("--no-boxes", action="store_true", help="let the tracker find the people")
    parser.add_argument("--no-search", action="store_true", help="leave random search out")
    arguments = parser.parse_args()
    preset = "paper" if arguments.paper else "default"
    for clip in arguments.clips:
        given = (clip / "boxes.txt").exists() and not arguments.no_boxes
        boxes = clip / "boxes.txt" if given else None
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(clip, preset, boxes, not arguments.no_search, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
