"""Hold the bins of the user's own hadronic grid against those of the points."""

import numpy as np

from ....data.dataset import Dataset
from ....data.own_collisions import VARIABLES, variable_named
from ....errors import InputError
from .assembly import Header

# What rounding does: to three digits, or for a rapidity near zero to two decimals.
RELATIVE = 5e-3
ABSOLUTE = 5.1e-3


def _agree(of_grid: np.ndarray, of_points: np.ndarray) -> np.ndarray:
    """For each row of (lower, upper). Two bins need the same edges, and a value must be inside."""
    slack = np.maximum(RELATIVE * np.abs(of_grid).max(axis=1, keepdims=True), ABSOLUTE)
    outwards = (of_grid - of_points) * [-1, 1]  # how far the grid's bin reaches beyond the point's
    inside_grids = (outwards >= -slack).all(axis=1)
    inside_points = (outwards <= slack).all(axis=1)
    grid_has_width, point_has_width = (np.ptp(each, axis=1) > 0 for each in (of_grid, of_points))
    return np.asarray(
        (inside_grids | (point_has_width & ~grid_has_width))
        & (inside_points | (grid_has_width & ~point_has_width))
    )


def _spelled(edges: np.ndarray) -> str:
    low, high = edges
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def check_hadronic_bins(file: Header, dataset: Dataset, first: int) -> None:
    """Each of its axes must be one of the points' variables. It starts at uncut point `first`."""
    rows = np.flatnonzero(dataset.kept) - first
    in_file = (rows >= 0) & (rows < file.bins)
    rows = rows[in_file]
    by_name = dict(zip(VARIABLES, dataset.bins[in_file].swapaxes(0, 1), strict=True))
    stated = {name: edges for name, edges in by_name.items() if np.isfinite(edges).all()}
    where = f"{file.path}: its bins are not those of dataset {dataset.name}."
    otherwise = "If the grid's limits mean nothing, give it `check_bins: false`"
    for label, limits in file.description.axes:
        meant = variable_named(label)
        if meant not in stated and not np.ptp(limits, axis=0).any():
            continue  # it was integrated over
        fits = {
            name: _agree(limits[rows], stated[name]) for name in stated if meant in (None, name)
        }
        if not fits:
            raise InputError(
                f"{where} They are in {label or 'a variable'}, from {_spelled(limits[0])}, but the"
                f" data give no {meant or 'y, mass or pt'}. {otherwise}"
            )
        name = max(fits, key=lambda name: fits[name].sum())
        if not fits[name].all():
            wrong = int(fits[name].argmin())
            raise InputError(
                f"{where} Bin {rows[wrong] + 1} has {label or 'the limits'}"
                f" {_spelled(limits[rows[wrong]])}, but point {rows[wrong] + first + 1} has {name}"
                f" {_spelled(stated[name][wrong])}; {(~fits[name]).sum()} of {len(rows)} differ."
                f" {otherwise}"
            )
