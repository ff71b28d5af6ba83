"""The `jaxpedseg` command."""

import importlib
import signal
from collections.abc import Sequence

from jaxpedseg.cli.arguments import parser
from jaxpedseg.cli.console import USER_ERRORS, report_error, say, warnings_shown
from jaxpedseg.cli.launch import take_over_process
from jaxpedseg.cli.signals import handled

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    if argv is None:
        take_over_process()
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
