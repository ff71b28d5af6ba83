"""The commands' arguments and their help."""

import argparse
from pathlib import Path
from typing import NoReturn

from jaxpedseg import __version__
from jaxpedseg.io.errors import without_secrets


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {without_secrets(message)} (see {self.prog} --help)\n")


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="jaxpedseg",
        description="Video in; an id, a mask and a skeleton for every pedestrian out.",
    )
    top.add_argument("--version", action="version", version=f"jaxpedseg {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")

    demo = command("demo", "render a street scene, run on it, and score the result")
    demo.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="default: a new folder, jaxpedseg-demo"
    )
    _add_overwrite(demo)

    run = command("run", "find people: ids, masks and skeletons")
    _add_video_arguments(run)
    run.add_argument(
        "--boxes",
        type=Path,
        metavar="FILE",
        help="report only these people: rows of frame,id,left,top,width,height; id -1 is linked",
    )
    run.add_argument("--mattes", action="store_true", help="also write each person's alpha matte")
    run.add_argument(
        "--max-people",
        type=int,
        metavar="N",
        help="how many can be followed at once (default: 16, or as many as the boxes need)",
    )
    run.add_argument("--seed", type=int, default=0, metavar="N", help="random seed (default: 0)")

    _add_video_arguments(command("foreground", "run the background model alone"))

    evaluate = command("evaluate", "score a result's masks, joints and ids against labels")
    evaluate.add_argument("result", type=Path, metavar="RESULT", help="a result folder")
    evaluate.add_argument(
        "--labels",
        type=Path,
        metavar="DIR",
        required=True,
        help="laid out as a result, with any frames or files left out",
    )
    evaluate.add_argument("--json", action="store_true", help="print the scores as JSON")
    return top


def _add_video_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a video, an image, a folder of images, a camera index or a stream URL",
    )
    command.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="DIR",
        required=True,
        help="the result folder; several inputs get a subfolder each",
    )
    _add_overwrite(command)
    command.add_argument(
        "--no-overlay", dest="overlay", action="store_false", help="do not write overlay.mp4"
    )
    command.add_argument(
        "--params",
        default="default",
        metavar="FILE|paper",
        help="a parameter file, or 'paper' for the method as published",
    )
    command.add_argument(
        "--live", action="store_true", help="use no later frame; implied for cameras and streams"
    )
    command.add_argument(
        "--fps", type=float, help="frames a second (default: the input's own timing, or 25)"
    )


def _add_overwrite(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--overwrite", action="store_true", help="replace an earlier result; other files stay"
    )
