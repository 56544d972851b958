"""A table in the CSV format that hepdata-converter writes, or as a spreadsheet saves it again.

Lines behind `#:` describe the table. Then each dependent variable has a block: its qualifiers, also
behind `#:`, a header and the rows. The columns are the independent variables, each perhaps with a
LOW and a HIGH, the dependent variable, and each error's + and -.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ...names import folded
from ..cells import (
    COMMENT,
    LINES_BEFORE_ROWS,
    NUMBER,
    at_most_lines,
    check_size,
    is_number,
    refuse_two_decimal_marks,
    separator_of,
    split_cells,
)
from .quantity import Coordinate, Error, Quantity, Row, by_name

# The lines that describe the whole table. A spreadsheet may have put quotes around one.
HEADING = re.compile(
    r'[" ]*#: *(table_doi|name|description|data_file|data_license|keyword [^:]*):(.*)',
    re.IGNORECASE,
)
SIDE = re.compile(r"(.+) ([-+\N{MINUS SIGN}])")
EDGE = re.compile(r"(.+) (low|high)", re.IGNORECASE)

Cells = tuple[int, list[str]]  # a line's number, from 1, and its cells


@dataclass
class _Block:
    qualifiers: list[tuple[str, str]] = field(default_factory=list)
    header: Cells | None = None
    rows: list[Cells] = field(default_factory=list)


def _is_row(cells: Sequence[str]) -> bool:
    """Mostly numbers, so that one bad cell does not hide a row."""
    return len(cells) > 1 and 2 * sum(map(is_number, cells)) >= len(cells)


def _without_headings(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """The lines with those blanked, and the reactions among the keywords."""
    rest = list(lines)
    reactions = []
    description_from = None
    for index, line in enumerate(lines):
        if heading := HEADING.match(line):
            key = heading[1].lower()
            # A description keeps its own line breaks, so its later lines have no #.
            start = description_from if key == "data_file" else None
            start = index if start is None else start
            rest[start : index + 1] = [""] * (index + 1 - start)
            description_from = index if key == "description" else None
            if key == "keyword reactions":
                reactions = [each.strip(' \t",;') for each in heading[2].split("|")]
    return rest, reactions


def _cells(path: Path, lines: Sequence[str]) -> Iterator[Cells]:
    """Of the lines that are not empty."""
    separator = separator_of(lines[:LINES_BEFORE_ROWS])
    for line in enumerate(lines, 1):
        if cells := split_cells(path, line, separator):
            yield line[0], cells


def _blocks(path: Path, lines: Iterator[Cells]) -> list[_Block]:
    """Under a header every line is a row, until a qualifier or a header opens the next block."""
    blocks = [_Block()]
    for number, cells in lines:
        block = blocks[-1]
        is_qualifier = cells[0].startswith("#:")
        if COMMENT.match(cells[0]) and not is_qualifier:
            continue
        repeats_header = block.header and folded(cells[0]) == folded(block.header[1][0])
        if block.rows and (is_qualifier or repeats_header):
            # Rows under the very same header go on with the same variable.
            if block.header and cells == block.header[1]:
                continue
            block = _Block()
            blocks.append(block)
        if is_qualifier:
            # It stands above its variable's column, and a comma in it is not quoted. A program
            # that changed the separator may have left this line as it was.
            name, *value = cells if len(cells) > 1 else cells[0].split(",")
            block.qualifiers.append((name[2:].strip(), ",".join(filter(None, value))))
        elif not (block.rows or _is_row(cells) or _has_errors(block.header)):
            block.header = number, cells
        elif block.header:
            block.rows.append((number, cells))
            check_size(path, len(block.rows), len(cells))
        else:
            raise InputError(f"{path}, line {number}: a row of numbers has no header above it")
    return [block for block in blocks if block.rows]


def _has_errors(header: Cells | None) -> bool:
    """If so it is surely the header, and no title."""
    return header is not None and any(map(SIDE.fullmatch, header[1][1:]))


def _error_labels(names: Sequence[str], where: str) -> list[str]:
    """Of columns that must come in pairs, + and then -."""
    labels = [name[:-2] for name in names[::2]]
    expected = [folded(f"{label} {sign}") for label in labels for sign in "+-"]
    if [folded(name).replace("\N{MINUS SIGN}", "-") for name in names] != expected:
        raise InputError(
            f"{where}: after the measured value, the columns must be pairs such as `stat +` and"
            " `stat -`, as HEPData writes them"
        )
    return labels


def _coordinates(names: Sequence[str], cells: Sequence[str]) -> dict[str, Coordinate]:
    parts: dict[str, dict[str, str]] = {}
    for name, cell in zip(names, cells, strict=False):
        edge = EDGE.fullmatch(name)
        variable, part = (edge[1], edge[2].lower()) if edge else (name, "value")
        parts.setdefault(variable, {})[part] = cell
    return {variable: Coordinate(**its) for variable, its in parts.items()}


def _quantity(path: Path, block: _Block, reactions: Sequence[str]) -> Quantity:
    assert block.header
    header_line, names = block.header
    where = f"{path}, line {header_line}"
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{where}: the column {twice[0]!r} appears twice")
    sides = [place for place, name in enumerate(names) if place and SIDE.fullmatch(name)]
    measured = min(sides, default=len(names)) - 1
    labels = _error_labels(names[measured + 1 :], where)
    rows = []
    for number, cells in block.rows:
        where = f"{path}, line {number}"
        # Only a missing value, or a last error with one side, may leave cells empty at the end.
        is_short = len(cells) < len(names) - 1 and any(cells[measured + 1 :])
        if len(cells) > len(names) or is_short:
            raise InputError(
                f"{where}: {len(cells)} entries, but {len(names)} columns in the header, which is"
                f" line {header_line}"
            )
        padded = cells + [""] * (len(names) - len(cells))
        pairs = map(Error, padded[measured + 1 :: 2], padded[measured + 2 :: 2])
        errors = dict(zip(labels, pairs, strict=True))
        rows.append(Row(where, _coordinates(names[:measured], padded), padded[measured], errors))
    numbers = ((line, "".join(filter(NUMBER.fullmatch, cells))) for line, cells in block.rows)
    refuse_two_decimal_marks(path, numbers)
    return Quantity(path, names[measured], by_name(block.qualifiers), rows, reactions)


def read_csv(path: Path, text: str) -> list[Quantity]:
    """Its dependent variables."""
    rest, reactions = _without_headings(at_most_lines(path, text.split("\n")))
    return [_quantity(path, block, reactions) for block in _blocks(path, _cells(path, rest))]
