"""Text tables, however an editor or a spreadsheet saved them."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from jaxpedseg.io.errors import InputError

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    """One row's cells by column. Its errors name the file, the line and the value."""

    place: str
    cells: Mapping[str, str]
    decimal_comma: bool = False

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str, default: float | None = None) -> float:
        if default is not None and not self.text(column):
            return default
        value = float(self._digits(column))
        if not abs(value) < 3e38:  # In float32.
            raise self.error(column, "a finite number")
        return value

    def integer(self, column: str) -> int:
        value = Decimal(self._digits(column))  # A float would change a very long id.
        if value != value.to_integral_value():
            raise self.error(column, "a whole number")
        return int(value)

    def flag(self, column: str) -> bool:
        """True unless the cell says otherwise."""
        words = {"true": True, "yes": True, "false": False, "no": False}
        word = self.text(column).lower()
        return words[word] if word in words else self.number(column, 1) > 0

    def frame(self) -> int:
        if (number := self.integer("frame")) < 1:
            raise self.error("frame", "1 or more, since frames count from 1")
        return number

    def error(self, column: str, expected: str) -> InputError:
        found = repr(self.text(column)[:40]) if self.text(column) else "empty"
        return InputError(f"{self.place}: {column} must be {expected}, not {found}")

    def _digits(self, column: str) -> str:
        text = self.text(column).replace("−", "-")
        text = text.replace(",", ".") if self.decimal_comma else text
        if not _NUMBER.fullmatch(text):
            raise self.error(column, "a number")
        return text


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: int, *, needs_header: bool = False
) -> Iterator[Row]:
    """The rows of a file. `columns` maps each name to other names that a header may give it.

    Without a header the columns come in that order. The first `required` must be present.
    """
    lines = _lines(path)
    head = list(itertools.islice(lines, 100))
    separator = _separator([line for _, line in head])
    places, started = {name: place for place, name in enumerate(columns)}, False
    units_line = 0
    for number, line in itertools.chain(head, lines):
        place, cells = f"{path}, line {number}", _split(line, separator)
        if "frame" in (header := _header(cells, columns)):
            if missing := [name for name in list(columns)[:required] if name not in header]:
                raise InputError(f"{place}: the header lacks {', '.join(missing)}")
            places, started = header, True
            units_line = number + 1
        elif number == units_line and not re.search(r"\d", line):
            continue
        elif any(cells) and not cells[0].startswith("#"):
            if not started and not needs_header:  # Anything before the numbers is a title.
                started = sum(bool(_NUMBER.match(cell)) for cell in cells) > 2
            if started:
                named = {name: cells[at] for name, at in places.items() if at < len(cells)}
                yield Row(place, named, decimal_comma=separator != ",")
    if head and not started:
        expected = "header with" if needs_header else "rows of"
        raise InputError(f"{path} has no {expected} {','.join(list(columns)[:required])}")


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, 1):
                if "\0" in line:
                    raise InputError(f"{path} is not UTF-8 text; save it as CSV in UTF-8")
                if line.strip():
                    yield number, line.removesuffix("\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _separator(lines: list[str]) -> str:
    """The one that most lines have. A comma comes late, since it may be a decimal mark."""

    def of(line: str) -> str:
        spaced = len(line.split()) > 4 and not re.search(r",\s|\s,", line)
        return next((mark for mark in ";\t|" if line.count(mark) > 3), " " if spaced else ",")

    return max(votes := Counter(map(of, reversed(lines))), key=votes.__getitem__, default=",")


def _split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        cells = [line]
    return [cell.strip() for cell in cells]


def _header(cells: list[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Where the cells name each column."""
    if cells and _NUMBER.fullmatch(cells[0]):
        return {}
    titles = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells]
    places = {}
    for name, others in columns.items():
        if known := [title for title in (name.replace("_", ""), *others) if title in titles]:
            places[name] = titles.index(known[0])
    return places
