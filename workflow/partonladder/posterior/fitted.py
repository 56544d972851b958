"""The data that a posterior has seen, as far as other data may share their systematics."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ..data.covariance import Covariance
from ..data.dataset import Dataset, as_arrays, from_arrays
from ..files import read_arrays, write_arrays
from ..likelihood.problem import Problem


def _points(dataset: Dataset) -> set[tuple[float, ...]]:
    return set(map(tuple, np.column_stack([dataset.x, dataset.q2, dataset.value]).tolist()))


@dataclass(frozen=True)
class FittedData:
    """All that their covariance is made of."""

    datasets: Sequence[Dataset]
    t0: np.ndarray
    theory_covariance: np.ndarray  # empty if there is none
    tolerance_sources: np.ndarray  # [point, source]
    tolerance: float = 1.0  # each model's own, which the ladder has

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """Those of the config's own theory."""
        assert problem.t0 is not None
        assert problem.tolerance_sources is not None
        extra = np.empty((0, 0)) if problem.theory_covariance is None else problem.theory_covariance
        return cls(problem.datasets, problem.t0, extra, problem.tolerance_sources)

    def write(self, path: Path) -> None:
        """As HDF5, without the datasets' names."""
        others = {
            key: getattr(self, key) for key in ("t0", "theory_covariance", "tolerance_sources")
        }
        write_arrays(path, as_arrays(self.datasets) | others, compressed=True)

    @classmethod
    def read(cls, path: Path, names: Sequence[str], tolerance: float) -> Self:
        """Refuses a damaged file."""
        arrays = read_arrays(path)
        others = arrays["t0"], arrays["theory_covariance"], arrays["tolerance_sources"]
        return cls(from_arrays(arrays, names), *others, tolerance)

    @property
    def data(self) -> np.ndarray:
        """The measured values."""
        return np.concatenate([dataset.value for dataset in self.datasets])

    def overlaps(self, other: Dataset) -> bool:
        """Is any of its points among these?"""
        return any(_points(other) & _points(dataset) for dataset in self.datasets)

    def shares_with(self, other: Dataset) -> bool:
        """Do they have a correlated source in common?"""
        return any(set(other.shared_sources) & set(d.shared_sources) for d in self.datasets)

    def covariance_with(self, other: Dataset) -> Covariance:
        """Of these as they were fitted, and then the other's points with their stated errors."""
        more = (0, len(other))
        extra = np.pad(self.theory_covariance, more) if self.theory_covariance.size else None
        widening = np.sqrt(self.tolerance**2 - 1) * np.pad(self.tolerance_sources, (more, (0, 0)))
        return Covariance([*self.datasets, other], np.r_[self.t0, other.value], extra, widening)
