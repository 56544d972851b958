"""Each row's bins in a hadronic measurement, and its energy."""

from collections.abc import Sequence

import numpy as np

from ...config import DatasetConfig
from ...errors import InputError, unknown
from ...names import match
from ..own_collisions import VARIABLES, variable_named
from .kinematics import position_of
from .notation import letters_and_digits, split_unit
from .quantity import Quantity

IN_GEV = {"": 1.0, "gev": 1.0, "gevc": 1.0, "gevc2": 1.0, "tev": 1000.0}


def _name_of(role: str, quantity: Quantity, entry: DatasetConfig) -> str | None:
    """A qualifier is mostly a cut, so only the energy is looked for there unasked."""
    everything = [*quantity.columns, *quantity.qualifiers]
    if given := getattr(entry.columns, role):
        names = [name for name in everything if match(given, [name, split_unit(name)[0]])]
        if not names:
            raise unknown(f"column or qualifier in {quantity.path}:", given, everything)
        return names[0]
    if role == "sqrt_s":
        names = [n for n in everything if letters_and_digits(split_unit(n)[0]) in ("sqrts", "s")]
        return None if entry.sqrt_s else next(iter(names), None)
    names = [name for name in quantity.columns if variable_named(split_unit(name)[0]) == role]
    if names[1:]:
        raise InputError(
            f"{quantity.path}: {role} could be {names[0]!r} or {names[1]!r}. Name it in `columns`"
        )
    return next(iter(names), None)


def _edges(quantity: Quantity, name: str) -> np.ndarray:
    unit = letters_and_digits(split_unit(name)[1])
    if unit not in IN_GEV:
        raise InputError(f"{quantity.path}: {name} must be in GeV or TeV")
    return IN_GEV[unit] * np.array(
        [position_of(quantity, name, row).edges for row in quantity.rows]
    )


def edges_of(quantities: Sequence[Quantity], entry: DatasetConfig) -> dict[str, np.ndarray]:
    """[row, (lower, upper)] of each variable that all of them have."""
    edges = {}
    for role in (*VARIABLES, "sqrt_s"):
        names = [_name_of(role, quantity, entry) for quantity in quantities]
        if all(names):
            edges[role] = np.vstack([*map(_edges, quantities, map(str, names))])
    return edges
