"""Named columns of numbers, under a header that titles and comments may surround."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..config.text import text_lines
from ..errors import InputError
from .cells import (
    COMMENT,
    LINES_BEFORE_ROWS,
    Line,
    at_most_lines,
    check_size,
    column_name,
    is_number,
    read_number,
    refuse_two_decimal_marks,
    separator_of,
    split_cells,
)

LARGEST_FILE_MB = 200
# Words that mark a line as a sentence, even if it mentions every required column.
PROSE = {"and", "are", "at", "for", "in", "is", "of", "the", "versus", "vs", "with"}

Known = Callable[[str], bool]  # whether a column's name means something


class UnknownColumnError(InputError):
    """A column of numbers that nothing would read."""


@dataclass(frozen=True)
class _Header:
    """A line that names every required column."""

    line: int
    names: list[str]
    commented: bool
    unknown_names: int  # a title that mentions the columns has many

    def numbers_in(self, cells: Sequence[str], columns: Collection[str]) -> int:
        """How many of these columns hold a number, if the cells are a row under this header."""
        if not 0 < len(cells) <= len(self.names) or COMMENT.match(cells[0]):
            return 0
        pairs = zip(self.names, cells, strict=False)
        return sum(is_number(cell) for name, cell in pairs if name in columns)


def _likeliest(path: Path, headers: Sequence[_Header]) -> _Header:
    """A line behind `#`, as numpy.savetxt writes its header, counts only if there is no other."""
    if plain := [header for header in headers if not header.commented]:
        return plain[-1]
    best = min(headers, key=lambda header: header.unknown_names)
    for other in headers:
        if other.names != best.names and other.unknown_names == best.unknown_names:
            raise InputError(
                f"{path}: the header is commented out, and could be line {best.line} or line"
                f" {other.line}. Remove the # from the right one"
            )
    return best


def _find_header(
    path: Path, lines: Sequence[Line], separator: str, required: Collection[str], known: Known
) -> _Header:
    """The one that the first row of numbers fits. One bad cell does not hide a row."""
    headers: list[_Header] = []
    nearest: set[str] = set()  # the most required names that any line has, for the message
    for number, text in lines:
        cells = split_cells(path, (number, text), separator)
        enough = max(len(required) - 1, 1)
        if fitted := [h for h in headers if h.numbers_in(cells, required) >= enough]:
            return _likeliest(path, fitted)
        between = " " if separator == "\t" and "\t" not in text else separator
        cells = split_cells(path, (number, text.lstrip("# ")), between)
        check_size(path, 0, len(cells))
        names = [cell if is_number(cell) else column_name(cell) for cell in cells]
        if between == " " and PROSE & set(names):
            continue
        if set(required) <= set(names):
            unknown_names = sum(not known(name) for name in names)
            headers.append(_Header(number, names, text.lstrip().startswith("#"), unknown_names))
        nearest = max(nearest, set(required) & set(names), key=len)
    if headers:  # reading the rows will say what is wrong with them
        return _likeliest(path, headers)
    missing = ", ".join(name for name in required if name not in nearest)
    raise InputError(
        f"{path}: no header row has the column(s) {missing}. Expected the columns"
        f" {', '.join(required)}, parted by {separator!r} as the numbers are"
    )


def _read_rows(
    path: Path, required: Collection[str], known: Known
) -> tuple[list[str], dict[int, list[str]]]:
    """The columns' names, and each row's cells by its line number."""
    texts = at_most_lines(path, text_lines(path, LARGEST_FILE_MB))
    lines = list(enumerate(texts, 1))
    separator = separator_of(texts[:LINES_BEFORE_ROWS])
    header = _find_header(path, lines[:LINES_BEFORE_ROWS], separator, required, known)
    width = len(header.names)
    measured = set(filter(known, header.names))
    for line in lines[: header.line - 1]:
        if header.numbers_in(split_cells(path, line, separator), measured) >= len(measured):
            raise InputError(
                f"{path}, line {line[0]}: a row of numbers lies above the header, which is line"
                f" {header.line}"
            )
    rows: dict[int, list[str]] = {}
    for line in lines[header.line :]:
        cells = split_cells(path, line, separator)
        if not cells or COMMENT.match(cells[0]):
            continue
        # Between spaces an empty cell cannot be seen, so a short row is ambiguous.
        if len(cells) > width or (separator == " " and len(cells) < width):
            raise InputError(
                f"{path}, line {line[0]}: {len(cells)} entries, but {width} columns in the header,"
                f" which is line {header.line}"
            )
        rows[line[0]] = cells + [""] * (width - len(cells))
        check_size(path, len(rows), width)
    if not rows:
        raise InputError(f"{path} has a header but no rows")
    return header.names, rows


def _refuse_numbers(path: Path, name: str, position: int, cells: Sequence[str]) -> None:
    """Refuse a column that would be skipped, if it holds numbers."""
    if not any(re.search(r"\d", cell) for cell in cells):
        return
    if name:
        raise UnknownColumnError(f"{path}: the column {name} has no meaning")
    # pandas and R write their row labels first, under an empty header.
    distinct = len(set(cells)) == len(cells)
    if not (position == 0 and distinct and all(cell.isdigit() for cell in cells)):
        raise UnknownColumnError(f"{path}: column {position + 1} has numbers but an empty header")


def read_columns(
    path: Path,
    required: Collection[str],
    known: Known,
    ignored: Collection[str],
    may_be_per_cent: Known,
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The known columns by their lower-case names, and each row's line number.

    Any other column must be words, or be ignored: its numbers might be an uncertainty.
    A column whose cells end in % gets `_%` added to its name.
    """
    names, rows = _read_rows(path, required, known)
    wanted: dict[str, Sequence[str]] = {}
    for position, cells in enumerate(zip(*rows.values(), strict=True)):
        name = names[position]
        if name in wanted:
            raise InputError(f"{path}: the column {name} appears twice")
        if name in ignored:
            continue
        if known(name):
            wanted[name] = cells
        else:
            _refuse_numbers(path, name, position, cells)
    by_row = dict(zip(rows, zip(*wanted.values(), strict=True), strict=True))
    refuse_two_decimal_marks(path, ((line, "".join(cells)) for line, cells in by_row.items()))
    per_cent = {
        name: may_be_per_cent(name) and any(cell.endswith("%") for cell in cells)
        for name, cells in wanted.items()
    }
    numbers = np.empty((len(rows), len(wanted)))
    for row, (line, cells) in enumerate(by_row.items()):  # so that the first fault is reported
        where = f"{path}, line {line}"
        named = zip(wanted, cells, strict=True)
        numbers[row] = [read_number(cell, name, where, per_cent[name]) for name, cell in named]
    names = [f"{name}_%" if per_cent[name] else name for name in wanted]
    return dict(zip(names, numbers.T, strict=True)), np.array(list(rows))
