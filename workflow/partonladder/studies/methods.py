"""Our band beside those of the Hessian and the Monte Carlo replica methods.

All three fit one model, with the same likelihood and prior, to the real data, to the certificate's
own L1 pseudo-data and to the foreign truths. So only the method differs.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..config import Studies
from ..coverage.fits import DRAWS, ForeignFit
from ..coverage.truths import Truths, probe_x
from ..inference.fit import Fit
from ..inference.fitter import Fitter
from ..inference.quantiles import LEVELS, bands
from ..inference.weights import systematic_resample
from ..posterior.record import Posterior
from ..ranking.average import AVERAGE
from ..results.reader import Results
from ..theory.fk import FLAVOURS, named_curves
from .hessian import HessianFit, best_fit
from .replicas import fit_replicas

BAYESIAN = "bayesian"
REPLICAS = "replicas"
CLOSURE = "closure"
FOREIGN = "foreign"
ALL = "all"
SHOWN = list(named_curves(np.zeros((len(FLAVOURS), 1))))
COVERAGES = ["coverage68", "coverage95"]

Band = Mapping[str, np.ndarray]  # [shown flavour, x] at each of LEVELS


def _shown(xf: np.ndarray) -> np.ndarray:
    """[..., shown flavour, x]."""
    return np.stack(list(named_curves(xf.astype(float)).values()), axis=-2)


@dataclass(frozen=True)
class Experiment:
    """Pseudo-data, with the truth and our own posterior at the probes."""

    name: str  # it fixes the random numbers
    ensemble: str
    truth_name: str
    data: np.ndarray
    truth: np.ndarray  # x·f [flavour, x]
    draws: np.ndarray  # x·f [draw, flavour, x]


def closure_experiments(fitter: Fitter, fits: Iterable[Fit]) -> Iterator[Experiment]:
    """From the certificate's L1 fits."""
    model = fitter.model
    for index, fit in enumerate(fits):
        assert fit.truth is not None
        assert fit.data is not None
        name = f"{CLOSURE} {index}"
        weights = fit.weights[fit.first_sample :]
        chosen = systematic_resample(weights / weights.sum(), DRAWS, fitter.rng("methods", name))
        xf = model.curves(probe_x(model.problem), np.vstack([fit.truth, fit.samples[chosen]]))
        yield Experiment(name, CLOSURE, name, fit.data, xf[0], xf[1:])


def foreign_experiments(truths: Truths, fits: Iterable[ForeignFit]) -> Iterator[Experiment]:
    """From the fits that foreign_truths.csv is made of."""
    for i, fit in enumerate(fits):
        yield Experiment(
            f"{FOREIGN} {i}", FOREIGN, truths.names[i], truths.data[i], truths.xf[i], fit.xf
        )


def standard_bands(
    fitter: Fitter, wanted: Studies, name: str, data: np.ndarray, x: np.ndarray
) -> dict[str, Band]:
    """x·f at q0 by each standard method, for these data."""
    model = fitter.model
    likelihood = fitter.likelihood(data)
    best = best_fit(likelihood, fitter.rng("best fit", name))
    hessian = HessianFit.at(likelihood, best)
    replicas = fit_replicas(fitter, data, best, wanted.replicas, fitter.rng("replica fits", name))

    def curves(z: np.ndarray) -> np.ndarray:
        return _shown(model.curves(x, model.prior.theta(z)))

    found: dict[str, Band] = {
        f"hessian T={t:g}": hessian.band(curves, t) for t in wanted.tolerances
    }
    return found | {REPLICAS: bands(curves(replicas))}


def _scores(band: Band, truth: np.ndarray) -> pd.DataFrame:
    """Means over x, as in foreign_truths.csv: for all the flavours, and then for each."""
    values = {
        f"coverage{level}": (band[f"lo{level}"] <= truth) & (truth <= band[f"hi{level}"])
        for level in (68, 95)
    }
    values["half_width"] = (band["hi68"] - band["lo68"]) / 2
    each = pd.DataFrame({name: value.mean(axis=1) for name, value in values.items()}, index=SHOWN)
    return pd.concat([each.mean().to_frame(ALL).T, each]).rename_axis("flavour").reset_index()


