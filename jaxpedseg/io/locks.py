"""One writer at a time for each output."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from jaxpedseg.io.errors import InputError

LOCK = ".jaxpedseg-lock"


@contextmanager
def locked(output: Path, *, single: bool = False) -> Iterator[None]:
    """Hold a folder, or a `single` file. The system lets go when the process dies."""
    path = output.with_name(f".{output.name}{LOCK}") if single else output / LOCK
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{output} is being written by another run or export") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes no open file; there, releasing removes it.
            path.unlink()
        lock.release()
