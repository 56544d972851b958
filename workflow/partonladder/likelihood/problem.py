"""Everything that a model meets: data, theory and covariance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data.covariance import Covariance
from ..data.dataset import Dataset
from ..theory.coupling import Coupling
from ..theory.deuteron import deuteron_terms
from ..theory.fk import FLAVOURS, Theory
from ..theory.higher_twist import higher_twist_terms

# Singular values below these fractions of the largest are rounding error, and are dropped.
FLAVOUR_CUTOFF = 1e-12
RANK_CUTOFF = 1e-13


@dataclass(frozen=True)
class Compressed:
    """χ² = |matrix · features - basisᵀ · whitened data|² + a constant, to rounding error.

    The features are x·f in the flavour combinations that the data feel, node by node, then the
    predictions that are ratios, then the corrections' sizes, then the hadronic predictions.
    """

    combinations: np.ndarray  # [combination, flavour]
    numerators: np.ndarray  # [ratio, node × combination]
    denominators: np.ndarray  # [ratio, node × combination]
    basis: np.ndarray  # [point, rank], orthonormal
    matrix: np.ndarray  # [rank, feature]
    # With a sampled αs, each correction's size is its nuisance times reads · x·f + read_offsets.
    reads: np.ndarray | None = None  # [correction, node × combination]
    read_offsets: np.ndarray | None = None


def _flavour_combinations(blocks: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the flavours that the blocks [row, node, flavour] depend on.

    Photon exchange, for one, does not tell a quark from its antiquark.
    """
    # Every row counts alike, whatever its units.
    norms = np.linalg.norm(blocks, axis=(1, 2), keepdims=True).clip(1e-300)
    stacked = (blocks / norms).reshape(-1, len(FLAVOURS))
    _, singular_values, combinations = np.linalg.svd(stacked, full_matrices=False)
    return combinations[singular_values > FLAVOUR_CUTOFF * singular_values[0]]


