"""Stopping a command. Each of these works in the main thread only."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


@contextmanager
def handled(number: signal.Signals, handler: Any) -> Iterator[None]:
    usual = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, usual)


@contextmanager
def stopping_at_once() -> Iterator[None]:
    """Lets Ctrl-C kill the process, since Python would notice it only when XLA has compiled."""
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) is signal.default_int_handler:
                stack.enter_context(handled(number, signal.SIG_DFL))
        yield
