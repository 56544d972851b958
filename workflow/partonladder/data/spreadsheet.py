"""Named columns of numbers, from a text file as people really save it."""

import csv
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import numpy as np

from ..errors import InputError

LARGEST_FILE_MB = 200
LINES_BEFORE_HEADER = 500
SEPARATORS = ("\t", ";", ",", "|", " ")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
UNIT = re.compile(r"\s*[(\[]\s*gev\s*(\^?2|²|\*\*2)\s*[)\]]$")
SPELLINGS = {"q^2": "q2", "q²": "q2", "q**2": "q2"}
# A row that starts with a spreadsheet's error value is not a comment.
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")


class UnknownColumnError(InputError):
    """A column of numbers that nothing would read."""


def column_name(text: str) -> str:
    """The name that a header cell stands for."""
    name = UNIT.sub("", text.strip().lower())
    name = re.sub(r"[\s-]+", "_", name)
    return SPELLINGS.get(name, name)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in next(reader, [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header(
    path: Path, lines: Iterator[tuple[int, str]], required: Collection[str]
) -> tuple[list[str], str]:
    nearest: set[str] = set()
    for number, line in lines:
        for separator in SEPARATORS:
            names = [column_name(cell) for cell in _cells(line.lstrip("# ")[:100_000], separator)]
            if set(required) <= set(names):
                return names, separator
            nearest = max(nearest, set(required) & set(names), key=len)
        if number > LINES_BEFORE_HEADER:
            break
    missing = ", ".join(name for name in required if name not in nearest)
    raise InputError(
        f"{path}: no header row has the column(s) {missing}. Expected UTF-8 text (CSV) with the"
        f" columns {', '.join(required)}"
    )


def read_columns(
    path: Path,
    required: Collection[str],
    most_rows: int,
    known: Callable[[str], bool],
    ignored: Collection[str] = (),
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The known columns by their lower-case names, and each row's line number.

    Any other column must be words, or be ignored: its numbers might be an uncertainty.
    """
    if path.stat().st_size > LARGEST_FILE_MB * 1e6:
        raise InputError(f"{path} is larger than the limit of {LARGEST_FILE_MB} MB")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = ((number, line.rstrip("\n")) for number, line in enumerate(file, 1))
        names, separator = _header(path, lines, required)
        named = [i for i, name in enumerate(names) if name and name not in ignored]
        wanted = [i for i in named if known(names[i])]
        others = sorted(set(named) - set(wanted))
        if twice := [names[i] for i in wanted if names.count(names[i]) > 1]:
            raise InputError(f"{path}: the column {twice[0]} appears twice")
        rows: list[list[float]] = []
        numbers = []
        marks: dict[str, int] = {}
        for number, line in lines:
            try:
                cells = _cells(line, separator)
            except csv.Error as error:
                raise InputError(f"{path}, line {number}: {error}") from error
            if not cells or COMMENT.match(cells[0]):
                continue
            if len(rows) == most_rows:
                raise InputError(f"{path} has more than the limit of {most_rows:,} rows")
            where = f"{path}, line {number}"
            if len(cells) > len(names) or (separator == " " and len(cells) < len(names)):
                raise InputError(f"{where}: {len(cells)} entries, but {len(names)} columns")
            cells += [""] * (len(names) - len(cells))
            if stray := [names[i] for i in others if re.search(r"\d", cells[i])]:
                raise UnknownColumnError(f"{path}: the column {stray[0]} has no meaning")
            rows.append([_number(cells[i], names[i], where) for i in wanted])
            numbers.append(number)
            marks |= {mark: number for mark in ".," if any(mark in cells[i] for i in wanted)}
            if len(marks) == 2:
                raise InputError(
                    f"{path}: line {marks[',']} has a comma in a number and line {marks['.']} a"
                    " point. Use one decimal mark, and no thousands separator"
                )
    if not rows:
        raise InputError(f"{path} has a header but no rows")
    return dict(zip((names[i] for i in wanted), np.array(rows).T, strict=True)), np.array(numbers)


def _number(cell: str, column: str, where: str) -> float:
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if not cell:
        raise InputError(f"{where}: {column} is missing")
    if not NUMBER.fullmatch(cell) or not np.isfinite(value := float(cell.replace(",", "."))):
        raise InputError(f"{where}: {column} is {cell[:40]!r}, which is not a finite number")
    return value