def _factorise(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An orthonormal basis and a matrix whose product is the design, in its numerical rank."""
    u, s, v_transposed = np.linalg.svd(design, full_matrices=False)
    significant = s > RANK_CUTOFF * s.max(initial=0)
    return u[:, significant], s[significant, None] * v_transposed[significant]


def _factorise_beside(design: np.ndarray, hadronic: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for both side by side, with zeros between datasets that are not correlated.

    The hadronic columns have full rank, so a QR factorisation serves them, and it is sparse.
    """
    count = hadronic.shape[1]
    used = np.flatnonzero(design.any(axis=0))  # nodes that only hadronic tables have are not
    q, r = np.linalg.qr(np.hstack([hadronic, design[:, used]]))
    r[np.abs(r) < RANK_CUTOFF * np.linalg.norm(r, axis=0)] = 0
    rotation, rest = _factorise(r[count:, count:])
    matrix = np.zeros((len(rest) + count, design.shape[1] + count))
    matrix[: len(rest), used] = rest
    matrix[len(rest) :, used] = r[:count, count:]
    matrix[len(rest) :, -count:] = r[:count, :count]
    return np.hstack([q[:, count:] @ rotation, q[:, :count]]), matrix


@dataclass(frozen=True)
class Problem:
    """`t0` is the frozen prediction that multiplicative uncertainties scale with."""

    datasets: Sequence[Dataset]
    theory: Theory
    t0: np.ndarray | None = None
    theory_covariance: np.ndarray | None = None
    higher_twist_nodes: Sequence[float] = ()
    deuteron_nodes: Sequence[float] = ()
    coupling: Coupling | None = None  # if αs is sampled
    error_scales: Sequence[str] = ()  # each dataset's parameter, if they have any
    experiments: Sequence[int] = ()  # each dataset's; if none is given, each is its own
    tolerance: float = 1.0
    tolerance_sources: np.ndarray | None = None  # [point, source]: see tolerance.py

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
        x = self.column("probed_x")
        return float(x.min()), float(x.max())

    @cached_property
    def covariance(self) -> Covariance:
        """The covariance that every fit uses."""
        return Covariance(self.datasets, self.t0, self.theory_covariance, self.widening)

    @property
    def widening(self) -> np.ndarray:
        """The correlated sources [point, source] that the tolerance adds."""
        if self.tolerance == 1 or self.tolerance_sources is None:
            return np.zeros((len(self.data), 0))
        used = self.tolerance_sources.any(axis=0)
        return np.asarray(np.sqrt(self.tolerance**2 - 1) * self.tolerance_sources[:, used])

    @cached_property
    def stated(self) -> "Problem":
        """Without the tolerance."""
        return self if self.tolerance == 1 else replace(self, tolerance=1.0)

    @property
    def experiment_groups(self) -> list[list[int]]:
        """The places of each experiment's datasets."""
        of_datasets = self.experiments or range(len(self.datasets))
        return [
            [place for place, its in enumerate(of_datasets) if its == experiment]
            for experiment in dict.fromkeys(of_datasets)
        ]

    @cached_property
    def corrections(self) -> np.ndarray:
        """[point, correction]: what a unit of each adds. Higher twists, the deuteron, and αs."""
        prediction = self.data if self.t0 is None else self.t0
        terms = [
            higher_twist_terms(self.datasets, self.higher_twist_nodes, prediction),
            deuteron_terms(self.datasets, self.deuteron_nodes, prediction),
        ]
        return np.hstack([*terms, self.coupling.shapes] if self.coupling else terms)

    @cached_property
    def reads(self) -> tuple[np.ndarray, np.ndarray]:
        """Weights [correction, flavour, node] on x·f, and offsets. Only those of αs are not 1."""
        assert self.coupling
        others = self.corrections.shape[1] - len(self.coupling.offsets)
        weights = np.pad(self.coupling.reads, ((others, 0), (0, 0), (0, 0)))
        return weights, np.r_[np.ones(others), self.coupling.offsets]

    @property
    def scale_names(self) -> list[str]:
        """The distinct parameters that scale the uncertainties."""
        return list(dict.fromkeys(self.error_scales))

    @cached_property
    def scale_groups(self) -> np.ndarray:
        """[scale, point]: whether it acts on that point."""
        of_points = np.repeat(self.error_scales, list(map(len, self.datasets)))
        return np.array([of_points == name for name in self.scale_names])

    def rows_of(self, chosen: Sequence[int]) -> np.ndarray:
        """Whether each point belongs to one of these datasets."""
        is_chosen = np.isin(np.arange(len(self.datasets)), chosen)
        return np.repeat(is_chosen, list(map(len, self.datasets)))

    def _with_data_of(self, chosen: Sequence[int]) -> "Problem":
        """Its theory is still that of all the points."""
        keep = self.rows_of(chosen)
        places = sorted(chosen)
        extra = self.theory_covariance
        sources = self.tolerance_sources
        return replace(
            self,
            datasets=[self.datasets[i] for i in places],
            t0=None if self.t0 is None else self.t0[keep],
            theory_covariance=None if extra is None else extra[np.ix_(keep, keep)],
            error_scales=[self.error_scales[i] for i in places if self.error_scales],
            experiments=[self.experiments[i] for i in places if self.experiments],
            tolerance_sources=None if sources is None else sources[keep],
        )

    def covariance_of(self, chosen: Sequence[int]) -> Covariance:
        """Some of the datasets' part of the same covariance."""
        return self._with_data_of(chosen).covariance

    def only(self, chosen: Sequence[int]) -> "Problem":
        """Some of the datasets, with that part."""
        keep = self.rows_of(chosen)
        return replace(
            self._with_data_of(chosen),
            theory=self.theory.at_points(keep),
            coupling=self.coupling.at_points(keep) if self.coupling else None,
        )

    @property
    def log_g(self) -> float:
        """ln G = -½ ln det(2πC): the Gaussian's normalisation, which ln L = -χ²/2 leaves out."""
        return -0.5 * (len(self.data) * float(np.log(2 * np.pi)) + self.covariance.log_det)

    def chi2(self, prediction: np.ndarray, data: np.ndarray) -> np.ndarray:
        """χ² of predictions [..., point], without any compression."""
        whitened = self.covariance.whiten((prediction - data).T)
        return np.asarray((whitened**2).sum(axis=0))

    @cached_property
    def compressed(self) -> Compressed:
        """Whiten once and keep the numerical rank, so that a call's cost does not grow with N.

        The prediction is linear in the features f, so χ² = |A f - d|² for whitened A and d. With
        the singular-value decomposition A = U S Vᵀ, that is |S Vᵀ f - Uᵀ d|² plus the squared
        part of d outside U, which no f can change.
        """
        theory = self.theory
        points = len(self.data)
        ratios = len(theory.ratios)

        blocks = np.concatenate([theory.weights, theory.denominators]).transpose(0, 2, 1)
        combinations = np.eye(len(FLAVOURS)) if theory.hadronic else _flavour_combinations(blocks)
        reduced = (blocks @ combinations.T).reshape(len(blocks), -1)

        # A ratio is not linear in x·f, so its whole prediction is a feature of its own.
        of_pdfs = reduced[:points].copy()
        of_pdfs[theory.ratios] = 0
        of_ratios = np.zeros((points, ratios))
        of_ratios[theory.ratios, np.arange(ratios)] = 1
        design = self.covariance.whiten(np.hstack([of_pdfs, of_ratios, self.corrections]))

        if theory.hadronic:
            hadronic = theory.hadronic_points
            of_hadronic = np.zeros((points, len(hadronic)))
            of_hadronic[hadronic, np.arange(len(hadronic))] = 1
            basis, matrix = _factorise_beside(design, self.covariance.whiten(of_hadronic))
        else:
            basis, matrix = _factorise(design)
        reads = read_offsets = None
        if self.coupling:
            weights, read_offsets = self.reads
            reads = (weights.transpose(0, 2, 1) @ combinations.T).reshape(len(weights), -1)
        return Compressed(
            combinations=combinations,
            numerators=reduced[theory.ratios],
            denominators=reduced[points:],
            basis=basis,
            matrix=matrix,
            reads=reads,
            read_offsets=read_offsets,
        )
