"""The kinematics of the user's own hadronic measurement, from a table or from HEPData."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..config import DatasetConfig
from ..errors import InputError
from .hadronic import Kinematics
from .hepdata.notation import letters_and_digits

# Each with the names that tables and grids give it, as letters and digits: etal, |y_Z|, M(ll), ...
VARIABLES = {
    "y": r"(abs)?(rapidity|pseudorapidity|y|eta|η)(?!ield)\w*",
    "mass": r"mass|m(?!ean|in|ax|ult)\w{0,6}",
    "pt": r"(pt|et)\w*",
}


def variable_named(name: str) -> str | None:
    """Which of VARIABLES a column or a grid's axis is, if any."""
    letters = letters_and_digits(name)
    return next((key for key, names in VARIABLES.items() if re.fullmatch(names, letters)), None)


def collision_kinematics(
    entry: DatasetConfig, edges: Mapping[str, np.ndarray], places: Sequence[str]
) -> dict[str, Any]:
    """As the fields of a `Dataset`. `places` says where each row is, for messages.

    `edges` has [row, (lower, upper)] for some of VARIABLES and for sqrt_s, in GeV. Only the bins'
    check, the figures and the reach in x use them: the grid alone makes the prediction.
    """
    edges = dict(edges)
    for key in ("sqrt_s", "mass"):
        if value := getattr(entry, key):
            if key in edges:
                raise InputError(f"{entry.data_files[0]} has {key}, so remove it from the config")
            edges[key] = np.full((len(places), 2), value)
    if "sqrt_s" not in edges or not {"mass", "pt"} & set(edges):
        lacks = "sqrt_s" if "sqrt_s" not in edges else "mass"
        raise InputError(
            f"{entry.data_files[0]} does not give {lacks}. Add it in GeV, as a column or as a key"
            f" of dataset {entry.label}"
        )
    absent = np.full((len(places), 2), np.nan)
    bins = np.stack([edges.get(name, absent) for name in VARIABLES], axis=1)
    rapidity, mass, p_t = np.nan_to_num(bins.mean(axis=2)).T
    points = Kinematics(rapidity, mass, p_t, edges["sqrt_s"].mean(axis=1))
    with np.errstate(all="ignore"):
        faults = {
            "a bin's lower edge is above its upper": (bins[..., 0] > bins[..., 1]).any(axis=1),
            "the mass and pt must lie between 0 and sqrt_s, all in GeV": ~(
                (points.q2 > 0) & (np.sqrt(points.q2) < points.sqrt_s)
            ),
        }
    for reason, rows in faults.items():
        if rows.any():
            raise InputError(f"{places[int(rows.argmax())]}: {reason}")
    shared = {"x": points.x, "q2": points.q2, "y": points.x * np.nan}
    return shared | {"rapidity": points.rapidity, "sqrt_s": points.sqrt_s, "bins": bins}
