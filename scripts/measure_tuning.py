"""What ten labelled frames gain on all the other frames of a clip, and what random search gains.

    python scripts/measure_tuning.py CLIP... [--paper] [--no-boxes] [--later]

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
from jaxpedseg.tuning.fitting import tune
from jaxpedseg.tuning.fitting.dataset import evenly
from jaxpedseg.tuning.fitting.trials import LabelledClip

LABELLED = 10
SPREADS = (0.1, 0.3, 1.0)  # of the offsets that random search tries


def error(clip: LabelledClip, params: scene.Params) -> float:
    return error_of(clip.run(params).held_back)


def random_search(
    clip: LabelledClip, start: scene.Params, free: tuple[str, ...], seconds: float
) -> tuple[scene.Params, int]:
    """Hill climbing: keep a random change if a run with it is better on the labelled frames."""
    random, end = np.random.default_rng(0), time.process_time() + seconds
    best, least, tries = np.zeros(len(free)), error(clip, start), 0
    while time.process_time() < end:
        offsets = best + random.normal(0, random.choice(SPREADS), len(free))
        if (found := error(clip, tuning.shifted(start, free, offsets))) < least:
            best, least = offsets, found
        tries += 1
    return tuning.shifted(start, free, best), tries


def measure(clip: Path, options: argparse.Namespace, scratch: Path) -> str:
    preset, free = ("paper", "published") if options.paper else ("default", options.free)
    given = (clip / "boxes.txt").exists() and not options.no_boxes
    boxes = clip / "boxes.txt" if given else None
    masks, (config, start) = read_masks(clip), presets()[preset]
    peopled = [frame for frame, mask in masks.items() if ((mask > 0) & (mask != UNSCORED)).any()]
    offered = peopled[: len(peopled) // 2] if options.later else peopled
    ten = {offered[index] for index in evenly(len(offered), LABELLED)}
    rest = (
        {frame for frame in masks if frame > offered[-1]} if options.later else masks.keys() - ten
    )
    labels = write_labels(clip, scratch / "ten", ten, ids=given)
    unseen = scored(clip, boxes, config, write_labels(clip, scratch / "rest", rest, ids=given))

    # Both methods need the compiled run, so that is timed apart.
    began = time.perf_counter()
    next(unseen.tracking.reports(start))
    compiled, cpu = time.perf_counter(), time.process_time()
    tuned = tune(clip / "video.mp4", labels, boxes=boxes, params=preset, free=free)
    ended, cpu = time.perf_counter(), time.process_time() - cpu

    before, after = error(unseen, start), error(unseen, tuned.params)
    row = (
        f"{clip.name:20} {before:.4f} -> {after:.4f}, {1 - after / before:4.0%} removed, in "
        f"{compiled - began:.0f} + {ended - compiled:.0f} s ({cpu:.0f} of CPU); "
        f"held back {[round(error_of(tried.errors), 4) for tried in tuned.rounds]}"
    )
    if not options.no_search:
        # A retouch has too many numbers to guess.
        guessed = tuning.chosen(["published" if options.paper else "cues"])
        found, tries = random_search(scored(clip, boxes, config, labels), start, guessed, cpu)
        left = error(unseen, found)
        row += f"; random search {left:.4f}, {1 - left / before:.0%} removed in {tries} runs"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--free", default="masks", help="as for tune")
    parser.add_argument("--paper", action="store_true", help="tune Li's published weights alone")
    parser.add_argument("--later", action="store_true", help="label one half, score the next")
    parser.add_argument("--no-boxes", action="store_true", help="let the tracker find the people")
    parser.add_argument("--no-search", action="store_true", help="leave random search out")
    options = parser.parse_args()
    for clip in options.clips:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(clip, options, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
