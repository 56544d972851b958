"""One dataset from any number of HEPData's tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...config import DatasetConfig
from ...errors import InputError
from ..cells import read_number
from ..dataset import Dataset
from ..own_collisions import collision_kinematics
from .collisions import edges_of
from .kinematics import Kinematics, kinematics_of
from .quantity import Row
from .selection import select_quantities
from .uncertainties import uncertainties_of, unusual_sides


def _points(entry: DatasetConfig) -> tuple[list[Row], list[Kinematics]]:
    quantities = select_quantities(entry)
    rows = [row for quantity in quantities for row in quantity.rows]
    return rows, [point for each in quantities for point in kinematics_of(each, entry.columns)]


def _kinematics(entry: DatasetConfig) -> tuple[list[Row], dict[str, Any]]:
    """As the fields of a `Dataset`."""
    if not entry.grid:
        rows, points = _points(entry)
        return rows, {key: np.array([getattr(p, key) for p in points]) for key in ("x", "q2", "y")}
    quantities = select_quantities(entry)
    rows = [row for quantity in quantities for row in quantity.rows]
    places = [row.where for row in rows]
    return rows, collision_kinematics(entry, edges_of(quantities, entry), places)


def _values(rows: Sequence[Row]) -> np.ndarray:
    return np.array([read_number(row.value, "the value", row.where) for row in rows])


def _refuse_repeats(rows: Sequence[Row], dataset: Dataset) -> None:
    """Such as one table in both formats."""
    first_seen: dict[tuple[float, ...], Row] = {}
    points = np.column_stack([dataset.x, dataset.q2, dataset.value, dataset.independent])
    for row, point in zip(rows, points.tolist(), strict=True):
        if (first := first_seen.setdefault(tuple(point), row)) is not row:
            raise InputError(f"{row.where} repeats the point of {first.where}")


def load_hepdata(entry: DatasetConfig) -> Dataset:
    """Before cuts. Errors with one label are one source, in all its tables."""
    rows, kinematics = _kinematics(entry)
    value = _values(rows)
    dataset = Dataset(
        name=entry.label,
        observable=entry.observable or "",
        **kinematics,
        value=value,
        **vars(uncertainties_of(rows, value, entry)),
        covariance=np.empty((0, 0)),
        kept=np.ones(len(rows), bool),
    )
    _refuse_repeats(rows, dataset)
    return dataset


def require_hepdata_inelasticity(entry: DatasetConfig) -> None:
    """Refuse the dataset unless every row has a physical y. Only the theory knows when it must."""
    for row, point in zip(*_points(entry), strict=True):
        if not 0 <= point.y <= 1:
            raise InputError(
                f"{row.where}: {entry.observable} needs a y between 0 and 1. In `columns`, name"
                " its y, or the sqrt_s that gives it"
            )


def hepdata_warnings(entry: DatasetConfig) -> list[str]:
    """Of what the format allows, but the user may not expect."""
    if not entry.hepdata:
        return []
    rows, _ = _kinematics(entry)
    warnings = []
    if not entry.own_tables and (count := sum(point.in_a_middle for point in _points(entry)[1])):
        warnings.append(
            f"In dataset {entry.label}, {count} points are predicted at the middle of a bin in x or"
            " Q². That is right only if their values are quoted there, and are no averages."
        )
    return warnings + unusual_sides(rows, _values(rows), entry)
