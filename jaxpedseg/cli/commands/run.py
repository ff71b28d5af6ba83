"""`jaxpedseg run`."""

from argparse import Namespace

from jaxpedseg.cli.inputs import each_input
from jaxpedseg.io.errors import InputError
from jaxpedseg.pipelines.people import stream


def main(arguments: Namespace) -> int:
    if arguments.boxes and len(arguments.inputs) > 1:
        raise InputError("--boxes belongs to one video; run each input with its own boxes")
    names = ("boxes", "params", "fps", "live", "seed", "mattes", "max_people")
    return each_input(arguments, stream, names)
