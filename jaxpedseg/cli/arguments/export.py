"""The arguments of `export`."""

import argparse
from pathlib import Path

from jaxpedseg.cli.arguments.common import add_moved_input
from jaxpedseg.exports import FORMATS


def add_export_arguments(export: argparse.ArgumentParser) -> None:
    export.add_argument("result", type=Path, metavar="RESULT", help="a result folder")
    export.add_argument(
        "--format",
        required=True,
        choices=FORMATS,
        metavar="F",
        help="; ".join(f"{name}: {purpose}" for name, purpose in FORMATS.items()),
    )
    export.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        required=True,
        help="a file for mot, mots and coco, and a folder for the rest",
    )
    add_moved_input(export)
    export.add_argument(
        "--images",
        action="store_true",
        help="for coco: the whole folder that CVAT imports, with pictures",
    )
    export.add_argument(
        "--height",
        type=_heights,
        metavar="METRES",
        help="for angles and opensim: everyone's height, as 1.75, or by id, as 1=1.75,4=1.62",
    )
    export.add_argument(
        "--fps",
        type=float,
        help="for angles and opensim: the true rate, of slow motion or of images without one",
    )
    export.add_argument(
        "--overwrite", action="store_true", help="replace an earlier export; other files stay"
    )


def _heights(text: str) -> float | dict[int, float]:
    try:
        if "=" not in text:
            return float(text)
        pairs = (item.split("=") for item in text.split(","))
        return {int(person): float(metres) for person, metres in pairs}
    except ValueError:
        raise argparse.ArgumentTypeError(
            "give metres, as 1.75, or by id, as 1=1.75,4=1.62"
        ) from None
