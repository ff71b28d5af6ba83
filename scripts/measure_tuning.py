"""What ten labelled frames in the first half of a clip gain on its second half.

    python scripts/measure_tuning.py CLIP... [--params paper] [--free NAMES]

A clip's `boxes.txt` is given to the run, if it has one.
"""

import argparse
import tempfile
import time
from pathlib import Path

from labelled_clips import UNSCORED, error_of, read_masks, scored, write_labels

from jaxpedseg.io.params import presets
from jaxpedseg.tuning.fitting import tune
from jaxpedseg.tuning.fitting.dataset import evenly

LABELLED = 10


def measure(clip: Path, preset: str, free: str | None, scratch: Path) -> str:
    boxes = clip / "boxes.txt" if (given := (clip / "boxes.txt").exists()) else None
    masks, (config, start) = read_masks(clip), presets()[preset]
    peopled = [frame for frame, mask in masks.items() if ((mask > 0) & (mask != UNSCORED)).any()]
    offered = peopled[: len(peopled) // 2]
    ten = {offered[index] for index in evenly(len(offered), LABELLED)}
    rest = {frame for frame in masks if frame > offered[-1]}
    labels = write_labels(clip, scratch / "ten", ten, ids=given)
    later = scored(clip, boxes, config, write_labels(clip, scratch / "rest", rest, ids=given))

    before, began = error_of(later.run(start).held_back), time.perf_counter()
    tuned = tune(clip / "video.mp4", labels, boxes=boxes, params=preset, free=free)
    seconds, after = time.perf_counter() - began, error_of(later.run(tuned.params).held_back)
    reported = 1 - error_of(tuned.after) / error_of(tuned.before)
    return (
        f"{clip.name:20} {before:.4f} -> {after:.4f}, {1 - after / before:4.0%} removed, "
        f"{reported:4.0%} reported, in {seconds:.0f} s for {max(ten)} frames"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--params", default="default", choices=presets())
    parser.add_argument("--free", help="as for tune")
    options = parser.parse_args()
    for clip in options.clips:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(clip, options.params, options.free, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
