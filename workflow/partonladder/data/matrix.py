"""Files of bare numbers, such as covariance matrices and C-factors."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np

from ..config.text import text_lines
from ..errors import InputError
from .cells import (
    NUMBER,
    Line,
    in_pythons_spelling,
    refuse_two_decimal_marks,
    separator_of,
    split_cells,
)
from .dataset import MOST_POINTS

SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")  # such as #REF!, which is no comment
# Of a correlation coefficient: the two sides of the diagonal may have been rounded apart.
SYMMETRY_TOLERANCE = 1e-6
MOST_BYTES_PER_ENTRY = 50  # twice what numpy.savetxt writes. Titles and comments get another MB


def number_rows(
    path: Path, lines: Iterable[Line], remarks: bool = False
) -> Iterator[tuple[int, np.ndarray]]:
    """The number of each line that holds numbers, and those numbers.

    Comments and blank lines are skipped, and so are titles above the first row. With `remarks`,
    words may follow the numbers of a row.
    """
    marks: list[Line] = []  # the decimal marks of each row so far
    for number, line in lines:
        if SPREADSHEET_ERROR.search(line) and not re.match(r"\s*#\s", line):
            raise InputError(f"{path}, line {number}: a cell holds a spreadsheet's error value")
        text = line.partition("#")[0]
        if not text.strip():
            continue
        cells = list(filter(None, split_cells(path, (number, text), separator_of([text]))))
        if remarks:
            cells = [*cells[:1], *takewhile(NUMBER.fullmatch, cells[1:])]
        if not cells:
            continue
        numbers = "\n".join(cells)
        try:
            row = np.array(in_pythons_spelling(numbers).split("\n"), float)
        except ValueError as error:
            if not (marks or NUMBER.match(cells[0])):  # a title
                continue
            word = next((cell for cell in cells if not NUMBER.fullmatch(cell)), text)
            raise InputError(f"{path}, line {number}: {word[:40]!r} is not a number") from error
        marks.append((number, "".join(mark for mark in ".," if mark in numbers)))
        yield number, row
    refuse_two_decimal_marks(path, marks)


def _read_text(path: Path, size: int) -> np.ndarray:
    expected = f"Expected a full matrix of {size} by {size} numbers"
    largest_mb = 1 + MOST_BYTES_PER_ENTRY * size**2 / 1e6
    if path.stat().st_size > largest_mb * 1e6:
        raise InputError(f"{path} is larger than the limit of {largest_mb:.3g} MB. {expected}")
    rows: list[np.ndarray] = []
    for number, row in number_rows(path, enumerate(text_lines(path, largest_mb), 1)):
        if rows and len(row) != len(rows[0]):
            raise InputError(
                f"{path}, line {number}: {len(row)} entries, but {len(rows[0])} in the first"
                f" row. {expected}"
            )
        rows.append(row)
        if len(rows) > MOST_POINTS:
            raise InputError(f"{path} has more than the limit of {MOST_POINTS:,} rows. {expected}")
    if not rows:
        raise InputError(f"{path} is not a .npy file or a plain matrix in UTF-8 text")
    return np.array(rows)


def _read_npy(path: Path) -> np.ndarray:
    try:
        stored = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # a damaged header fails in any of several parsers
        raise InputError(f"{path} is not a .npy file of numbers: {error}") from error
    if stored.dtype.kind not in "fiu":
        raise InputError(f"{path} holds {stored.dtype}, not real numbers")
    return np.asarray(stored)


def read_covariance(path: Path, size: int) -> np.ndarray:
    """A symmetric matrix with `size` rows, from a .npy file or plain text."""
    stored = _read_npy(path) if path.suffix.lower() == ".npy" else _read_text(path, size)
    if stored.shape != (size, size):
        raise InputError(f"{path} has shape {stored.shape}, but there are {size} points")
    matrix = np.array(stored, float)
    sigma = np.sqrt(np.abs(np.diag(matrix)))
    # Row by row, since a copy of the largest matrix allowed would take gigabytes.
    for i, row in enumerate(matrix):
        if not np.isfinite(row).all():
            raise InputError(f"{path}: row {i + 1} has an entry that is not finite")
        asymmetric = np.abs(row - matrix[:, i]) > SYMMETRY_TOLERANCE * sigma[i] * sigma
        if asymmetric.any():
            j = asymmetric.argmax()
            raise InputError(
                f"{path} is not symmetric: compare ({i + 1}, {j + 1}) and ({j + 1}, {i + 1})"
            )
    return matrix
