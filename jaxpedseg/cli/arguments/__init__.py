"""The commands' arguments and their help."""

import argparse
from pathlib import Path
from typing import NoReturn

from jaxpedseg import __version__
from jaxpedseg.cli.arguments.common import add_overwrite, add_video_arguments
from jaxpedseg.cli.arguments.edit import add_edit_arguments
from jaxpedseg.cli.arguments.export import add_export_arguments
from jaxpedseg.cli.arguments.run import add_run_arguments
from jaxpedseg.cli.arguments.tune import add_tune_arguments
from jaxpedseg.io.addresses import without_secrets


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
    add_overwrite(demo)

    add_run_arguments(command("run", "find people: ids, masks and skeletons"))
    add_video_arguments(command("foreground", "run the background model alone"))
    add_tune_arguments(command("tune", "fit the weights to labelled frames, for --params"))
    add_edit_arguments(command("edit", "drop or merge ids, or exchange sides, into a new result"))
    add_export_arguments(command("export", "write a result in another tool's format"))

    evaluate = command("evaluate", "score a result's masks, joints and ids against labels")
    evaluate.add_argument("result", type=Path, metavar="RESULT", help="a result folder")
    evaluate.add_argument(
        "--labels",
        type=Path,
        metavar="DIR|JSON",
        required=True,
        help="laid out as a result, with any frames or files left out; or COCO JSON",
    )
    evaluate.add_argument("--json", action="store_true", help="print the scores as JSON")
    return top