def coverage_table(
    fitter: Fitter, wanted: Studies, experiments: Iterable[Experiment]
) -> pd.DataFrame:
    """A row for each ensemble, method and flavour. Every truth counts alike."""
    parts = []
    for each in experiments:
        by_method: dict[str, Band] = {BAYESIAN: bands(_shown(each.draws))}
        x = probe_x(fitter.model.problem)
        by_method |= standard_bands(fitter, wanted, each.name, each.data, x)
        for method, band in by_method.items():
            scores = _scores(band, _shown(each.truth))
            parts.append(scores.assign(truths=each.ensemble, method=method, truth=each.truth_name))
    rows = []
    place = ["truths", "method", "flavour"]
    for key, own in pd.concat(parts).groupby(place, sort=False):
        by_truth = own.groupby("truth").mean(numeric_only=True)
        scattered = by_truth if len(by_truth) > 1 else own
        row = dict(zip(place, key, strict=True))
        for name in COVERAGES:
            row |= {name: by_truth[name].mean(), f"{name}_err": scattered[name].sem()}
        rows.append(row | {"half_width": by_truth.half_width.mean(), "realisations": len(own)})
    return pd.DataFrame(rows)


def band_table(fitter: Fitter, wanted: Studies, posterior: Posterior) -> pd.DataFrame:
    """Each method's band on the real data, at q0 and at the x of bands.csv."""
    by_method: dict[str, Band] = {BAYESIAN: bands(_shown(posterior.band_xf[:, 0]))}
    by_method |= standard_bands(fitter, wanted, "real", fitter.model.problem.data, posterior.band_x)
    low, high = posterior.x_range
    place = {
        "x": posterior.band_x,
        "q": posterior.band_q[0],
        "in_data_range": (low <= posterior.band_x) & (posterior.band_x <= high),
    }
    parts = [
        pd.DataFrame({"method": method, "flavour": flavour, **place}).assign(
            **{level: band[level][i] for level in LEVELS}
        )
        for method, band in by_method.items()
        for i, flavour in enumerate(SHOWN)
    ]
    return pd.concat(parts, ignore_index=True)


def _width_over_ours(real: pd.DataFrame) -> pd.DataFrame:
    """The median over the data's reach of each 68% band's width, over the Bayesian one's."""
    inside = real[real.in_data_range].assign(width=lambda rows: rows.hi68 - rows.lo68)
    ours = inside[inside.method == BAYESIAN].set_index(["flavour", "x"]).width
    inside = inside.join(ours.replace(0, np.nan).rename("ours"), on=["flavour", "x"])
    inside = inside.assign(real_width=inside.width / inside.ours)
    both = pd.concat([inside.assign(flavour=ALL), inside])
    return both.groupby(["method", "flavour"]).real_width.median().reset_index()


def beside_the_average(
    model: str, results: Results, coverage: pd.DataFrame, real: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """methods.csv and methods_bands.csv: the model's rows, and those of the band that we quote."""
    coverage = coverage.assign(model=model)
    real = real.assign(model=model)
    average = results.rows("bands", model=AVERAGE).query("flavour in @SHOWN and q == q.min()")
    if len(average):
        real = pd.concat([real, average.assign(method=AVERAGE)[real.columns]])
    if len(average) and results.has("foreign_truths"):
        count = coverage.realisations[coverage.truths == FOREIGN].max()
        measured = results.rows("foreign_truths", model=AVERAGE)
        measured = measured.assign(truths=FOREIGN, method=AVERAGE, realisations=count)
        coverage = pd.concat([coverage, measured[coverage.columns]])
    coverage = coverage.merge(_width_over_ours(real), "left", on=["method", "flavour"])
    return coverage, real
