"""Whether two tables that differ in their bytes agree within the errors that they state."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..results.formats import read_csv

SIGMAS = 4.0
BAND_SHIFT = 0.35  # of a band's half-width, in the mean: other random numbers move it about 0.1

# The columns that must be equal, row by row. Tables that are not listed state no errors.
KEYS = {
    "ladder.csv": ["model", "status"],
    "certificates.csv": ["model", "gate", "passed"],
    "bands.csv": ["model", "flavour", "x", "q"],
    "derived.csv": ["model", "quantity", "x", "q"],
    "prior_bands.csv": ["model", "flavour", "x"],
    "foreign_truths.csv": ["model", "flavour"],
    "parameters.csv": ["model", "parameter"],
}


def _evidences_agree(both: pd.DataFrame) -> bool:
    difference = (both.log_z - both.log_z_new).abs()
    error = np.hypot(both.log_z_err, both.log_z_err_new)
    return not (difference > SIGMAS * error).any()


def _coverages_agree(both: pd.DataFrame) -> bool:
    overall = both[both.flavour == "all"]
    difference = (overall.coverage68 - overall.coverage68_new).abs()
    error = np.hypot(overall.coverage68_err, overall.coverage68_err_new)
    return not (difference > SIGMAS * error).any()


def _bands_agree(both: pd.DataFrame, keys: list[str]) -> bool:
    half_width = ((both.hi68 - both.lo68) / 2).replace(0, np.nan)
    shifts = [(both[line] - both[f"{line}_new"]).abs() for line in ("median", "lo68", "hi68")]
    largest_shift = pd.concat(shifts, axis=1).max(axis=1) / half_width
    band = [both[key] for key in keys[:2]]
    typical_shift = largest_shift.groupby(band).median()
    return not (typical_shift > BAND_SHIFT).any()


def agree(name: str, old_path: Path, new_path: Path) -> bool:
    """For one of the tables in KEYS."""
    old, new = read_csv(old_path), read_csv(new_path)
    if name == "certificates.csv":  # a release may add a gate, or drop one
        old, new = old[old.gate.isin(new.gate)], new[new.gate.isin(old.gate)]
    both = old.merge(new, on=KEYS[name], suffixes=("", "_new"))
    if not len(both) == len(old) == len(new):
        return False
    if name == "ladder.csv":
        return _evidences_agree(both)
    if name == "foreign_truths.csv":
        return _coverages_agree(both)
    if "median" in both:
        return _bands_agree(both, KEYS[name])
    return True
