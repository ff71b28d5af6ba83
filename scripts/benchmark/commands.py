"""Whole commands, each in a process of its own."""

import functools
import sys
from argparse import Namespace
from pathlib import Path

from clips import Clip, repeated
from kernels import guided, one_person
from measuring import Run, answer, jaxpedseg, ratio, row, table, watch

PEERS = Path(__file__).with_name("peers.py")
SIZED_FRAMES = 160


def figures(clip: Clip, arguments: Namespace) -> None:
    """The headline figures: against MediaPipe and OpenCV, the start, and memory."""
    output, mediapipe = arguments.scratch / "result", arguments.mediapipe
    command = functools.partial(jaxpedseg, output=output)
    long, tenth = (repeated(clip.video, arguments.long // n, arguments.scratch) for n in (1, 10))

    def twice(name: str, *line: object) -> tuple[Run, Run]:
        first, later = command(*line), command(*line)
        row(name, *first, *later)
        return first, later

    def once(name: str, run: Run) -> Run:
        row(name, None, None, None, *run)
        return run

    columns = "s in all", "s to a frame", "GB"
    table("command", *(f"{when}: {name}" for when in ("first", "later") for name in columns))
    _, free = twice(f"`run`, `{clip.name}`", "run", clip.video)
    _, boxed = twice(f"`run --boxes`, `{clip.name}`", "run", clip.video, "--boxes", clip.boxes)
    if short := arguments.short:
        twice(f"`run`, `{short.resolve().name}`", "run", short / "video.mp4")
    once(f"`run`, {arguments.long // 10:,} frames", command("run", tenth))
    once(f"`run`, {arguments.long:,} frames", command("run", long))
    twice(f"`foreground`, {arguments.long // 10:,} frames", "foreground", tenth)
    name = f"{arguments.long:,} frames"
    bare = once(f"`foreground --no-overlay`, {name}", command("foreground", long, "--no-overlay"))
    drawn = once(f"`foreground`, {name}", command("foreground", long))
    mog2 = watch([sys.executable, PEERS, "foreground", long], output).seconds
    inference, blobs = {}, None
    if mediapipe:
        inference = answer([mediapipe, PEERS, "boxes", clip.video, clip.boxes])
        blobs = watch([mediapipe, PEERS, "blobs", clip.video], output).seconds

    def compare(name: str, own: float, peer: float | None, scale: int = 1) -> None:
        row(name, scale * own, peer and scale * peer, ratio(peer, own))

    table("figure", "jaxpedseg", "peer", "speed")
    each, (ours, theirs, _) = one_person(clip)[0], guided(clip, colour=False)
    compare("a person in a frame, ms; MediaPipe", each, inference.get("median"), scale=1000)
    compare("`run --boxes`, s; MediaPipe's inference", boxed.seconds, inference.get("total"))
    compare("`run`, s; MOG2 and MediaPipe", free.seconds, blobs)
    compare("`foreground --no-overlay`, s; MOG2 to PNGs", bare.seconds, mog2)
    compare("`foreground` with its overlay, s; the same", drawn.seconds, mog2)
    compare("guided filter, ms a window; OpenCV's", ours, theirs, scale=1000)


def nano(clip: Clip, arguments: Namespace) -> None:
    """The whole `run`, beside the inference of Ultralytics' nano -seg and -pose networks."""
    if not arguments.ultralytics:
        return
    first, later = (jaxpedseg("run", clip.video, output=arguments.scratch / "result") for _ in "12")
    each = answer([arguments.ultralytics, PEERS, "nano", clip.video, arguments.scratch])
    table("", "s", "speed of `run`")
    row("`run`, first", first.seconds, None)
    row("`run`, later", later.seconds, None)
    for name, seconds in (each | {"both": sum(each.values())}).items():
        row(name, seconds * clip.length, ratio(seconds * clip.length, later.seconds))


def sizes(clip: Clip, arguments: Namespace) -> None:
    """`run` on the clip at each frame size: compiling, the first frame, the rate and memory."""
    frames, output = min(SIZED_FRAMES, clip.length), arguments.scratch / "result"
    table("size", "s to compile", "s to a frame", "frames a second", "GB", "GB when compiling")
    for size in arguments.sizes:
        video = clip.resized(size, frames, arguments.scratch)
        first = jaxpedseg("run", video, output=output)
        later = jaxpedseg("run", video, output=output)
        # Both runs have the same start and end, so their difference is the steady rate.
        longer = jaxpedseg("run", repeated(video, 3 * frames, arguments.scratch), output=output)
        rate = 2 * frames / (longer.seconds - later.seconds)
        compiling = first.first_frame - later.first_frame
        row(size, compiling, later.first_frame, rate, later.gigabytes, first.gigabytes)
