"""Score the background model beside OpenCV's, on the same frames in the same run.

    python scripts/benchmark_background.py CLIPS [accuracy] [ingredients] [settling]

CLIPS holds a folder per clip with `video.mp4`. Those whose `tasks.txt` names `foreground` are
scored against their `masks.npz`. GSOC needs OpenCV's contrib build, and is left out without it.
"""

import argparse
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from jaxpedseg import background, open_video, stream_foreground
from jaxpedseg.evaluation.metrics import Overlap, overlap

UNSCORED = 255
SETTLING_CLIP, EMPTY_FRAMES = "waving-trees", 240
INGREDIENTS = ("align", "exposure", "shadows", "texture", "context", "selective")


class Clip(NamedTuple):
    frames: np.ndarray
    fps: float


Method = Callable[[Clip], Iterator[np.ndarray]]


def read(folder: Path, count: int | None = None) -> Clip:
    video = open_video(folder / "video.mp4")
    frames = [frame.image for frame in itertools.islice(video.frames(), count)]
    return Clip(np.stack(frames), video.fps)


def streamed(clip: Clip, **options: Any) -> Iterator[np.ndarray]:
    return (frame.mask for frame in stream_foreground(clip.frames, fps=clip.fps, **options))


def peers() -> dict[str, Method]:
    """At their defaults. A 5x5 median follows those that have no smoothing."""

    def masks(create: Callable, smooth: bool, clip: Clip) -> Iterator[np.ndarray]:
        subtractor = create()
        for frame in clip.frames:
            mask = subtractor.apply(frame)
            # Shadows are marked 127.
            yield cv2.medianBlur(np.uint8(mask == 255), 5) if smooth else mask

    methods: dict[str, Method] = {
        "MOG2": functools.partial(masks, cv2.createBackgroundSubtractorMOG2, True),
        "KNN": functools.partial(masks, cv2.createBackgroundSubtractorKNN, True),
    }
    if hasattr(cv2, "bgsegm"):
        methods["GSOC"] = functools.partial(masks, cv2.bgsegm.createBackgroundSubtractorGSOC, False)
    return methods


def live(**options: Any) -> Method:
    return functools.partial(streamed, live=True, **options)


def print_scores(clips: Path, methods: dict[str, Method]) -> None:
    """F-measure with each clip's pixels pooled, as CDnet computes it."""
    print("| clip |", " | ".join(methods), "|\n" + "|---" * (len(methods) + 1) + "|")
    rows = []
    for tasks in sorted(clips.glob("*/tasks.txt")):
        if "foreground" in tasks.read_text().split():
            clip, stored = read(tasks.parent), np.load(tasks.with_name("masks.npz"))
            labels = dict(zip(stored["frames"], stored["masks"], strict=True))
            rows.append([f_measure(method(clip), labels) for method in methods.values()])
            print_row(tasks.parent.name, rows[-1])
    print_row("mean", np.mean(rows, axis=0))


def f_measure(masks: Iterator[np.ndarray], labels: dict[int, np.ndarray]) -> float:
    counts = np.zeros(3, int)
    for number, mask in enumerate(masks, 1):
        if number in labels:
            scored = labels[number] != UNSCORED
            counts += overlap((labels[number] > 0) & scored, (mask > 0) & scored)
    return Overlap(*counts).f_measure


def print_row(name: str, values: Iterable[float]) -> None:
    print(f"| {name} |", " | ".join(f"{value:.3f}" for value in values), "|", flush=True)


def accuracy(clips: Path) -> None:
    print_scores(clips, {"primed": streamed, "live": live(), **peers()})


def ingredients(clips: Path) -> None:
    methods = {"all": live()}
    for name in INGREDIENTS:
        config = dataclasses.replace(background.Config(), **{name: False})
        methods[f"no {name}"] = live(config=config)
    print_scores(clips, methods | {"paper": live(params="paper")})


def settling(clips: Path) -> None:
    """The frame from which under 1% of an empty scene is flagged."""
    clip = read(clips / SETTLING_CLIP, EMPTY_FRAMES)
    methods = {"live": live(), "paper": live(params="paper"), **peers()}
    for name, method in methods.items():
        shares = np.array([np.mean(mask > 0) for mask in method(clip)])
        frame = max(np.flatnonzero(shares >= 0.01) + 2, default=1)
        print(f"{name}: settles", f"at frame {frame}" if frame <= EMPTY_FRAMES else "never")


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, ingredients, settling)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clips", type=Path)
    parser.add_argument("parts", nargs="*", help="by default, all three")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if not any(arguments.clips.glob("*/video.mp4")):
        parser.error(f"{arguments.clips} has no folder with a video.mp4")
    for name in arguments.parts or parts:
        print(f"\n{name}\n")
        parts[name](arguments.clips)


if __name__ == "__main__":
    main()
