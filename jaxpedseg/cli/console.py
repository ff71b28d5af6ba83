"""What the commands show: progress, warnings and errors, all on the standard error."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from jaxpedseg.io.addresses import without_secrets
from jaxpedseg.io.errors import InputError, log

USER_ERRORS = (InputError, OSError)
"""Those that get one line. Any other is a fault of this package, and keeps its traceback."""


def say(message: str) -> None:
    sys.stderr.write(f"{without_secrets(message)}\n")  # In one piece, as threads share it.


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
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Image size .* exceeds limit")  # It is refused next.
            yield
    finally:
        log.removeHandler(handler)


def progress_bar() -> progress.Progress:
    """Shown on a terminal only, and gone when the work is done."""
    console = Console(stderr=True)
    console.quiet = not console.is_terminal  # Rich 13 ends even a hidden bar with a new line.
    return progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
        disable=not console.is_terminal,
    )


@contextmanager
def advancing[Item](
    bar: progress.Progress, name: str, total: int | None
) -> Iterator[Callable[[Iterable[Item]], Iterator[Item]]]:
    """A line of the bar, and a function that moves it on with each item that passes through."""

    def watch(items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            bar.update(task, advance=1, description=name)
            yield item

    task = bar.add_task("Starting (the first run compiles)", total=total)
    bar.console.show_cursor()  # A killed process could not bring it back.
    try:
        yield watch
    finally:
        bar.remove_task(task)


def under_way(bar: progress.Progress) -> bool:
    return any(task.completed for task in bar.tasks)
