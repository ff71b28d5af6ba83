"""Stopping a command. Each of these works in the main thread only."""

import signal
from collections.abc import Callable, Iterator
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
    with _in_place_of_ctrl_c(signal.SIG_DFL):
        yield


@contextmanager
def stopping_at_once_unless(writing: Callable[[], bool]) -> Iterator[None]:
    """The same where XLA compiles in a thread, which an orderly exit would wait for."""

    def stop(number: int, _: object) -> None:
        if writing():
            raise KeyboardInterrupt
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with _in_place_of_ctrl_c(stop):
        yield


@contextmanager
def _in_place_of_ctrl_c(handler: Any) -> Iterator[None]:
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) is signal.default_int_handler:
                stack.enter_context(handled(number, handler))
        yield
