"""The cells and the numbers of a text table, as people and spreadsheets save it."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from ..errors import InputError
from ..names import folded, tidy
from .dataset import MOST_POINTS

MOST_LINES = 200_000
LONGEST_LINE = 1_000_000  # characters
LINES_BEFORE_ROWS = 1000
MOST_COLUMNS = 5_000
MOST_CELLS = 10_000_000
LARGEST_NUMBER = 1e100  # so that sums of squares cannot overflow
SEPARATORS = ("\t", ";", "|", ",", " ")
SAMPLE = 500  # characters of a line, which are enough to tell its separator
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+\N{MINUS SIGN}]?\d+)?")
# How a cell starts that the wrong separator has cut, such as `0.1;20` or `0.1,`.
RUN_TOGETHER = re.compile(r'[-+.\deE%]*["\s,;|]+([-+.\d]|$)')
# A row that starts with a spreadsheet's error value, such as #REF!, is not a comment.
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
GEV2 = r"[(\[]\s*gev\s*(\^?2|²|\*\*2)\s*[)\]]"
# Between spaces, `stat (%)` and `Q2 [GeV^2]` are still one cell each.
SPACE_BETWEEN_CELLS = re.compile(rf" (?!(%|\(%\)|\[%\]|{GEV2})( |$))", re.IGNORECASE)

Line = tuple[int, str]  # its number, from 1, and its text


def at_most_lines(path: Path, of_file: Iterable[str]) -> list[str]:
    """All of a table's lines, comments and blank ones included, unless they are too many."""
    lines = list(islice(of_file, MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        raise InputError(
            f"{path} has more than the limit of {MOST_POINTS:,} rows, or {MOST_LINES:,} lines"
        )
    if max(map(len, lines), default=0) > LONGEST_LINE:
        raise InputError(f"{path} has a line over the limit of {LONGEST_LINE:,} characters")
    return lines


def check_size(table: str | Path, rows: int, columns: int) -> None:
    """Before any cell is read as a number."""
    for count, most, unit in (
        (rows, MOST_POINTS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(f"{table} has more than the limit of {most:,} {unit}")


def _split(text: str, separator: str) -> list[str]:
    if separator == " ":
        text, separator = SPACE_BETWEEN_CELLS.sub("\t", " ".join(text.split())), "\t"
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    cells = list(map(tidy, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def split_cells(path: Path, line: Line, separator: str) -> list[str]:
    """A line's cells, without the empty ones at its end."""
    try:
        return _split(line[1], separator)
    except csv.Error as error:
        raise InputError(f"{path}, line {line[0]}: {error}") from error


def is_number(cell: str) -> bool:
    """It may be in per cent."""
    return not cell.endswith(",") and bool(NUMBER.fullmatch(cell.rstrip("% ")))


def _is_row_of_numbers(cells: Sequence[str], separator: str) -> bool:
    words = [cell for cell in cells if cell and not is_number(cell)]
    numbers = sum(map(is_number, cells))
    is_sentence = separator == " " and len(words) >= numbers and not is_number(cells[0])
    return numbers > 1 and not is_sentence and not any(map(RUN_TOGETHER.match, words))


def separator_of(lines: Iterable[str]) -> str:
    """The one that parts the last row of numbers, since titles stand above the rows.

    csv.Sniffer and pandas take a decimal comma for the separator, or a title's spaces.
    """
    last: dict[str, list[str]] = {}
    for text in reversed([tidy(line[:SAMPLE]) for line in lines]):
        cells = {separator: _split(text, separator) for separator in SEPARATORS}
        if not all(cells.values()) or COMMENT.match(text):
            continue
        for separator in SEPARATORS:
            if _is_row_of_numbers(cells[separator], separator):
                return separator
        last = last or cells

    def rank(separator: str) -> tuple[int, bool, int, bool]:
        """With no such row, the one that finds the most lets the reader say what is wrong."""
        cells = last[separator]
        is_unmistakable = len(cells) > 1 and separator not in ", "
        return sum(map(is_number, cells)), is_unmistakable, len(cells), separator == " "

    return max(last, key=rank, default=",")


def column_name(text: str) -> str:
    """The name that a header cell stands for. A final minus, as in `stat -`, is kept."""
    plain = unicodedata.normalize("NFKC", text)  # Q² is Q2, and a full-width ％ is %
    name = re.sub(rf" ?{GEV2}$", "", folded(plain)).replace("\N{MINUS SIGN}", "-")
    name = re.sub(r"[ -]+(?=\w)| ", "_", name)
    return "q2" if name in ("q^2", "q**2") else name


def refuse_two_decimal_marks(path: Path, numbers: Iterable[Line]) -> None:
    """With both marks in one file, 1,200 could be 1.2 or 1200."""
    lines = {mark: line for line, text in numbers for mark in ".," if mark in text}
    if len(lines) == 2:
        raise InputError(
            f"{path}: line {lines[',']} has a comma in a number and line {lines['.']} a"
            " point. Use one decimal mark, and no thousands separator"
        )


def in_pythons_spelling(numbers: str) -> str:
    """With a decimal point and a plain minus."""
    return numbers.replace("\N{MINUS SIGN}", "-").replace(",", ".")


def read_number(cell: str, column: str, where: str, per_cent: bool = False) -> float:
    """With either decimal mark. In a column of per cent, every cell but 0 must end in %."""
    if not cell:
        raise InputError(f"{where}: {column} is missing")
    digits = cell.removesuffix("%").rstrip() if per_cent else cell
    if not NUMBER.fullmatch(digits):
        raise InputError(f"{where}: {column} is {cell[:40]!r}, which is not a finite number")
    value = float(in_pythons_spelling(digits))
    if abs(value) > LARGEST_NUMBER:
        raise InputError(f"{where}: {column} is {cell[:40]!r}, which is too large")
    if per_cent and value and digits == cell:
        raise InputError(f"{where}: {column} is {cell!r}, but other rows give it in per cent")
    return value
