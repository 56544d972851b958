"""A central PDF plus a weighted sum of basis PDFs, read from a file."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import jax.numpy as jnp
import numpy as np

from ..theory.fk import FLAVOURS, PIDS
from .form import Flavours, Form, Parameters
from .priors import Normal

LARGEST_FILE_MB = 200  # 300 parameters at 1000 nodes take 34


def _read(file: Path) -> tuple[np.ndarray, list[int], np.ndarray]:
    """x, pids and xf, after checking that they fit together."""
    with Path(file).open("rb") as opened:
        if not zipfile.is_zipfile(opened):
            raise ValueError(f"{file} is not a .npz file")
    with np.load(file) as stored:
        if sum(member.file_size for member in stored.zip.infolist()) > LARGEST_FILE_MB * 1e6:
            raise ValueError(f"{file} unpacks to more than the limit of {LARGEST_FILE_MB} MB")
        if missing := {"x", "pids", "xf"} - set(stored):
            raise ValueError(f"{file} has no array named {min(missing)}")
        x = stored["x"]
        pids = stored["pids"].ravel().tolist()
        xf = stored["xf"]
    if not all(array.dtype.kind in "fiu" and np.isfinite(array).all() for array in (x, xf)):
        raise ValueError(f"{file}: x and xf must hold finite real numbers")
    if x.ndim != 1 or len(x) < 2:
        raise ValueError(f"{file}: x must be a list of two or more nodes")
    if not set(pids) <= set(PIDS) or len(set(pids)) < len(pids):
        raise ValueError(f"{file}: pids must be distinct, and among {PIDS}")
    if xf.shape[1:] != (len(pids), len(x)) or len(xf) < 2:
        raise ValueError(f"{file}: xf must have the shape (1 + parameters, pids, x)")
    if (np.diff([0, *x]) <= 0).any() or x[-1] > 1:
        raise ValueError(f"{file}: x must increase, between 0 and 1")
    return x, pids, xf


@dataclass
class Linear(Form):
    """`file` is a .npz with x [node], pids [flavour] and xf [1 + parameter, flavour, node].

    Curves are cubic splines in ln x, constant below the first node and zero above the last.
    """

    file: Path
    sum_rules: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.file, str | Path):
            raise ValueError(f"file must be the path of a .npz file, not {self.file!r}")
        self.files = (Path(self.file),)
        self._x, pids, self._xf = _read(self.file)
        self._flavours = [FLAVOURS[PIDS.index(pid)] for pid in pids]
        # Each basis PDF is taken to be a one-standard-deviation shift.
        self.prior = {f"w{i}": Normal(0, 1) for i in range(1, len(self._xf))}

    def xf(self, x: np.ndarray, p: Parameters) -> Flavours:
        """x·f at q0."""
        from scipy.interpolate import CubicSpline  # slow to import

        spline = CubicSpline(np.log(self._x), self._xf, axis=2)
        basis = spline(np.log(np.maximum(x, self._x[0]))) * (x <= self._x[-1])
        weights = jnp.asarray([1.0, *(p[name] for name in self.prior)])  # 1 is the central PDF's
        curves = jnp.tensordot(weights, basis, 1)
        return dict(zip(self._flavours, curves, strict=True))
