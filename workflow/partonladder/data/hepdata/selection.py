"""Which quantities of its files a dataset takes. Nothing unlike is merged unasked."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from ...config import DatasetConfig
from ...config.text import text_lines
from ...errors import InputError, unknown
from ...names import folded, match
from ..cells import check_size
from .csv_file import read_csv
from .kinematics import role_of
from .notation import letters_and_digits, split_unit
from .quantity import Coordinate, Quantity, Row
from .yaml_file import LARGEST_FILE_MB, read_yaml

NOT_MEASURED = ("-", "")
# Points of one observable may differ in these qualifiers, besides their kinematics.
ENERGIES = ("sqrts", "plab", "p", "e", "ep1", "ep2", "w", "nu")


def fits(text: str, pattern: str) -> bool:
    """In any letter case. Only * is special, since HEPData's names are full of brackets."""
    if "*" not in pattern:
        return folded(text) == folded(pattern)
    return fnmatchcase(folded(text), re.sub(r"([\[?])", r"[\1]", folded(pattern)))


@lru_cache(maxsize=16)  # the checks, the data and the warnings each ask for them
def _quantities(path: Path, text: str) -> list[Quantity]:
    is_yaml = path.suffix.lower() in (".yaml", ".yml") or "dependent_variables" in text
    found = (read_yaml if is_yaml else read_csv)(path, text)
    quantities = [each for each in found if each.rows]
    if not quantities:
        raise InputError(
            f"{path} holds no rows of numbers. Expected one of HEPData's tables, as UTF-8 text in"
            " CSV or YAML. Unpack an archive first"
        )
    return quantities


def _is_missing(row: Row) -> bool:
    """HEPData marks such a bin with no value and no errors. Its CSV files fill those with 0."""
    sides = (side for error in row.errors.values() for side in error)
    return row.value in NOT_MEASURED and set(sides) <= {"0", *NOT_MEASURED}


def _measured(path: Path, entry: DatasetConfig) -> list[Quantity]:
    """A dependent variable such as the mean x becomes a coordinate of the others."""
    quantities = _quantities(path, "\n".join(text_lines(path, LARGEST_FILE_MB)))
    kinematic = [each for each in quantities if role_of(each.name, entry.columns)]
    names = [each.name for each in kinematic]
    if len(set(names)) < len(names):
        raise InputError(f"{path} has several sets of {names[0]}, which cannot be told apart")
    measured = []
    for quantity in (each for each in quantities if each.name not in names):
        if any(len(other.rows) != len(quantity.rows) for other in kinematic):
            raise InputError(f"{path}: {quantity.name} and {names[0]} differ in their rows")
        rows = []
        for index, row in enumerate(quantity.rows):
            more = {other.name: Coordinate(other.rows[index].value) for other in kinematic}
            if not _is_missing(row):
                rows.append(replace(row, coordinates=row.coordinates | more))
        if rows:
            measured.append(replace(quantity, rows=rows))
    return measured


def _is_wanted(quantity: Quantity, entry: DatasetConfig) -> bool:
    wanted = entry.columns.value or "*"
    if not (fits(quantity.name, wanted) or fits(split_unit(quantity.name)[0], wanted)):
        return False
    stated = {split_unit(name)[0]: values for name, values in quantity.qualifiers.items()}
    for key, pattern in entry.qualifiers.items():
        name = match(split_unit(key)[0], stated)
        values = stated[name] if name else [""]
        if len(_not_chosen(values, pattern)) == len(values):
            return False
    return True


def _not_chosen(values: Sequence[str], pattern: str | None) -> list[str]:
    """Those values of one qualifier that a pattern in `qualifiers` leaves open."""
    if pattern is None:
        return list(values)
    if fits(" | ".join(values), pattern):
        return []
    return [value for value in values if not fits(value, pattern)]


def _describe(quantity: Quantity) -> str:
    stated = [f"{name} = {' | '.join(values)}" for name, values in quantity.qualifiers.items()]
    return f"{quantity.name} ({'; '.join(stated)})" if stated else quantity.name


def _refuse_unlike(quantities: Sequence[Quantity], entry: DatasetConfig) -> None:
    """F2 beside FL, or a proton's beside a deuteron's, would be fitted as one observable."""
    where = f"dataset {entry.label}"
    names = list({folded(each.name): each.name for each in quantities}.values())
    if len(names) > 1 and not entry.columns.value:
        raise InputError(
            f"{where} has several quantities: {', '.join(names)}. Choose one with"
            " `columns: {value: NAME}`"
        )
    patterns = {folded(split_unit(name)[0]): each for name, each in entry.qualifiers.items()}
    seen: dict[str, tuple[set[str], str]] = {}  # what the first quantity leaves open, and has
    for quantity in quantities:
        for name, values in quantity.qualifiers.items():
            bare = split_unit(name)[0]
            if role_of(name, entry.columns) or letters_and_digits(bare) in ENERGIES:
                continue
            left_open = set(map(folded, _not_chosen(values, patterns.get(folded(bare)))))
            stated = " | ".join(values)
            first_open, first = seen.setdefault(folded(bare), (left_open, stated))
            if left_open != first_open:
                raise InputError(
                    f"{where} has points with {name} = {first} and, in {quantity.path}, {stated}."
                    f' Choose with `qualifiers: {{"{bare}": "{first}"}}`, or take all with "*"'
                )


def select_quantities(entry: DatasetConfig) -> list[Quantity]:
    """In the order of the files, and of the quantities in each. Every file must give one."""
    selected = []
    for path in map(Path, entry.hepdata):
        measured = _measured(path, entry)
        if not measured:
            raise InputError(f"{path} has no measured value before its columns of errors")
        wanted = [quantity for quantity in measured if _is_wanted(quantity, entry)]
        if not wanted:
            choice = " ".join([entry.columns.value or "", *entry.qualifiers.values()]).strip()
            raise unknown(f"quantity in {path}:", choice, map(_describe, measured))
        selected += wanted
        check_size(f"dataset {entry.label}", sum(len(each.rows) for each in selected), 1)
    _refuse_unlike(selected, entry)
    return selected
