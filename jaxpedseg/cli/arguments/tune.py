"""The arguments of `tune`."""

import argparse
from pathlib import Path

from jaxpedseg.cli.arguments.common import add_cluster


def add_tune_arguments(tune: argparse.ArgumentParser) -> None:
    tune.add_argument("inputs", nargs="+", metavar="INPUT", help="a video or a folder of images")
    tune.add_argument(
        "--labels",
        type=Path,
        action="append",
        metavar="DIR|JSON",
        required=True,
        help="masks or joints on some frames, as a folder or COCO JSON; one for each input",
    )
    tune.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        required=True,
        help="the parameter file; a loss plot goes beside it",
    )
    tune.add_argument("--overwrite", action="store_true", help="replace those two files")
    tune.add_argument(
        "--free",
        type=lambda text: text.replace(",", " ").split(),
        action="extend",
        metavar="NAMES",
        help="masks, cues, retouch, pose, background, published, all, or names such as "
        "person.fixed.epsilon (default: retouch if masks are labelled, and pose if joints are)",
    )
    add_cluster(tune)

    run = tune.add_argument_group("as you will give them to run")
    run.add_argument("--boxes", type=Path, action="append", metavar="FILE", help="one an input")
    run.add_argument("--params", default="default", metavar="FILE|paper", help="where to start")
    run.add_argument("--live", action="store_true")
    run.add_argument("--fps", type=float)
    run.add_argument("--max-people", type=int, metavar="N")
    run.add_argument("--seed", type=int, default=0, metavar="N")

    descent = tune.add_argument_group("the descent", argument_default=argparse.SUPPRESS)
    for name, kind, meaning in SCHEDULE:
        descent.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=meaning)


SCHEDULE = (
    ("rounds", int, "how often to descend, run the inputs again and score (default: 2)"),
    ("steps", int, "gradient steps in a round (default: 30)"),
    ("batch", int, "replays in a step, shared out over the devices (default: 4)"),
    ("span", int, "frames in a replay (default: 3)"),
    ("rate", float, "the size of the first steps (default: 0.15)"),
    ("pull", float, "how strongly values are drawn back to the start (default: 0.002)"),
    ("hold_back", float, "the last share of the labelled frames, which only scores (default: 0.2)"),
)
