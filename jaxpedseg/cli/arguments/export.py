"""The arguments of `export`."""

import argparse
from pathlib import Path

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
    export.add_argument(
        "--input", type=Path, metavar="INPUT", help="the run's video or images, if they have moved"
    )
    export.add_argument(
        "--overwrite", action="store_true", help="replace an earlier export; other files stay"
    )
