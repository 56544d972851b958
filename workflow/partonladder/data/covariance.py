"""The covariance as a block-diagonal matrix plus correlated sources, and its whitening."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, solve_triangular
from scipy.linalg.lapack import dpotrf

from .dataset import OWN, Dataset
from .singular import (
    is_singular,
    last_digit,
    point_names,
    refuse_exact_points,
    refuse_negative,
    refuse_singular,
    require_finite_t0,
)


class Block(NamedTuple):
    """A square block on the diagonal of a matrix. A diagonal block is kept as a vector."""

    rows: np.ndarray  # the indices of its points
    entries: np.ndarray

    @property
    def is_diagonal(self) -> bool:
        """Whether `entries` is only the diagonal."""
        return self.entries.ndim == 1

    def diagonal(self) -> np.ndarray:
        """As a vector."""
        return self.entries if self.is_diagonal else np.diag(self.entries)

    def dense(self) -> np.ndarray:
        """As a matrix."""
        return np.diag(self.entries) if self.is_diagonal else self.entries

    def cholesky(self) -> "Block":
        """The lower triangular L with L Lᵀ equal to this block, which must not be singular."""
        if self.is_diagonal:
            return Block(self.rows, np.sqrt(self.entries))
        factor, _ = dpotrf(self.entries, lower=True, clean=True)
        return Block(self.rows, np.asarray(factor))

    def times(self, array: np.ndarray) -> np.ndarray:
        """This block times its rows of the array."""
        part = array[self.rows]
        return (part.T * self.entries).T if self.is_diagonal else self.entries @ part

    def solve(self, array: np.ndarray) -> np.ndarray:
        """The inverse of this lower triangular block, times its rows of the array."""
        part = array[self.rows]
        if self.is_diagonal:
            return (part.T / self.entries).T
        return solve_triangular(self.entries, part, lower=True, check_finite=False)


class Stretch(NamedTuple):
    """What correlated sources do to some points, in units of their independent uncertainties."""

    rows: np.ndarray
    directions: np.ndarray  # [point, direction], orthonormal
    factors: np.ndarray  # [direction]

    @classmethod
    def of(cls, rows: np.ndarray, sources: np.ndarray) -> "Stretch":
        """From [point, source] in those units."""
        used = sources[:, sources.any(axis=0)]
        directions, sizes, _ = np.linalg.svd(used, full_matrices=False)
        return cls(rows, directions, np.sqrt(1 + sizes**2))

    def applied(self, array: np.ndarray, power: int) -> np.ndarray:
        """To its own rows of an array. The power -1 undoes it."""
        along = (self.directions.T @ array).T * (self.factors**power - 1)
        return np.asarray(array + self.directions @ along.T)


def _correlated(blocks: Sequence[Block], sources: np.ndarray) -> list[np.ndarray]:
    """The rows of each group of blocks that sources tie together. Apart, they cost far less."""
    groups: list[tuple[np.ndarray, np.ndarray]] = []  # rows, and whether each source moves them
    for block in blocks:
        rows = block.rows
        has = sources[rows].any(axis=0)
        apart = []
        for other_rows, other_has in groups:
            if (has & other_has).any():
                rows = np.r_[other_rows, rows]
                has = has | other_has
            else:
                apart.append((other_rows, other_has))
        groups = [*apart, (rows, has)]
    return [rows for rows, has in groups if has.any()]


def _rows_of(datasets: Sequence[Dataset]) -> list[np.ndarray]:
    ends = np.cumsum([len(dataset) for dataset in datasets])
    return np.split(np.arange(ends[-1]), ends[:-1])


class Sources(NamedTuple):
    """The datasets' correlated uncertainties, each once."""

    shifts: np.ndarray  # S [point, source]
    has_source: np.ndarray  # [dataset, source]
    names: list[str]


