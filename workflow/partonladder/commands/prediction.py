"""A published set's prediction beside the data, and what to know before trusting it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ..config import Config
from ..data.covariance import Covariance
from ..data.dataset import Dataset
from ..errors import InputError
from ..theory.lhapdf_set import LhapdfSet
from ..theory.scale_covariance import scale_sources, with_scale_sources
from ..theory.settings import Z_MASS, Settings
from ..theory.uncertainty import with_theory_uncertainties

SAME_VALUE = 2e-3  # relative: sets round their αs and their masses


@dataclass(frozen=True)
class Prediction:
    """χ² has the experimental covariance: no t0, and no `theory.covariance`."""

    datasets: Sequence[Dataset]
    theory: np.ndarray  # [point]
    with_theory: "Prediction | None" = None  # the same, with missing orders among its sources

    def __post_init__(self) -> None:
        for dataset, theory in self._each_dataset():
            if not np.isfinite(theory).all():
                point = dataset.point_names()[np.isfinite(theory).argmin()]
                raise InputError(f"the set predicts no finite value for {point} of {dataset.name}")

    def _each_dataset(self) -> list[tuple[Dataset, np.ndarray]]:
        ends = np.cumsum([len(dataset) for dataset in self.datasets])
        return list(zip(self.datasets, np.split(self.theory, ends[:-1]), strict=True))

    def chi2_per_point(self) -> float:
        """Over all the points, with the correlations between datasets."""
        data = np.concatenate([dataset.value for dataset in self.datasets])
        return float(np.mean(Covariance(self.datasets).whiten(self.theory - data) ** 2))

    def points(self) -> pd.DataFrame:
        """`index` is the row before cuts, from 0."""
        tables = [
            pd.DataFrame(
                {
                    "dataset": dataset.name,
                    "index": np.flatnonzero(dataset.kept),
                    "data": dataset.value,
                    "theory": theory,
                }
            )
            for dataset, theory in self._each_dataset()
        ]
        return pd.concat(tables, ignore_index=True)

    def by_dataset(self) -> pd.DataFrame:
        """Each dataset as if it were the only one."""
        rows = [
            (dataset.name, len(dataset), Prediction([dataset], theory).chi2_per_point())
            for dataset, theory in self._each_dataset()
        ]
        table = pd.DataFrame(rows, columns=["dataset", "n_data", "chi2_per_point"])
        if self.with_theory:
            table["chi2_per_point_with_theory"] = self.with_theory.by_dataset().chi2_per_point
        return table


def with_missing_orders(prediction: Prediction, config: Config, published: LhapdfSet) -> Prediction:
    """With this set's scale variations, and the stated uncertainty of Drell-Yan at NLO."""
    pdf = partial(published.at_q0, settings=Settings.of(config.theory))
    sources = scale_sources(config, prediction.datasets, pdf)
    datasets = with_scale_sources(with_theory_uncertainties(config, prediction.datasets), sources)
    return replace(prediction, with_theory=Prediction(datasets, prediction.theory))


def review_set(published: LhapdfSet, datasets: Sequence[Dataset], settings: Settings) -> list[str]:
    """Refuse a set that cannot be read at q0, and warn if its own evolution is not the config's."""
    # Now, since the tables may take a minute. They will need the set at more x than this.
    published.at_q0(np.array([max(dataset.x.max() for dataset in datasets)]), settings)

    ours = {
        "OrderQCD": settings.loops - 1,
        "MCharm": settings.masses[0],
        "MBottom": settings.masses[1],
    }
    if np.isclose(settings.alpha_s_scale, Z_MASS, rtol=SAME_VALUE):
        ours["AlphaS_MZ"] = settings.alpha_s
    stated = pd.to_numeric(pd.Series(published.stated), errors="coerce").dropna()
    differences = [
        f"{key} {stated[key]:g} against {value:g}"
        for key, value in ours.items()
        if key in stated and not np.isclose(stated[key], value, rtol=SAME_VALUE)
    ]
    if not differences:
        return []
    return [
        f"{published.first.parent} is read at q0 = {settings.q0:g} GeV and evolved with the"
        f" config's theory, which differs from its own: {', '.join(differences)}"
    ]
