"""Read a deep-inelastic FK table in plain HDF5."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import h5py
import numpy as np

from ....errors import InputError
from ...fk import PIDS, Table
from .description import MALFORMED, Description, from_hdf5
from .pineappl_file import GLUON_PID

LARGEST_ARRAY = 250_000_000  # numbers, which is 2 GB

ABSENT_AT_Q0 = (22, 5, -5, 6, -6)  # the photon, bottom and top
# The evolution basis numbers the singlet 100 and T_k 100 + k, which are made of q⁺ = q + q̄, and the
# valence 200 and V_k 200 + k, which are made of q⁻ = q - q̄. With k = n² - 1, each is the sum of the
# first n - 1 quarks less n - 1 times the next: T3 = u⁺ - d⁺, T8 = u⁺ + d⁺ - 2s⁺, and so on.
EVOLUTION_ORDER = (2, 1, 3, 4)  # u, d, s, c
ANTIQUARK_SIGN = {1: 1, 2: -1}  # by the id's hundreds
NONSINGLET_QUARKS = {3: 2, 8: 3, 15: 4, 24: 5, 35: 6}  # n for each k


def _in_flavours(pid: int, path: Path) -> np.ndarray:
    """What one of a table's channels is, as a combination of the flavours active at q0."""
    if pid in PIDS or pid in ABSENT_AT_Q0:
        return np.array(PIDS) == np.array(pid)
    hundreds, k = divmod(pid, 100)
    if hundreds not in ANTIQUARK_SIGN or k not in (0, *NONSINGLET_QUARKS):
        raise InputError(f"{path}: unknown parton id {pid}")
    if k == 0:
        quark_weights = [1] * len(EVOLUTION_ORDER)
    else:
        n = NONSINGLET_QUARKS[k]
        quark_weights = [1] * (n - 1) + [1 - n]
    combination = np.zeros(len(PIDS))
    for quark, weight in zip(EVOLUTION_ORDER, quark_weights, strict=False):
        combination[PIDS.index(quark)] = weight
        combination[PIDS.index(-quark)] = ANTIQUARK_SIGN[hundreds] * weight
    return combination


def _array(file: h5py.File, key: str, dimensions: int) -> np.ndarray:
    stored = file.get(key)
    if not isinstance(stored, h5py.Dataset):
        raise ValueError(f"{key} is missing")
    if stored.ndim != dimensions or stored.dtype.kind not in "fiu" or not stored.size:
        raise ValueError(
            f"{key} must be a {dimensions}-dimensional array of real numbers, but it has the shape"
            f" {stored.shape} and the type {stored.dtype}"
        )
    if stored.size > LARGEST_ARRAY:
        raise ValueError(f"{key} has more than the limit of {LARGEST_ARRAY:,} numbers")
    return np.asarray(stored[:], float)


def _as_table(path: Path, x: np.ndarray, weights: np.ndarray, pids: list[int]) -> Table:
    """From the weights [point, channel, node]."""
    if weights.shape[1:] != (len(pids), len(x)) or not np.isfinite(weights).all():
        raise InputError(f"{path}: fk must be finite, with the shape (points, pids, x)")
    if not ((x > 0) & (x <= 1)).all() or len(set(x)) < len(x):
        raise InputError(f"{path}: the x nodes must be distinct, and between 0 and 1")
    if len(set(pids)) < len(pids):
        raise InputError(f"{path}: a parton appears twice in pids (0 and 21 are both the gluon)")
    rotation = np.array([_in_flavours(pid, path) for pid in pids], float)  # [channel, flavour]
    return Table(x, np.einsum("pcn,cf->pfn", weights, rotation))


@dataclass(frozen=True)
class Hdf5File:
    """Its table acts on x·f in the flavour basis."""

    path: Path
    table: Table
    q0: float
    description: Description

    hadrons = 1
    is_fk_table = True

    @property
    def bins(self) -> int:
        """How many it has."""
        return len(self.table.weights)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Refuses a malformed file by name."""
        try:
            with h5py.File(path, locking=False) as file:
                x = _array(file, "x", 1)
                weights = _array(file, "fk", 3)
                pids = _array(file, "pids", 1)
                axes = [axis for axis in ("x", "q2", "y") if f"point_{axis}" in file]
                kinematics = {axis: _array(file, f"point_{axis}", 1) for axis in axes}
                attributes = dict(file.attrs)
            q0 = float(np.asarray(attributes["q0"]).item())
            if not (np.isfinite(pids) & (pids == pids.round())).all():
                raise ValueError("pids must be whole numbers")
        except (*MALFORMED, OSError, RuntimeError) as error:
            needs = "must hold fk, x, pids and the attribute q0"
            raise InputError(f"{path} {needs}: {error}") from error
        for axis, values in kinematics.items():
            if len(values) != len(weights):
                counts = f"{len(values)} entries, but fk has {len(weights)} points"
                raise InputError(f"{path}: point_{axis} has {counts}")
        try:
            description = from_hdf5(attributes, kinematics)
        except MALFORMED as error:
            raise InputError(f"{path}: an attribute cannot be used: {error}") from error
        table = _as_table(path, x, weights, [int(pid) or GLUON_PID for pid in pids])
        return cls(path, table, q0, description)