def _correlated_sources(datasets: Sequence[Dataset], scale: np.ndarray) -> Sources:
    identities = [
        [(place if name.startswith(OWN) else None, name) for name in dataset.sources]
        for place, dataset in enumerate(datasets)
    ]
    column = {source: i for i, source in enumerate(dict.fromkeys(chain(*identities)))}
    sources = np.zeros((len(scale), len(column)))
    has_source = np.zeros((len(datasets), len(column)), bool)
    for place, (dataset, rows) in enumerate(zip(datasets, _rows_of(datasets), strict=True)):
        columns = np.array([column[source] for source in identities[place]], int)
        shifts = dataset.shifts * np.where(dataset.multiplicative, scale[rows, None], 1)
        np.add.at(sources, np.ix_(rows, columns), shifts)  # one dataset may list a source twice
        has_source[place, columns] = True
    return Sources(sources, has_source, [name for _, name in column])


def _own_block(dataset: Dataset, rows: np.ndarray, scale: np.ndarray) -> Block:
    if dataset.covariance.size:
        return Block(rows, dataset.covariance)
    additive, multiplicative = dataset.independent.T
    return Block(rows, additive**2 + (multiplicative * scale[rows]) ** 2)


def _joined(blocks: Sequence[Block], sources: np.ndarray) -> Block:
    """One block for the points of these, with what these sources [point, source] add to them."""
    rows = np.concatenate([block.rows for block in blocks])
    entries = block_diag(*(block.dense() for block in blocks)) + sources[rows] @ sources[rows].T
    return Block(rows, entries)


def _split(datasets: Sequence[Dataset], scale: np.ndarray) -> tuple[list[Block], np.ndarray]:
    """B and S such that C = B + S Sᵀ. B has a block for each dataset, and must have an inverse.

    So where a point has only correlated uncertainties, the sources that no other dataset has move
    into its block. If those are not enough, so do the rest of its dataset's sources, and the block
    then spans every dataset that has one of them.
    """
    sources, has_source, _ = _correlated_sources(datasets, scale)
    blocks = []
    spanned = np.zeros(sources.shape[1], bool)  # [source]
    for dataset, rows, its in zip(datasets, _rows_of(datasets), has_source, strict=True):
        block = _own_block(dataset, rows, scale)
        if block.is_diagonal and not block.entries.all():
            own = its & (has_source.sum(axis=0) == 1)
            block = _joined([block], sources[:, own])
            sources[:, own] = 0
            if is_singular(block.entries):
                spanned |= its & ~own
        blocks.append(block)
    if not spanned.any():
        return blocks, sources

    from scipy.sparse.csgraph import connected_components  # slow to import

    count, group_of = connected_components(has_source[:, spanned] @ has_source[:, spanned].T)
    groups = [[blocks[i] for i in np.flatnonzero(group_of == group)] for group in range(count)]
    blocks = [_joined(group, sources[:, spanned]) if group[1:] else group[0] for group in groups]
    sources[:, spanned] = 0
    return blocks, sources


def _by_point(blocks: Sequence[Block], parts: Sequence[np.ndarray]) -> np.ndarray:
    """The blocks' parts of an array, put together in the order of the points."""
    stacked = np.concatenate(parts)
    ordered = np.empty_like(stacked)
    ordered[np.concatenate([block.rows for block in blocks])] = stacked
    return ordered


def _refuse_singular_blocks(
    datasets: Sequence[Dataset], blocks: Sequence[Block], rounding: np.ndarray, subject: str
) -> None:
    place_of = np.repeat(np.arange(len(datasets)), [len(dataset) for dataset in datasets])
    for block in blocks:
        if not block.is_diagonal:
            members = [datasets[place] for place in np.unique(place_of[block.rows])]
            names = " and ".join(dataset.name for dataset in members)
            refuse_singular(
                block.entries, rounding[block.rows], point_names(members), f"{subject} of {names}"
            )


