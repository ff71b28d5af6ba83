"""Checksums, which tell the files that this package wrote from those that someone has edited."""

import struct
import zlib
from io import FileIO
from pathlib import Path
from typing import NamedTuple

_ENTRY = struct.Struct("<QIQI")


class Prefix(NamedTuple):
    """The first bytes of a file."""

    size: int = 0
    crc: int = 0

    def extended(self, content: bytes) -> "Prefix":
        return Prefix(self.size + len(content), zlib.crc32(content, self.crc))


def checksum(file: Path) -> str:
    return f"{read_prefix(file).crc:08x}"


def read_prefix(file: Path, known: Prefix | None = None, most: int = 1 << 62) -> Prefix:
    """Up to `most` bytes, of which the `known` ones are not read again."""
    prefix = known or Prefix()
    with file.open("rb") as stream:
        stream.seek(prefix.size)
        while block := stream.read(min(1 << 20, most - prefix.size)):
            prefix = prefix.extended(block)
    return prefix


def journal_path(file: Path) -> Path:
    return file.with_name(f".{file.name}.journal")


class Journal:
    """A hidden note of what a growing file holds, which vouches for it after a kill.

    It has the last two states, so that it can be written ahead of the file. It is rewritten in
    place, which also works on a full disk.
    """

    def __init__(self, file: Path) -> None:
        self._note, self.latest = FileIO(journal_path(file), "w"), Prefix()
        self.note(self.latest)

    def note(self, state: Prefix) -> None:
        self._note.seek(0)
        self._note.write(_ENTRY.pack(*self.latest, *state))
        self.latest = state

    def close(self) -> None:
        self._note.close()


def noted_states(file: Path) -> list[Prefix]:
    """Those in the file's journal; none if it has no journal."""
    try:
        numbers = _ENTRY.unpack(journal_path(file).read_bytes())
    except FileNotFoundError, struct.error:
        return []
    return [Prefix(*numbers[:2]), Prefix(*numbers[2:])]
