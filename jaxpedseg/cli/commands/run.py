"""`jaxpedseg run`."""

import os
from argparse import Namespace

from jaxpedseg.cli.inputs import each_input
from jaxpedseg.io.errors import InputError
from jaxpedseg.pipeline.people import stream
from jaxpedseg.pipeline.prompts.keyframes import leave_gpu_memory


def main(arguments: Namespace) -> int:
    for name in ("boxes", "labels"):
        if getattr(arguments, name) and len(arguments.inputs) > 1:
            raise InputError(f"--{name} belongs to one video; run each input with its own {name}")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if arguments.detector or arguments.segmenter:
        leave_gpu_memory()
    names: tuple[str, ...] = ("boxes", "labels", "detector", "segmenter", "every")
    names += (
        "params",
        "fps",
        "start",
        "end",
        "ignore",
        "photos",
        "live",
        "seed",
        "mattes",
        "max_people",
    )
    return each_input(arguments, stream, names)
