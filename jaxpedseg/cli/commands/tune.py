"""`jaxpedseg tune`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import jax

from jaxpedseg.cli.arguments.tune import SCHEDULE
from jaxpedseg.cli.cluster import join_cluster
from jaxpedseg.cli.console import progress_bar
from jaxpedseg.cli.process import set_up_process
from jaxpedseg.cli.signals import stopping_at_once
from jaxpedseg.io.errors import InputError
from jaxpedseg.tuning.fitting import tune
from jaxpedseg.tuning.fitting.outcome import plot_path

_OPTIONS = ("boxes", "params", "free", "fps", "live", "seed", "max_people", "overwrite")


def main(arguments: Namespace) -> int:
    inputs, output = arguments.inputs, arguments.output
    for name in ("labels", "boxes"):
        if (given := getattr(arguments, name)) and len(given) != len(inputs):
            raise InputError(f"give --{name} once for each input, in the inputs' order")
    names = {*_OPTIONS, *(name for name, _, _ in SCHEDULE)}
    options = {name: value for name, value in vars(arguments).items() if name in names}
    set_up_process()
    if arguments.cluster:
        join_cluster(arguments.cluster)
    # Files are written whole and at the end, so a kill loses nothing.
    with progress_bar() as bar, stopping_at_once():
        task = bar.add_task("Reading the labels", total=None)
        bar.console.show_cursor()

        def watch(items: Iterator[Any], name: str, count: int) -> Iterator[Any]:
            bar.reset(task, description=name, total=count)
            for item in items:
                bar.advance(task)
                yield item

        tuned = tune(inputs, arguments.labels, output, watch=watch, **options)
    if jax.process_index() == 0:
        print(f"{tuned}\nWrote {output} and {plot_path(output)}. Use it with: run --params")
    return 0
