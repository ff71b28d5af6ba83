"""Arguments that several commands have."""

import argparse
import re
from pathlib import Path
from typing import Any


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
    add_no_overlay(command)
    for name, meaning in (("--start", "begin here"), ("--end", "stop before this")):
        command.add_argument(name, metavar="TIME", help=f"{meaning}: seconds, or MM:SS")
    command.add_argument(
        "--ignore", type=Path, metavar="MASK.png", help="report nothing where this image is white"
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
    command.add_argument(
        "--at-once",
        type=int,
        metavar="N",
        help="how many files to run at the same time (default: as many as keep the devices busy)",
    )
    add_cluster(command)


def add_cluster(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--cluster",
        type=_cluster,
        metavar="auto|HOST:PORT,COUNT,INDEX",
        help="share the work among COUNT hosts, of which this is INDEX and 0 listens at "
        "HOST:PORT; 'auto' asks Slurm, Open MPI, Kubernetes or the TPU pod",
    )


def _cluster(text: str) -> dict[str, Any]:
    """Arguments of `jax.distributed.initialize`."""
    if text == "auto":
        return {"cluster_detection_method": None}
    parts = re.fullmatch(r"(\S+:\d+),(\d+),(\d+)", text)
    if not parts or int(parts[3]) >= int(parts[2]):
        raise argparse.ArgumentTypeError("give auto, or HOST:PORT,COUNT,INDEX with INDEX from 0")
    return {
        "coordinator_address": parts[1],
        "num_processes": int(parts[2]),
        "process_id": int(parts[3]),
        "cluster_detection_method": "deactivate",
    }


def add_overwrite(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--overwrite", action="store_true", help="replace an earlier result; other files stay"
    )


def add_no_overlay(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--no-overlay", dest="overlay", action="store_false", help="do not write overlay.mp4"
    )


def add_moved_input(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--input", type=Path, metavar="INPUT", help="the run's video or images, if they have moved"
    )
