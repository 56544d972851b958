"""A user's own table of points, with uncertainty columns or a covariance file."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from ..errors import InputError
from .cells import column_name
from .dataset import OWN, Dataset
from .matrix import read_covariance
from .spreadsheet import UnknownColumnError, read_columns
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


def _read(
    table: Path, ignore: Collection[str], with_values: bool = True
) -> tuple[Columns, np.ndarray]:
    """The columns, with a y of NaN if there is none, and each row's line number."""
    ignored = {*LABELS, *map(column_name, ignore)}
    if needed := ignored & set(REQUIRED):
        raise InputError(f"{table}: `ignore` lists {min(needed)}, which is a required column")
    required = REQUIRED if with_values else ("x", "q2")
    ignored |= set(REQUIRED) - set(required)
    try:
        columns, lines = read_columns(
            table, required, _is_known, ignored, may_be_per_cent=is_uncertainty
        )
    except UnknownColumnError as error:
        raise InputError(
            f"{error}. Name an uncertainty stat or uncorr_NAME (independent), add_NAME or"
            " mult_NAME (correlated), or list it under `ignore`"
        ) from None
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


def load_table(
    name: str,
    table: Path,
    covariance: Path | None = None,
    observable: str = "",
    ignore: Collection[str] = (),
    shared: Collection[str] = (),
    expected: np.ndarray | float | None = None,
) -> Dataset:
    """A dataset before cuts. `shared` names the sources that other tables have too.

    A measurement that is only planned has its `expected` values in place of a column of them.
    """
    columns, lines = _read(table, ignore, with_values=expected is None)
    x = columns.pop("x")
    q2 = columns.pop("q2")
    y = columns.pop("y")
    value = columns.pop("value") if expected is None else expected * np.ones(len(x))
    uncertainties, pair_of = symmetrised(table, in_absolute_units(table, columns, value))
    _refuse_rows(table, lines[(x <= 0) | (x >= 1)], "x is outside (0, 1)")
    _refuse_rows(table, lines[q2 <= 0], "q2 is not positive")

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
    shifts = np.array([uncertainties[column] for column in correlated]).reshape(-1, len(x))
    return Dataset(
        name=name,
        observable=observable,
        x=x,
        q2=q2,
        y=y,
        value=value,
        independent=np.column_stack([independent, np.zeros(len(x))]),
        sources=[column if column in common else OWN + column for column in correlated],
        multiplicative=np.array([column.startswith("mult") for column in correlated], bool),
        shifts=shifts.T,
        covariance=read_covariance(covariance, len(x)) if covariance else np.empty((0, 0)),
        kept=np.ones(len(x), bool),
    )
