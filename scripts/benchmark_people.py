"""Time masks and poses through each interface, beside MediaPipe on the same boxes in the same run.

    python scripts/benchmark_people.py CLIP... [--mediapipe PYTHON]

Each CLIP is a folder with `video.mp4` and `boxes.txt`. PYTHON is the interpreter of an environment
with mediapipe 0.10.14, which bundles its model and needs an older NumPy and JAX than this project.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np

import jaxpedseg
from jaxpedseg import background, person
from jaxpedseg.io.boxes import read_boxes

FRAMES, REPEATS = 40, 3
MEDIAPIPE = """
import sys, time, cv2, mediapipe, numpy
clip = numpy.load(sys.argv[1])
model, times = mediapipe.solutions.pose.Pose(enable_segmentation=True), []
for frame, (left, top, width, height) in zip(clip["frames"], clip["boxes"]):
    scale = 180 / height
    shift = 128 - scale * numpy.array([left + width / 2, top + height / 2])
    crop = cv2.warpAffine(frame, numpy.column_stack([scale * numpy.eye(2), shift]), (256, 256))
    start = time.perf_counter()
    if model.process(crop).pose_landmarks:
        times.append(time.perf_counter() - start)
print(numpy.median(times))
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def one_person(clip: Path) -> tuple[np.ndarray, np.ndarray]:
    """The first frames of the longest track, and its boxes."""
    rows = read_boxes(clip / "boxes.txt")
    longest = np.bincount([row.id for row in rows]).argmax()
    boxes = dict([(row.frame, row.box) for row in rows if row.id == longest][:FRAMES])
    frames = enumerate(jaxpedseg.open_video(clip / "video.mp4").frames(), 1)
    images = [frame.image for number, frame in frames if number in boxes]
    return np.stack(images), np.array(list(boxes.values()), np.float32)


@jax.jit
def follow(params: person.Params, frames: jax.Array, boxes: jax.Array) -> person.Output:
    """The person stage alone. It does the same work whatever the background model says."""
    config, key = person.Config(), jax.random.key(0)

    def view(frame: jax.Array, box: jax.Array) -> person.View:
        small = frame[::4, ::4] / 255
        scenery = background.Output(None, small[..., 0], small, box[:2] * 0, box[0] * 0 + 0.5)
        return person.observe(config.window, frame, box, scenery, 4)

    def step(state: person.State, row: tuple) -> tuple[person.State, person.Output]:
        return person.step(config, params, state, key, view(*row), 0.04)

    start = person.init(config, params, key, view(frames[0], boxes[0]))
    return jax.lax.scan(step, start, (frames, boxes))[1]


def measure(clip: Path, mediapipe: str | None, scratch: Path) -> None:
    video, boxes = clip / "video.mp4", clip / "boxes.txt"
    people = len(read_boxes(boxes))
    print(f"{clip.name}: {people} person-frames")

    def show(name: str, each: float, note: str = "") -> None:
        ratio = f"{peer / each:5.1f}x" if peer else ""
        print(f"  {name:34}{1e3 * each:7.1f} ms a person-frame {ratio} {note}", flush=True)

    frames, track = one_person(clip)
    peer = None
    if mediapipe:
        np.savez(scratch / "track.npz", frames=frames, boxes=track)
        command = [mediapipe, "-c", MEDIAPIPE, scratch / "track.npz"]
        peer = min(
            float(subprocess.check_output(command, stderr=subprocess.DEVNULL))
            for _ in range(REPEATS)
        )
        show("MediaPipe, inference alone", peer)

    arguments = jax.device_put((person.Params(), frames, track))
    times = [seconds(lambda: jax.block_until_ready(follow(*arguments))) for _ in range(1 + REPEATS)]
    show("person.step in a scan", min(times) / len(frames), f"first call {times[0]:.0f} s")

    first, again = (seconds(lambda: jaxpedseg.run(video, boxes=boxes)) for _ in range(2))
    show("jaxpedseg.run, second call", again / people, f"{again:.1f} s; first call {first:.0f} s")

    command = [
        Path(sys.executable).with_name("jaxpedseg"),
        "run",
        video,
        "--boxes",
        boxes,
        "--overwrite",
        "-o",
        scratch / "result",
    ]
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(scratch / "cache")}
    cold, warm = (
        seconds(lambda: subprocess.run(command, env=environment, check=True, capture_output=True))
        for _ in range(2)
    )
    show("the command, cached, all files", warm / people, f"{warm:.1f} s; first run {cold:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--mediapipe", metavar="PYTHON")
    arguments = parser.parse_args()
    for clip in arguments.clips:
        with tempfile.TemporaryDirectory() as scratch:
            measure(clip, arguments.mediapipe, Path(scratch))


if __name__ == "__main__":
    main()
