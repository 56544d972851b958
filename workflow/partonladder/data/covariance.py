"""The covariance as a block-diagonal matrix plus correlated sources, and its whitening."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag, solve_triangular
from scipy.linalg.lapack import dpotrf

from ..errors import InputError
from .dataset import Dataset


def _cholesky(matrix: np.ndarray, name: str) -> np.ndarray:
    factor, failed = dpotrf(matrix, lower=True, clean=True)
    if failed:
        raise InputError(
            f"{name}: the covariance is not positive definite, from point {failed} after cuts"
        )
    return np.asarray(factor)


class Covariance:
    """C = B + S Sᵀ. No N × N matrix is formed unless the user supplies one.

    `t0` is a prediction that multiplicative uncertainties scale with, in place of the data
    (Ball et al., arXiv:0912.2276). `extra` is added to the whole matrix.
    """

    def __init__(
        self,
        datasets: Sequence[Dataset],
        t0: np.ndarray | None = None,
        extra: np.ndarray | None = None,
    ) -> None:
        value = np.concatenate([dataset.value for dataset in datasets])
        scale = np.ones(len(value))
        if t0 is not None:
            np.divide(t0, value, out=scale, where=value != 0)
        owners: dict[str, set[int]] = {}
        for dataset in datasets:
            for name in dataset.sources:
                owners.setdefault(name, set()).add(id(dataset))
        index = {name: i for i, name in enumerate(owners)}
        self.sources = np.zeros((len(value), len(index)))
        blocks, start = [], 0
        for dataset in datasets:
            rows = slice(start, start := start + len(dataset))
            shifts = dataset.shifts * np.where(dataset.multiplicative, scale[rows, None], 1)
            np.add.at(self.sources[rows].T, [index[name] for name in dataset.sources], shifts.T)
            variance = (
                dataset.independent[:, 0] ** 2 + (dataset.independent[:, 1] * scale[rows]) ** 2
            )
            block = dataset.covariance if dataset.covariance.size else variance
            if block.ndim == 1 and not block.all():  # such a point has only correlated errors
                private = np.array([owners[name] == {id(dataset)} for name in index], bool)
                block = np.diag(block) + self.sources[rows, private] @ self.sources[rows, private].T
                self.sources[rows, private] = 0
            blocks.append((dataset.name, rows, block))
        if extra is not None:
            total = block_diag(*(np.diag(b) if b.ndim == 1 else b for *_, b in blocks)) + extra
            blocks = [("the data with the theory covariance", slice(None), total)]
        self._factors = [
            (rows, np.sqrt(b) if b.ndim == 1 else _cholesky(b, name)) for name, rows, b in blocks
        ]
        self.independent = np.concatenate([np.diag(b) if b.ndim == 2 else b for *_, b in blocks])
        self._modes, sizes, _ = np.linalg.svd(self._unscale(self.sources), full_matrices=False)
        self._stretch = np.sqrt(1 + sizes**2)

    def _unscale(self, array: np.ndarray) -> np.ndarray:
        parts = [
            (array[rows].T / f).T
            if f.ndim == 1
            else solve_triangular(f, array[rows], lower=True, check_finite=False)
            for rows, f in self._factors
        ]
        return np.concatenate(parts)

    def whiten(self, array: np.ndarray) -> np.ndarray:
        """W·array, where WᵀW is the inverse covariance. The first axis runs over points."""
        scaled = self._unscale(array)
        return np.asarray(
            scaled + (self._modes * (1 / self._stretch - 1)) @ (self._modes.T @ scaled)
        )

    def noise(self, rng: np.random.Generator) -> np.ndarray:
        """One draw, built from the sources themselves so that closure tests `whiten`."""
        unit = rng.standard_normal(len(self.sources))
        parts = [f * unit[rows] if f.ndim == 1 else f @ unit[rows] for rows, f in self._factors]
        return np.asarray(
            np.concatenate(parts) + self.sources @ rng.standard_normal(self.sources.shape[1])
        )

    def shift(self, residual: np.ndarray) -> np.ndarray:
        """The part of the residual that the best fit of the correlated sources accounts for."""
        return np.asarray(self.sources @ (self.whiten(self.sources).T @ self.whiten(residual)))

    @property
    def sigma(self) -> np.ndarray:
        """Each point's total uncertainty."""
        return np.asarray(np.sqrt(self.independent + (self.sources**2).sum(axis=1)))

    @property
    def log_det(self) -> float:
        """ln det C."""
        diagonals = [f if f.ndim == 1 else np.diag(f) for _, f in self._factors]
        return float(2 * np.log(np.concatenate([*diagonals, self._stretch])).sum())
