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
    cold, free = twice(f"`run`, `{clip.name}`", "run", clip.video)
    _, boxed = twice(f"`run --boxes`, `{clip.name}`", "run", clip.video, "--boxes", clip.boxes)
    if short := arguments.short:
        twice(f"`run`, `{short.resolve().name}`", "run", short / "video.mp4")
    brief = once(f"`run`, {arguments.long // 10:,} frames", command("run", tenth))
    lengthy = once(f"`run`, {arguments.long:,} frames", command("run", long))
    twice(f"`foreground`, {arguments.long // 10:,} frames", "foreground", tenth)
    name = f"{arguments.long:,} frames"
    bare = once(f"`foreground --no-overlay`, {name}", command("foreground", long, "--no-overlay"))
    drawn = once(f"`foreground`, {name}", command("foreground", long))
    mog2 = watch([sys.executable, PEERS, "foreground", long], output).seconds
    inference, blobs = {}, None
    if mediapipe:
        inference = answer([mediapipe, PEERS, "boxes", clip.video, clip.boxes])
        blobs = watch([mediapipe, PEERS, "blobs", clip.video], output).seconds

    def compare(name: str, own: float, peer: float | None, *aims: str, scale: int = 1) -> None:
        row(name, scale * own, peer and scale * peer, ratio(peer, own), *aims)

    table("figure", "jaxpedseg", "peer", "speed", "floor", "goal")
    each, (ours, theirs, _) = one_person(clip)[0], guided(clip, colour=False)
    compare(
        "a person in a frame, ms; MediaPipe", each, inference.get("median"), "5x", "10x", scale=1000
    )
    compare(
        "`run --boxes`, s; MediaPipe's inference", boxed.seconds, inference.get("total"), "3x", "6x"
    )
    compare("`run`, s; MOG2 and MediaPipe", free.seconds, blobs, "3x", "6x")
    compare("`foreground --no-overlay`, s; MOG2 to PNGs", bare.seconds, mog2, "1x", "2x")
    compare("`foreground` with its overlay, s; the same", drawn.seconds, mog2, "", "")
    compare("guided filter, ms a window; OpenCV's", ours, theirs, "1x", "2x", scale=1000)
    compare("start to first frame, first ever run, s", cold.first_frame, None, "30", "10")
    compare("start to first frame, later runs, s", free.first_frame, None, "5", "2")
    compare("peak memory, GB", brief.gigabytes, None, "1.5", "0.7")
    compare("the same for ten times the length", lengthy.gigabytes, None, "1.5", "0.7")
    compare("the same in a first run, which compiles", cold.gigabytes, None, "1.5", "0.7")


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
