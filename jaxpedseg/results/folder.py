"""The layout of a result folder, and making room for a result without losing anything."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jaxpedseg.io import documents
from jaxpedseg.io.checksums import checksum, journal_path, noted_states, read_prefix
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.locks import LOCK, locked
from jaxpedseg.io.video import movie
from jaxpedseg.results import pictures
from jaxpedseg.results.rows import HEADERS

MASKS, MATTES, IGNORE = "masks", "mattes", "ignore"
OVERLAY, RECORD = "overlay.mp4", "run.json"


def mask_path(folder: Path, frame: int) -> Path:
    return folder / MASKS / f"{frame:06d}.png"


def matte_path(folder: Path, frame: int, person: int) -> Path:
    return folder / MATTES / f"{frame:06d}_{person}.png"


def expect_room(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the output must be a folder")
    if not overwrite and folder.exists() and any(f.name != LOCK for f in folder.iterdir()):
        raise InputError(f"{folder} is not empty; choose another folder, or use --overwrite")


@contextmanager
def claimed(folder: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> Iterator[None]:
    """`make_room`, and keep every other run and export out meanwhile."""
    expect_room(folder, overwrite)
    with locked(folder):
        make_room(folder, overwrite, inputs)
        yield


def make_room(folder: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Create the folder, or remove an earlier result from it; other files stay.

    Nothing is removed if a file in the way is one of `inputs`, or not as a run left it.
    """
    expect_room(folder, overwrite)
    files = _result_files(folder)
    kept = {path.resolve() for path in inputs}
    for file in files:
        if kept & {file.resolve(), file.parent.resolve()} - {folder.resolve()}:
            raise InputError(f"{file} is an input and would be replaced; choose another folder")
    if foreign := _first_foreign(folder, files):
        raise InputError(
            f"{foreign} was edited or not written by a run, and would be lost; "
            "move it, or choose another folder"
        )
    for file in files:
        file.unlink()
    for name in (*HEADERS, OVERLAY):
        journal_path(folder / name).unlink(missing_ok=True)
    for pattern in (f".{RECORD}*", f"{MASKS}/.[0-9]*.png*", f"{MATTES}/.[0-9]*.png*"):
        for partial in folder.glob(f"{pattern}.partial"):
            partial.unlink()
    for name in (MASKS, MATTES):
        with suppress(OSError):
            (folder / name).rmdir()
    folder.mkdir(parents=True, exist_ok=True)


def _result_files(folder: Path) -> list[Path]:
    """Those with the names that a run writes. The record is last, as it vouches for the rest."""
    images = [file for name in (MASKS, MATTES) for file in sorted((folder / name).glob("*.png"))]
    numbered = [file for file in images if re.fullmatch(r"\d{6,}(_-?\d+)?", file.stem)]
    named = [folder / name for name in (*HEADERS, OVERLAY, RECORD)]
    return numbered + [file for file in named if file.exists()]


def _first_foreign(folder: Path, files: list[Path]) -> Path | None:
    if not files:
        return None
    if not documents.is_as_written(folder / RECORD):
        return files[-1]
    written = documents.read_document(folder / RECORD).get("files")
    if not isinstance(written, dict):
        return folder / RECORD

    def is_own(file: Path) -> bool:
        if file.suffix == ".png":
            return pictures.is_as_written(file)
        if file.name not in written:
            return file.name == RECORD
        if written[file.name] is None:
            return _is_as_left(file)
        return written[file.name] == checksum(file)

    return next((file for file in files if not is_own(file)), None)


def _is_as_left(file: Path) -> bool:
    """For a file with no checksum in the record: a killed run's, or an overlay of 0.1.0."""
    states = noted_states(file)
    if file.name != OVERLAY:
        return read_prefix(file) in states
    if not states or not states[-1].size:
        return movie.may_be_own(file)
    # FFmpeg writes it, so its journal comes after it and may lack the last fragment.
    return read_prefix(file, most=states[-1].size) == states[-1]
