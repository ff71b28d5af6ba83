"""`jaxpedseg foreground`."""

from argparse import Namespace

from jaxpedseg.cli.inputs import each_input
from jaxpedseg.pipeline.foreground import stream_foreground


def main(arguments: Namespace) -> int:
    return each_input(
        arguments, stream_foreground, ("params", "fps", "start", "end", "ignore", "live")
    )
