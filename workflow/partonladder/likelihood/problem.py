"""Everything that the models of one ladder share: data, theory and covariance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.covariance import Covariance
from ..data.dataset import Dataset
from ..theory.fk import FLAVOURS, Theory

# How the proton's and the deuteron's higher-twist terms enter each fixed-target observable.
HIGHER_TWIST = {
    "f2_proton": (1, 0),
    "photon_exchange_proton": (1, 0),
    "f2_deuteron": (0, 1),
    "f2_deuteron_over_proton": (-1, 1),
}


@dataclass(frozen=True)
class Compressed:
    """χ² = |matrix · features - basisᵀ · whitened data|² + a constant, to rounding error.

    The features are x·f in the flavour combinations that the data feel, node by node, then the
    predictions that are ratios, then the higher-twist parameters.
    """

    combinations: np.ndarray  # [combination, flavour]
    numerators: np.ndarray  # [ratio, node × combination]
    denominators: np.ndarray
    basis: np.ndarray
    matrix: np.ndarray


@dataclass(frozen=True)
class Problem:
    """`t0` is the frozen prediction that multiplicative uncertainties scale with."""

    datasets: Sequence[Dataset]
    theory: Theory
    t0: np.ndarray | None = None
    theory_covariance: np.ndarray | None = None
    higher_twist_nodes: Sequence[float] = ()

    def column(self, name: str) -> np.ndarray:
        """One attribute of every point."""
        return np.concatenate([getattr(dataset, name) for dataset in self.datasets])

    @cached_property
    def data(self) -> np.ndarray:
        """The measured values."""
        return self.column("value")

    @property
    def x_range(self) -> tuple[float, float]:
        """The reach of the data."""
        return float(self.column("x").min()), float(self.column("x").max())

    @cached_property
    def covariance(self) -> Covariance:
        """The covariance that every fit uses."""
        return Covariance(self.datasets, self.t0, self.theory_covariance)

    @cached_property
    def higher_twist(self) -> np.ndarray:
        """[point, parameter]: t0 · H(x)/Q², with H linear between nodes, for p and then d."""
        nodes, x = self.higher_twist_nodes, self.column("x")
        hats = np.array([np.interp(x, nodes, unit) for unit in np.eye(len(nodes))]).reshape(
            -1, len(x)
        )
        shares = [
            np.tile(HIGHER_TWIST.get(d.observable, (0, 0)), (len(d), 1)) for d in self.datasets
        ]
        size = (self.data if self.t0 is None else self.t0) / self.column("q2")
        return np.einsum("pt,np,p->ptn", np.concatenate(shares), hats, size).reshape(len(x), -1)

    def only(self, chosen: Sequence[int]) -> "Problem":
        """Some of the datasets, with their part of the same covariance."""
        keep = np.concatenate([np.full(len(d), i in chosen) for i, d in enumerate(self.datasets)])
        theory, extra = self.theory, self.theory_covariance
        ratios = keep[theory.ratios]
        rows = (np.cumsum(keep) - 1)[theory.ratios[ratios]]
        return Problem(
            [self.datasets[i] for i in sorted(chosen)],
            Theory(theory.x, theory.weights[keep], rows, theory.denominators[ratios]),
            None if self.t0 is None else self.t0[keep],
            None if extra is None else extra[np.ix_(keep, keep)],
            self.higher_twist_nodes,
        )

    @property
    def log_g(self) -> float:
        """The Gaussian's normalisation, which ln L leaves out."""
        return -0.5 * (len(self.data) * float(np.log(2 * np.pi)) + self.covariance.log_det)

    def chi2(self, prediction: np.ndarray, data: np.ndarray) -> np.ndarray:
        """χ² of predictions [..., point], without any compression."""
        return np.asarray((self.covariance.whiten((prediction - data).T) ** 2).sum(axis=0))

    @cached_property
    def compressed(self) -> Compressed:
        """Whiten once and keep the numerical rank, so that a call's cost does not grow with N."""
        theory, n = self.theory, len(self.data)
        blocks = np.concatenate([theory.weights, theory.denominators]).transpose(0, 2, 1)
        scaled = blocks / np.linalg.norm(blocks, axis=(1, 2), keepdims=True).clip(1e-300)
        _, sizes, combinations = np.linalg.svd(
            scaled.reshape(-1, len(FLAVOURS)), full_matrices=False
        )
        combinations = combinations[sizes > 1e-12 * sizes[0]]
        flat = (blocks @ combinations.T).reshape(len(blocks), -1)
        linear, placed = flat[:n].copy(), np.zeros((n, len(theory.ratios)))
        linear[theory.ratios] = 0
        placed[theory.ratios, np.arange(len(theory.ratios))] = 1
        white = self.covariance.whiten(np.hstack([linear, placed, self.higher_twist]))
        basis, sizes, modes = np.linalg.svd(white, full_matrices=False)
        keep = sizes > 1e-13 * sizes[0]
        matrix = sizes[keep, None] * modes[keep]
        return Compressed(combinations, flat[theory.ratios], flat[n:], basis[:, keep], matrix)
