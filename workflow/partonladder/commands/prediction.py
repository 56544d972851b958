"""A published set's prediction beside the data, and what to know before trusting it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from ..config import Config
from ..data.covariance import Covariance
from ..data.dataset import Dataset
from ..posterior.confrontation import Confrontation, Predicted
from ..theory.fk import Theory
from ..theory.lhapdf_set import LhapdfSet
from ..theory.scale_covariance import scale_sources, with_scale_sources
from ..theory.settings import Z_MASS, Settings
from ..theory.uncertainty import with_theory_uncertainties

SAME_VALUE = 2e-3  # relative: sets round their αs and their masses


def confront_set(
    published: LhapdfSet, datasets: Sequence[Dataset], theory: Theory, settings: Settings
) -> Confrontation:
    """χ² has the experimental covariance: no t0, and no `theory.covariance`."""
    central = theory.predict(published.at_q0(theory.x, settings))
    deviations = np.zeros((0, len(central)))
    if published.members:
        members = theory.predict(published.members_at_q0(theory.x, settings))
        deviations = published.deviations(central, members)
    ends = np.cumsum([len(dataset) for dataset in datasets])[:-1]
    parts = np.split(central, ends), np.hsplit(deviations, ends)
    return Confrontation.of(list(map(Predicted.alone, datasets, *parts)))


def chi2_per_point(datasets: Sequence[Dataset], points: pd.DataFrame) -> float:
    """Over these datasets' points, with the correlations between them."""
    own = points[points.dataset.isin([dataset.name for dataset in datasets])]
    return float(np.mean(Covariance(datasets).whiten((own.theory - own.data).to_numpy()) ** 2))


def with_missing_orders(
    datasets: Sequence[Dataset], config: Config, published: LhapdfSet
) -> list[Dataset]:
    """With this set's scale variations, and the stated uncertainty of Drell-Yan at NLO."""
    pdf = partial(published.at_q0, settings=Settings.of(config.theory))
    sources = scale_sources(config, datasets, pdf)
    return with_scale_sources(with_theory_uncertainties(config, datasets), sources)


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