class Covariance:
    """C = B + S Sᵀ. No N × N matrix is formed unless the user supplies one.

    B holds the independent uncertainties, and each column of S a correlated source. With B = L Lᵀ
    and the singular-value decomposition L⁻¹S = U Σ Vᵀ,

        C = L (1 + U Σ² Uᵀ) Lᵀ:

    in units of B, the sources stretch the few directions U by √(1 + Σ²) and leave the others alone.

    Multiplicative uncertainties that scale with the data bias a fit low, so they scale with the
    fixed prediction `t0` (Ball et al., arXiv:0912.2276). `extra` is added to the whole matrix, and
    `more_sources` [point, source] to S.
    """

    def __init__(
        self,
        datasets: Sequence[Dataset],
        t0: np.ndarray | None = None,
        extra: np.ndarray | None = None,
        more_sources: np.ndarray | None = None,
    ) -> None:
        value = np.concatenate([dataset.value for dataset in datasets])
        points = point_names(datasets)
        subject = "the covariance" if t0 is None else "the t0 covariance"
        scale = np.ones(len(value))
        if t0 is not None:
            require_finite_t0(t0, points)
            np.divide(t0, value, out=scale, where=value != 0)

        self._unsplit = partial(_correlated_sources, datasets, scale)
        blocks, self.sources = _split(datasets, scale)
        self.independent = _by_point(blocks, [block.diagonal() for block in blocks])
        rounding = np.zeros(len(value))  # of the variances that were read from files
        for dataset, rows in zip(datasets, _rows_of(datasets), strict=True):
            if dataset.covariance.size:
                rounding[rows] = last_digit(np.diag(dataset.covariance))
        _refuse_singular_blocks(datasets, blocks, rounding, subject)

        if extra is not None:
            total_sigma = np.sqrt(self.sigma**2 + np.abs(np.diag(extra)))
            refuse_negative(extra, total_sigma, points)
            total = np.array(extra, float)
            for block in blocks:
                total[np.ix_(block.rows, block.rows)] += block.dense()
            rounding += last_digit(np.diag(extra))
            refuse_singular(total, rounding, points, f"{subject} plus the theory covariance")
            blocks = [Block(np.arange(len(value)), total)]
            self.independent = np.diag(total).copy()
        refuse_exact_points(value, self.independent, self.sources, points, subject)
        if more_sources is not None:
            self.sources = np.hstack([self.sources, more_sources])

        self._factors = [block.cholesky() for block in blocks]
        scaled = self._in_units_of_b(self.sources)
        self._stretches = [Stretch.of(rows, scaled[rows]) for rows in _correlated(blocks, scaled)]

    def _in_units_of_b(self, array: np.ndarray) -> np.ndarray:
        """L⁻¹ · array."""
        return _by_point(self._factors, [factor.solve(array) for factor in self._factors])

    def whiten(self, array: np.ndarray) -> np.ndarray:
        """W · array, where WᵀW = C⁻¹, so that χ² = |W r|². The first axis runs over points.

        W = (1 + U (1/√(1 + Σ²) - 1) Uᵀ) L⁻¹ undoes first B and then the stretch.
        """
        scaled = self._in_units_of_b(array)
        for stretch in self._stretches:
            scaled[stretch.rows] = stretch.applied(scaled[stretch.rows], power=-1)
        return scaled

    def unwhiten(self, array: np.ndarray) -> np.ndarray:
        """W⁻¹ · array."""
        stretched = np.array(array, float)
        for stretch in self._stretches:
            stretched[stretch.rows] = stretch.applied(stretched[stretch.rows], power=1)
        return _by_point(self._factors, [factor.times(stretched) for factor in self._factors])

    def noise(self, rng: np.random.Generator) -> np.ndarray:
        """One draw, built from the sources themselves so that closure tests `whiten`."""
        of_points = rng.standard_normal(len(self.sources))
        of_sources = rng.standard_normal(self.sources.shape[1])
        independent = _by_point(self._factors, [each.times(of_points) for each in self._factors])
        return np.asarray(independent + self.sources @ of_sources)

    def shift(self, residual: np.ndarray) -> np.ndarray:
        """The part of the residual r that the correlated sources account for.

        Their nuisance parameters fit best at Sᵀ C⁻¹ r.
        """
        nuisance_parameters = self.whiten(self.sources).T @ self.whiten(residual)
        return np.asarray(self.sources @ nuisance_parameters)

    def named_sources(self) -> Sources:
        """Those that the datasets state, including any that have moved into B."""
        return self._unsplit()

    @property
    def sigma(self) -> np.ndarray:
        """Each point's total uncertainty."""
        return np.asarray(np.sqrt(self.independent + (self.sources**2).sum(axis=1)))

    @property
    def log_det(self) -> float:
        """ln det C = 2 ln det L + ln det(1 + Σ²)."""
        diagonals = [factor.diagonal() for factor in self._factors]
        stretches = [stretch.factors for stretch in self._stretches]
        return float(2 * np.log(np.concatenate([*diagonals, *stretches])).sum())
