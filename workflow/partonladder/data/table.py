"""A user's own table of points, with uncertainty columns or a covariance file."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from ..errors import InputError
from .dataset import MOST_POINTS, Dataset
from .spreadsheet import UnknownColumnError, column_name, read_columns

REQUIRED = ("x", "q2", "value")
LABELS = ("dataset", "comment", "note", "id", "bin", "index")
INDEPENDENT, CORRELATED = ("stat", "uncorr"), ("add", "mult")


def _is_known(column: str) -> bool:
    return column in (*REQUIRED, "y") or column.partition("_")[0] in INDEPENDENT + CORRELATED


def read_covariance(path: Path, size: int) -> np.ndarray:
    """A symmetric matrix with `size` rows, from a .npy file or plain text."""
    try:
        if path.suffix.lower() == ".npy":
            stored = np.load(path, mmap_mode="r")
        else:
            with path.open(encoding="utf-8-sig") as file:
                stored = np.loadtxt((line.replace(",", " ") for line in file), ndmin=2)
        if stored.shape != (size, size):
            raise InputError(f"{path} has shape {stored.shape}, but there are {size} points")
        matrix = np.array(stored, float)
    except InputError:
        raise
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a .npy file or a plain matrix: {error}") from error
    scale = np.sqrt(np.abs(np.diag(matrix)))
    for i, row in enumerate(matrix):
        if not np.isfinite(row).all():
            raise InputError(f"{path}: row {i + 1} has an entry that is not finite")
        if (uneven := np.abs(row - matrix[:, i]) > 1e-6 * scale[i] * scale).any():
            j = uneven.argmax() + 1
            raise InputError(f"{path} is not symmetric: compare ({i + 1}, {j}) and ({j}, {i + 1})")
    return matrix


def load_table(
    name: str,
    table: Path,
    covariance: Path | None = None,
    observable: str = "",
    ignore: Collection[str] = (),
    shared: Collection[str] = (),
) -> Dataset:
    """A dataset before cuts. `shared` names the sources that other tables have too."""
    ignored = {*LABELS, *map(column_name, ignore)}
    try:
        columns, lines = read_columns(table, REQUIRED, MOST_POINTS, _is_known, ignored)
    except UnknownColumnError as error:
        raise InputError(
            f"{error}. Name an uncertainty stat or uncorr_NAME (independent), add_NAME or"
            " mult_NAME (correlated), or list it under `ignore`"
        ) from None
    x, q2, value = columns.pop("x"), columns.pop("q2"), columns.pop("value")
    y = columns.pop("y", np.full(len(x), np.nan))

    def refuse(bad: np.ndarray, reason: str) -> None:
        if bad.any():
            raise InputError(f"{table}, line {lines[bad.argmax()]}: {reason}")

    refuse((x <= 0) | (x >= 1), "x is outside (0, 1)")
    refuse(q2 <= 0, "q2 is not positive")
    if observable and not observable.startswith(("f2", "fl")):
        refuse(~((y >= 0) & (y <= 1)), f"{observable} needs a column y, between 0 and 1")
    for key, column in columns.items():
        refuse((column < 0) & key.startswith(INDEPENDENT), f"{key} is negative")
    if bool(columns) == bool(covariance):
        both = "both uncertainty columns and" if columns else "neither uncertainty columns nor"
        raise InputError(f"{table} comes with {both} a covariance file; give one of them")
    independent = np.sqrt(
        sum((v**2 for k, v in columns.items() if k.startswith(INDEPENDENT)), 0 * x)
    )
    refuse((independent == 0) & (not covariance), "the independent uncertainty (stat) is zero")
    sources = sorted(key for key in columns if key.startswith(CORRELATED))
    common = set(map(column_name, shared))
    if absent := common - set(sources):
        raise InputError(f"{table} has no correlated column {min(absent)}, which `shared` lists")
    return Dataset(
        name=name,
        observable=observable,
        x=x,
        q2=q2,
        y=y,
        value=value,
        independent=np.column_stack([independent, np.zeros(len(x))]),
        sources=[key if key in common else f"{name}:{key}" for key in sources],
        multiplicative=np.array([key.startswith("mult") for key in sources], bool),
        shifts=np.array([columns[key] for key in sources]).reshape(-1, len(x)).T,
        covariance=read_covariance(covariance, len(x)) if covariance else np.empty((0, 0)),
        kept=np.ones(len(x), bool),
    )
