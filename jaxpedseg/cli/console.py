"""What the commands show: progress, warnings and errors, all on the standard error."""

import itertools
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich import progress
from rich.console import Console

from jaxpedseg.cli.signals import stopping_at_once
from jaxpedseg.io.errors import InputError, log, without_secrets

Item = TypeVar("Item")

USER_ERRORS = (InputError, OSError)
"""Those that get one line. Any other is a fault of this package, and keeps its traceback."""


def say(message: str) -> None:
    print(without_secrets(message), file=sys.stderr)


def report_error(error: Exception) -> None:
    if isinstance(error, OSError) and error.strerror:
        say(f"error: {error.filename or 'cannot write the result'}: {error.strerror}")
    else:
        say(f"error: {error}")


@contextmanager
def warnings_shown() -> Iterator[None]:
    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(f"warning: {record.getMessage()}")

    log.addHandler(handler := Handler())
    try:
        yield
    finally:
        log.removeHandler(handler)


def progress_bar() -> progress.Progress:
    """Shown on a terminal only, and gone when the work is done."""
    console = Console(stderr=True)
    return progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    )


def advancing(
    bar: progress.Progress, items: Iterator[Item], name: str, total: int | None
) -> Iterator[Item]:
    task = bar.add_task("Starting (a new frame size compiles first)", total=total)
    bar.console.show_cursor()  # A killed process could not bring it back.
    with stopping_at_once():  # No frame has been written yet, so none can be lost.
        first = list(itertools.islice(items, 1))
    for item in itertools.chain(first, items):
        bar.update(task, advance=1, description=name)
        yield item
