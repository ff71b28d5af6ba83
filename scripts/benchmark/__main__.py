"""Time the project and its peers in the same run, on a CPU or a GPU. It prints Markdown tables.

    python scripts/benchmark CLIP [SECTION...] [--short CLIP] [--mediapipe PYTHON]
                             [--ultralytics PYTHON]

A CLIP is a folder with `video.mp4` and `boxes.txt`. PYTHON is the interpreter of an environment
with mediapipe 0.10.14, which bundles its model, or with ultralytics, onnx and onnxruntime. A peer
that is not installed is left out.
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The commands need a GPU too.

import cv2
import jax
from batches import agreement, batches
from clips import Clip
from commands import figures, nano, sizes
from interfaces import interfaces, people
from kernels import kernels
from stages import stages

SECTIONS = (figures, nano, kernels, stages, interfaces, people, sizes, batches, agreement)


def parser(sections: dict) -> argparse.ArgumentParser:
    listed = "".join(f"\n  {name:12}{section.__doc__}" for name, section in sections.items())
    top = argparse.ArgumentParser(
        "python scripts/benchmark",
        description=__doc__,
        epilog=f"sections:{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = top.add_argument
    add("clip", type=Path)
    add("sections", nargs="*", help="by default, all")
    add("--short", type=Path, metavar="CLIP", help="a small clip, to time the start on as well")
    add("--mediapipe", metavar="PYTHON")
    add("--ultralytics", metavar="PYTHON")
    add("--frames", type=int, help="use only so many frames of the clip")
    add("--long", type=int, default=3000, help="frames of the clip repeated (default: 3000)")
    add("--people", type=int, nargs="+", default=[0, 1, 2, 4, 8, 16, 32], metavar="N")
    add("--sizes", nargs="+", default=["180x144", "768x576", "1920x1080", "3840x2160"])
    add("--streams", type=int, metavar="N", help="in a batch (default: 128 a GPU, 2 a CPU)")
    add("--cache", type=Path, metavar="DIR", help="keep compiled programs; no run is then a first")
    return top


def main() -> None:
    sections = {section.__name__: section for section in SECTIONS}
    arguments = parser(sections).parse_intermixed_args()
    if unknown := set(arguments.sections) - set(sections):
        sys.exit(f"error: no such section: {', '.join(sorted(unknown))}")
    for folder in filter(None, (arguments.clip, arguments.short)):
        if not all((folder / name).is_file() for name in ("video.mp4", "boxes.txt")):
            sys.exit(f"error: {folder} must hold video.mp4 and boxes.txt")

    with tempfile.TemporaryDirectory() as scratch:
        arguments.scratch = Path(scratch)
        cache = str((arguments.cache or arguments.scratch / "cache").absolute())
        os.environ["JAX_COMPILATION_CACHE_DIR"] = cache
        jax.config.update("jax_compilation_cache_dir", cache)
        clip = Clip.read(arguments.clip, arguments.frames, arguments.scratch)
        print(
            f"{jax.local_device_count()} x {jax.devices()[0].device_kind}, {os.cpu_count()} cores; "
            f"Python {platform.python_version()}, JAX {jax.__version__}, OpenCV {cv2.__version__}. "
            f"`{clip.name}`: {clip.size}, {clip.length} frames, {len(clip.rows)} boxes."
        )
        for name in arguments.sections or sections:
            print(f"\n## {name.capitalize()}", flush=True)
            started = time.perf_counter()
            sections[name](clip, arguments)
            print(f"({name} took {time.perf_counter() - started:.0f} s)", file=sys.stderr)


main()
