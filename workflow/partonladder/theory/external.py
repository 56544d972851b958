"""Users' FK tables: PineAPPL files as NNPDF distributes them, or plain HDF5."""

from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from ..data.dataset import Dataset
from ..errors import InputError
from .fk import PIDS, Table

LZ4_MAGIC, PINEAPPL_MAGIC = b"\x04\x22\x4d\x18", b"PineAPPL"
ABSENT_AT_Q0 = (22, 5, -5, 6, -6)
EVOLUTION_ORDER = (2, 1, 3, 4)  # T3 = u⁺ - d⁺, T8 = u⁺ + d⁺ - 2s⁺, and so on


def _in_flavours(pid: int, path: Path) -> np.ndarray:
    """What one of a table's channels is, as a combination of the flavours active at q0."""
    pid = pid or 21
    if pid in PIDS or pid in ABSENT_AT_Q0:
        return np.array(PIDS) == np.array(pid)
    family, index = divmod(pid, 100)
    if family not in (1, 2) or index not in (0, 3, 8, 15, 24, 35):
        raise InputError(f"{path}: unknown parton id {pid}")
    last = round(np.sqrt(index + 1)) if index else 7  # the singlet and the valence sum them all
    combination = np.zeros(len(PIDS))
    for i, quark in enumerate(EVOLUTION_ORDER[:last], 1):
        weight = 1 - last if i == last else 1
        combination[PIDS.index(quark)] = weight
        combination[PIDS.index(-quark)] = weight if family == 1 else -weight
    return combination


def _read_pineappl(path: Path) -> tuple[np.ndarray, np.ndarray, list[int], float]:
    from pineappl.fk_table import FkTable

    with path.open("rb") as file:
        if not file.read(8).startswith((LZ4_MAGIC, PINEAPPL_MAGIC)):
            raise InputError(f"{path} is neither a PineAPPL nor an HDF5 FK table")
    try:
        table = FkTable.read(str(path))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust panic is not an Exception
        raise InputError(f"{path} is not a readable FK table: {error}") from error
    if len(table.convolutions) != 1:
        raise InputError(f"{path} is a hadronic table, with two PDFs; only DIS tables can be used")
    (hadron,) = table.convolutions
    if (
        hadron.pid != 2212
        or hadron.convolution_types.polarized
        or hadron.convolution_types.time_like
    ):
        raise InputError(f"{path} does not act on the unpolarised PDF of a proton")
    x = np.array(table.x_grid())
    # PineAPPL's weights act on f, and are not yet divided by the bin's size.
    weights = np.array(table.table()) / x / np.array(table.bin_normalizations())[:, None, None]
    return x, weights, [pid for (pid,) in table.channels()], float(np.sqrt(table.fac0()))


def _read_hdf5(path: Path) -> tuple[np.ndarray, np.ndarray, list[int], float]:
    try:
        with h5py.File(path, locking=False) as file:
            return file["x"][:], file["fk"][:], file["pids"][:].tolist(), float(file.attrs["q0"])
    except (KeyError, OSError) as error:
        raise InputError(f"{path} must hold fk, x, pids and the attribute q0: {error}") from error


def read_table(path: Path, q0: float) -> Table:
    """One file's table, on x·f in the flavour basis."""
    x, weights, pids, scale = (_read_hdf5 if h5py.is_hdf5(path) else _read_pineappl)(path)
    if weights.shape[1:] != (len(pids), len(x)) or not np.isfinite(weights).all():
        raise InputError(f"{path}: fk must be finite, with the shape (points, pids, x)")
    if not ((x > 0) & (x <= 1)).all() or len(set(x)) < len(x):
        raise InputError(f"{path}: the x nodes must be distinct, and between 0 and 1")
    if not np.isclose(scale, q0, rtol=1e-4):
        raise InputError(f"{path} starts from Q0 = {scale:g} GeV, but theory.q0 is {q0:g}")
    rotation = np.array([_in_flavours(int(pid), path) for pid in pids], float)
    inside = x < 1  # every PDF vanishes at x = 1
    return Table(x[inside], np.einsum("pcn,cf->pfn", weights[:, :, inside], rotation))


def read_c_factor(path: Path, size: int) -> np.ndarray:
    """The first number of each row, below NNPDF's header between two lines of asterisks."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    start = max((i + 1 for i, line in enumerate(lines) if line.startswith("***")), default=0)
    try:
        factors = np.loadtxt(lines[start:], usecols=0, ndmin=1)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    if len(factors) != size or not np.isfinite(factors).all():
        raise InputError(
            f"{path} needs {size} finite factors, one per uncut point; it has {len(factors)}"
        )
    return factors


def dataset_table(
    dataset: Dataset,
    paths: Sequence[Path],
    q0: float,
    c_factors: Sequence[Path] = (),
    add: bool = False,
) -> Table:
    """The tables' bins one after another, or with `add` their sum, after the dataset's cuts."""
    tables, size = [read_table(path, q0) for path in paths], len(dataset.kept)
    counts = [len(table.weights) for table in tables]
    if set(counts if add else [sum(counts)]) != {size}:
        raise InputError(
            f"{', '.join(map(str, paths))}: {' + '.join(map(str, counts))} bins, but dataset"
            f" {dataset.name} has {size} points before cuts"
        )
    x = np.unique(np.concatenate([table.x for table in tables]))
    placed = [table.on(x) for table in tables]
    weights = np.sum(placed, axis=0) if add else np.concatenate(placed)
    for path in c_factors:
        weights = weights * read_c_factor(path, size)[:, None, None]
    weights = weights[dataset.kept]
    used = weights.any(axis=(0, 1))
    return Table(x[used], weights[:, :, used])
