"""One experiment's points and uncertainties, whatever their source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files import read_arrays, write_arrays

MOST_POINTS = 20_000
# A lepton's or a jet's rapidity overstates that of the whole final state, and could give x > 1.
LARGEST_PROBED_X = 0.75
# How the name of a source starts that only its own dataset has. It is not the dataset's name,
# which is the user's label and must reach no result.
OWN = "own:"


@dataclass(frozen=True)
class Dataset:
    """A measurement, with nothing on how to predict it.

    Uncertainties are absolute. Sources with the same name are one source, in any dataset, unless
    that name starts with `OWN`.
    """

    name: str
    observable: str  # what was measured, as nnpdf-data or the config names it; empty if unsaid
    x: np.ndarray  # Bjorken's x, or in a hadron collision the smaller momentum fraction
    q2: np.ndarray  # GeV²
    y: np.ndarray  # the inelasticity; NaN if it is not given
    value: np.ndarray
    independent: np.ndarray  # [point, (additive, multiplicative)], each summed in quadrature
    sources: list[str]  # the names of the correlated uncertainties
    multiplicative: np.ndarray  # [source]: whether it scales with the prediction
    shifts: np.ndarray  # [point, source]: what one standard deviation of a source does
    covariance: np.ndarray  # [point, point], used as it is; empty if there is none
    kept: np.ndarray  # [uncut point]: whether it passed the cuts
    # Only hadron collisions have these two. Their Q² is the squared mass, plus any pT².
    rapidity: np.ndarray = field(default_factory=lambda: np.empty(0))
    sqrt_s: np.ndarray = field(default_factory=lambda: np.empty(0))  # GeV
    # The user's own have this too: [point, (rapidity, mass, pT), (lower, upper)], or NaN.
    bins: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.value)

    @property
    def is_hadronic(self) -> bool:
        """Whether two hadrons collide, so that a prediction is bilinear in the PDFs."""
        return bool(self.sqrt_s.size)

    @property
    def shared_sources(self) -> list[str]:
        """Those that other datasets may have too."""
        return [name for name in self.sources if not name.startswith(OWN)]

    @property
    def probed_x(self) -> np.ndarray:
        """Every x that the points feel, which in a hadron collision is two for each."""
        if not self.is_hadronic:
            return self.x
        larger = self.x * np.exp(2 * np.abs(self.rapidity))
        return np.r_[self.x, np.minimum(larger, LARGEST_PROBED_X)]

    def point_names(self) -> list[str]:
        """Each point as messages call it: its place before cuts, from 1, and its kinematics."""
        places = np.flatnonzero(self.kept) + 1
        return [
            f"point {place} (x = {x:g}, Q² = {q2:g})"
            for place, x, q2 in zip(places, self.x, self.q2, strict=True)
        ]

    def cut(self, q2_min: float, w2_min: float) -> "Dataset":
        """The points with Q² and W² above these values, where power corrections are small."""
        # The squared mass of the hadronic final state, neglecting that of the target.
        w2 = self.q2 * (1 - self.x) / self.x
        passes = (self.q2 > q2_min) & (w2 > w2_min)
        if not passes.any():
            raise InputError(
                f"dataset {self.name}: the cuts Q² > {q2_min:g} and Q²(1-x)/x > {w2_min:g}"
                f" leave none of its {len(self)} points"
            )
        return self.keeping(passes)

    def keeping(self, passes: np.ndarray) -> "Dataset":
        """The points where this mask is true."""
        kept = self.kept.copy()
        kept[self.kept] = passes
        covariance = self.covariance
        if covariance.size and not passes.all():  # it may take gigabytes, so copy it only if cut
            covariance = covariance[np.ix_(passes, passes)]
        return replace(
            self,
            x=self.x[passes],
            q2=self.q2[passes],
            y=self.y[passes],
            value=self.value[passes],
            independent=self.independent[passes],
            shifts=self.shifts[passes],
            covariance=covariance,
            kept=kept,
            rapidity=self.rapidity[passes] if self.is_hadronic else self.rapidity,
            sqrt_s=self.sqrt_s[passes] if self.is_hadronic else self.sqrt_s,
            bins=self.bins[passes] if self.bins.size else self.bins,
        )


# A name is the user's label. It affects no result, so renaming a dataset leaves its file valid.
STORED_FIELDS = [field.name for field in fields(Dataset) if field.name != "name"]


def as_arrays(datasets: Sequence[Dataset]) -> dict[str, Any]:
    """Without their names."""
    return {
        f"{i}.{field}": getattr(dataset, field)
        for i, dataset in enumerate(datasets)
        for field in STORED_FIELDS
    }


def from_arrays(arrays: Mapping[str, Any], names: Sequence[str]) -> list[Dataset]:
    """The reverse, under these names."""
    return [
        Dataset(name, **{field: arrays[f"{i}.{field}"] for field in STORED_FIELDS})
        for i, name in enumerate(names)
    ]


def write_datasets(path: Path, datasets: Sequence[Dataset]) -> None:
    """As one HDF5 file."""
    write_arrays(path, as_arrays(datasets))


def read_datasets(path: Path, names: Sequence[str]) -> list[Dataset]:
    """What `write_datasets` wrote, under these names."""
    return from_arrays(read_arrays(path), names)
