"""A user's own table of points, with uncertainty columns or a covariance file."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from ..config import DatasetConfig
from ..errors import InputError
from .cells import column_name
from .dataset import OWN, Dataset
from .matrix import read_covariance
from .own_collisions import VARIABLES, collision_kinematics
from .spreadsheet import Known, UnknownColumnError, read_columns
from .totals import refuse_totals
from .uncertainties import (
    CORRELATED,
    INDEPENDENT,
    Columns,
    in_absolute_units,
    is_uncertainty,
    symmetrised,
    without_unit,
)

REQUIRED = ("x", "q2", "value")
LABELS = ("dataset", "comment", "note", "id", "bin", "index")


def _is_known(column: str) -> bool:
    return column in (*REQUIRED, "y") or is_uncertainty(column)


def _is_known_in_collisions(column: str) -> bool:
    is_kinematic = re.fullmatch(r"(y|mass|pt)(_low|_high)?|sqrt_s", column)
    return bool(is_kinematic) or column in ("value", "use") or is_uncertainty(column)


def _columns(
    table: Path, required: Collection[str], known: Known, ignore: Collection[str]
) -> tuple[Columns, np.ndarray]:
    """With each row's line number."""
    ignored = {*LABELS, *map(column_name, ignore)}
    if needed := ignored & set(required):
        raise InputError(f"{table}: `ignore` lists {min(needed)}, which is a required column")
    try:
        return read_columns(table, required, known, ignored, may_be_per_cent=is_uncertainty)
    except UnknownColumnError as error:
        bins = ". Name a bin y, mass or pt, or its edges y_low and y_high" * known("mass")
        raise InputError(
            f"{error}{bins}. Name an uncertainty stat or uncorr_NAME (independent), add_NAME or"
            " mult_NAME (correlated), or list it under `ignore`"
        ) from None


def _read(
    table: Path, ignore: Collection[str], with_values: bool = True
) -> tuple[Columns, np.ndarray]:
    """Of deep-inelastic data, with a y of NaN if there is none."""
    required = REQUIRED if with_values else ("x", "q2")
    unread = [] if with_values else ["value"]
    columns, lines = _columns(table, required, _is_known, [*ignore, *unread])
    columns.setdefault("y", np.full(len(lines), np.nan))
    return columns, lines


def _refuse_rows(table: Path, bad_lines: np.ndarray, reason: str) -> None:
    if len(bad_lines):
        raise InputError(f"{table}, line {bad_lines[0]}: {reason}")


def require_inelasticity(table: Path, ignore: Collection[str], needed_by: str) -> None:
    """Refuse a table unless every row has a physical y. Only the theory knows when it must."""
    columns, lines = _read(table, ignore, with_values=False)
    y = columns["y"]
    physical = (y >= 0) & (y <= 1)
    _refuse_rows(table, lines[~physical], f"{needed_by} needs a column y, between 0 and 1")


def _independent_uncertainty(table: Path, columns: Columns, lines: np.ndarray) -> np.ndarray:
    """The sum in quadrature of the columns that are not correlated between points."""
    variance = np.zeros(len(lines))
    for column, sizes in columns.items():
        if column.startswith(INDEPENDENT):
            _refuse_rows(table, lines[sizes < 0], f"{column} is negative")
            variance += sizes**2
    return np.sqrt(variance)


def _uncertainties(
    table: Path,
    columns: Columns,
    lines: np.ndarray,
    value: np.ndarray,
    covariance: Path | None,
    shared: Collection[str],
) -> dict[str, Any]:
    """As the fields of a `Dataset`. `shared` names the sources that other tables have too."""
    uncertainties, pair_of = symmetrised(table, in_absolute_units(table, columns, value))
    widths = {column: np.abs(sizes) for column, sizes in uncertainties.items()}
    refuse_totals(str(table), widths, used=widths, named=widths)
    independent = _independent_uncertainty(table, uncertainties, lines)
    if bool(uncertainties) == bool(covariance):
        both = "both uncertainty columns and" if covariance else "neither uncertainty columns nor"
        raise InputError(f"{table} comes with {both} a covariance file; give one of them")
    if not covariance:
        _refuse_rows(table, lines[independent == 0], "the independent uncertainty (stat) is zero")

    # Sorted, so that the order of the columns changes no bit of a result.
    correlated = sorted(column for column in uncertainties if column.startswith(CORRELATED))
    listed = [without_unit(column_name(source)) for source in shared]
    common = {pair_of.get(source, source) for source in listed}
    if absent := common - set(correlated):
        raise InputError(f"{table} has no correlated column {min(absent)}, which `shared` lists")
    count = len(value)
    return {
        "independent": np.column_stack([independent, np.zeros(count)]),
        "sources": [column if column in common else OWN + column for column in correlated],
        "multiplicative": np.array([column.startswith("mult") for column in correlated], bool),
        "shifts": np.array([uncertainties[column] for column in correlated]).reshape(-1, count).T,
        "covariance": read_covariance(covariance, count) if covariance else np.empty((0, 0)),
        "kept": np.ones(count, bool),
    }


def load_table(
    name: str,
    table: Path,
    covariance: Path | None = None,
    observable: str = "",
    ignore: Collection[str] = (),
    shared: Collection[str] = (),
    expected: np.ndarray | float | None = None,
) -> Dataset:
    """Deep-inelastic data before cuts.

    A measurement that is only planned has its `expected` values in place of a column of them.
    """
    columns, lines = _read(table, ignore, with_values=expected is None)
    x = columns.pop("x")
    q2 = columns.pop("q2")
    y = columns.pop("y")
    value = columns.pop("value") if expected is None else expected * np.ones(len(x))
    _refuse_rows(table, lines[(x <= 0) | (x >= 1)], "x is outside (0, 1)")
    _refuse_rows(table, lines[q2 <= 0], "q2 is not positive")
    errors = _uncertainties(table, columns, lines, value, covariance, shared)
    return Dataset(name, observable, x, q2, y, value, **errors)


def _edges(table: Path, columns: Columns, name: str) -> np.ndarray | None:
    """[row, (lower, upper)], taken out of the columns. A single value is both."""
    middle, low, high = (columns.pop(name + ending, None) for ending in ("", "_low", "_high"))
    if low is not None and high is not None:
        return np.column_stack([low, high])
    if low is not None or high is not None:
        raise InputError(f"{table} needs both {name}_low and {name}_high, or neither")
    return None if middle is None else np.column_stack([middle, middle])


def load_collisions(entry: DatasetConfig) -> Dataset:
    """Hadronic data, with a row for each bin of their grids. Those whose `use` is 0 are cut."""
    table = Path(str(entry.table))
    columns, lines = _columns(table, ["value"], _is_known_in_collisions, entry.ignore)
    value = columns.pop("value")
    use = columns.pop("use", np.ones(len(lines)))
    _refuse_rows(table, lines[~np.isin(use, (0, 1))], "use must be 0 or 1")
    if not use.any():
        raise InputError(f"{table}: use is 0 in every row")
    found = {name: _edges(table, columns, name) for name in (*VARIABLES, "sqrt_s")}
    edges = {name: its for name, its in found.items() if its is not None}
    kinematics = collision_kinematics(entry, edges, [f"{table}, line {line}" for line in lines])
    covariance = Path(entry.covariance) if entry.covariance else None
    errors = _uncertainties(table, columns, lines, value, covariance, entry.shared)
    return Dataset(entry.label, "", value=value, **kinematics, **errors).keeping(use == 1)
