"""Arguments that several commands have."""

import argparse
from pathlib import Path


def add_video_arguments(command: argparse.ArgumentParser) -> None:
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
    add_overwrite(command)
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


def add_overwrite(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--overwrite", action="store_true", help="replace an earlier result; other files stay"
    )
