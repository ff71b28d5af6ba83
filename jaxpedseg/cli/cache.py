"""The upkeep of the folder of traced and compiled programs."""

import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

MOST_BYTES = 1 << 30
_FAILED = re.compile(r"Error (?:reading|writing) persistent compilation cache entry for '(\w+)'")


def trim(folder: Path) -> None:
    """Remove the files that have lain unused for longest, until the rest fit into `MOST_BYTES`."""
    with suppress(OSError):  # Another process is at it, or the disk is read-only.
        files = {path: path.stat() for path in folder.rglob("*") if path.is_file()}
        excess = sum(status.st_size for status in files.values()) - MOST_BYTES
        for path in sorted(files, key=lambda path: max(files[path].st_atime, files[path].st_mtime)):
            if excess <= 0:
                break
            path.unlink()
            excess -= files[path].st_size


def drop_damaged_entries(folder: Path) -> None:
    """From now on. JAX warns of an entry that was cut short, but never writes it again.

    Its warning names only the function, so all of that function's entries go.
    """
    show = warnings.showwarning

    def drop_or_show(message: Warning | str, *rest: Any, **options: Any) -> None:
        if not (failed := _FAILED.match(str(message))):
            return show(message, *rest, **options)
        with suppress(OSError):
            for entry in folder.glob(f"{failed[1]}-*-cache"):
                entry.unlink()

    warnings.showwarning = drop_or_show
    warnings.filterwarnings("always", _FAILED.pattern)
