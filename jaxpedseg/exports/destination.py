"""Where an export goes: whole or not at all, and over nothing but its own earlier files."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jaxpedseg.io.checksums import checksum
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.locks import locked
from jaxpedseg.results.folder import expect_room

_TITLE = "Checksums of the files that jaxpedseg exported. Version 1\n"


@contextmanager
def staged(output: Path, format: str, single: bool, overwrite: bool) -> Iterator[Path]:
    """A stand-in for `output`, a `single` file or a folder, which takes its place on success.

    A hidden ledger lists what was written, for the next export to tell its own from the user's.
    """
    root = output.parent if single else output
    ledger = root / f".{output.name if single else format}.exported"
    stage = ledger.with_suffix(".staged")
    if single and output.is_dir():
        raise InputError(f"{output} is a folder, and {format} is one file")
    if not single:
        expect_room(output, overwrite=True)
    is_new = not root.exists()
    try:
        with locked(output, single=single):
            shutil.rmtree(stage, ignore_errors=True)  # Left by a kill.
            if not single:
                expect_room(output, overwrite)
            elif output.exists() and not overwrite:
                raise InputError(f"{output} exists; choose another name, or use --overwrite")
            _expect_own(ledger, [output] if single else [])
            stage.mkdir()
            try:
                yield stage / output.name if single else stage
                _replace(ledger, stage)
            finally:
                shutil.rmtree(stage)
    finally:
        if is_new:
            _remove_if_empty(root)


def _replace(ledger: Path, stage: Path) -> None:
    root = ledger.parent
    names = sorted(file.relative_to(stage) for file in stage.rglob("*") if file.is_file())
    entries = [f"{checksum(stage / name)} {name.as_posix()}\n" for name in names]
    (stage / ledger.name).write_bytes(os.fsencode(_TITLE + "".join(entries)))
    for file in _expect_own(ledger, [root / name for name in names]):
        file.unlink()
        if file.parent != root:
            _remove_if_empty(file.parent)
    for name in (Path(ledger.name), *names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).replace(root / name)


def _expect_own(ledger: Path, needed: list[Path]) -> set[Path]:
    """The files of the last export, if none has been edited and no other is in a `needed` place."""
    lines = (ledger.read_bytes() if ledger.exists() else _TITLE.encode()).splitlines()
    if lines[:1] != _TITLE.encode().splitlines():
        raise InputError(f"{ledger} is not of this release; remove the earlier export by hand")
    root, own = ledger.parent, set()
    for crc, _, name in (os.fsdecode(line).partition(" ") for line in lines[1:]):
        if (file := root / name).is_file() and file.resolve().is_relative_to(root.resolve()):
            if checksum(file) != crc:
                raise InputError(f"{file} was edited and would be lost; move it first")
            own.add(file)
    if foreign := next((file for file in needed if file.exists() and file not in own), None):
        raise InputError(f"{foreign} was not written by this export and would be lost; move it")
    return own


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
