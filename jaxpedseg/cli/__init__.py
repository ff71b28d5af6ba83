"""The `jaxpedseg` command."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
import time
from collections.abc import Sequence

from jaxpedseg.cli.arguments import parser
from jaxpedseg.cli.console import USER_ERRORS, report_error, say, warnings_shown
from jaxpedseg.cli.signals import handled

__all__ = ["main"]

launched: float | None = None
"""When this process began to run its own command line; None in a program that calls `main`."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    if argv is None:
        _take_over_process()
    arguments = parser().parse_args(argv)
    try:
        # Only now, and only this one, so that nothing waits for imports that it does not need.
        command = importlib.import_module(f"jaxpedseg.cli.commands.{arguments.command}")
        with warnings_shown(), handled(signal.SIGTERM, signal.default_int_handler):
            return command.main(arguments)
    except USER_ERRORS as error:
        report_error(error)
        return 1
    except KeyboardInterrupt:
        say("Stopped. What was written so far can be read.")
        return 130


def _take_over_process() -> None:
    """What must come before the imports, and would be rude in anyone else's process."""
    global launched
    launched = time.time()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # Each error gets one line of our own.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be text.
    # Importing and tracing make many objects and little garbage, and the exit frees them all.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
