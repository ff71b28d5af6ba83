"""The layout of a result folder, and making room for a result without losing anything."""

import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from jaxpedseg.io import pictures
from jaxpedseg.io.documents import read_document
from jaxpedseg.io.errors import InputError
from jaxpedseg.io.rows import HEADERS

MASKS, MATTES, IGNORE = "masks", "mattes", "ignore"
OVERLAY, RECORD = "overlay.mp4", "run.json"


def mask_path(folder: Path, frame: int) -> Path:
    return folder / MASKS / f"{frame:06d}.png"


def matte_path(folder: Path, frame: int, person: int) -> Path:
    return folder / MATTES / f"{frame:06d}_{person}.png"


def checksum(file: Path) -> str:
    crc = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return f"{crc:08x}"


def expect_room(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the output must be a folder")
    if not overwrite and folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; choose another folder, or use --overwrite")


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
    for partial in [*folder.glob(".*.partial"), *folder.glob("ma*s/.*.png.partial")]:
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
    try:
        record = read_document(folder / RECORD)
    except InputError:
        return files[-1]
    written = record.get("files")
    if not isinstance(written, dict):
        return folder / RECORD

    def is_own(file: Path) -> bool:
        if file.suffix == ".png":
            return pictures.is_as_written(file)
        if file.name not in written:
            return file.name == RECORD
        # A run that was killed had no chance to store checksums.
        return written[file.name] is None or written[file.name] == checksum(file)

    return next((file for file in files if not is_own(file)), None)
