"""The arguments of `run`."""

import argparse
from pathlib import Path

from jaxpedseg.cli.arguments.common import add_video_arguments


def add_run_arguments(run: argparse.ArgumentParser) -> None:
    add_video_arguments(run)
    run.add_argument(
        "--boxes",
        type=Path,
        metavar="FILE",
        help="report only these people: rows of frame,id,left,top,width,height; id -1 is linked",
    )
    run.add_argument(
        "--labels",
        type=Path,
        metavar="DIR|JSON",
        help="masks, boxes or joints on any frames, as a folder or COCO JSON; one mask is enough",
    )
    run.add_argument(
        "--detector",
        metavar="MODEL",
        help="a Hugging Face name or folder, such as facebook/detr-resnet-50, run on key frames",
    )
    run.add_argument(
        "--segmenter",
        metavar="MODEL",
        help="the same for masks, such as facebook/sam2.1-hiera-tiny",
    )
    run.add_argument(
        "--every", type=int, default=10, metavar="N", help="one key frame in N (default: 10)"
    )
    run.add_argument(
        "--photos", action="store_true", help="a folder's images are unrelated, however alike"
    )
    run.add_argument("--mattes", action="store_true", help="also write each person's alpha matte")
    run.add_argument(
        "--max-people",
        type=int,
        metavar="N",
        help="how many can be followed at once (default: 64, or as many as the boxes need)",
    )
    run.add_argument("--seed", type=int, default=0, metavar="N", help="random seed (default: 0)")
