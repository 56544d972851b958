"""What pulls what: the correlated sources, the outlying points, and each dataset on each PDF."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.dataset import OWN
from ...likelihood.problem import Problem
from ...posterior.record import Posterior
from ...ranking.average import AVERAGE
from ...ranking.ladder import Ladder
from ...theory.fk import named_curves

OUTLYING = 3.0  # σ. Chance gives one in 370 points or sources
SENSITIVITY_STRIDE = 2  # of the bands' x, since the curves are smooth


def _in_words(source: str) -> str:
    """nnpdf-data's sources that only one dataset has are numbered, from 0."""
    name = source.removeprefix(OWN)
    return f"number {int(name) + 1}" if name.isdigit() and name != source else name


def nuisances(problem: Problem, predictions: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """The posterior of each source's standard normal parameter, from weighted draws [draw, point].

    Given a draw, it is Gaussian about Sᵀ C⁻¹ r, with the covariance 1 - Sᵀ C⁻¹ S.
    """
    sources = problem.covariance.named_sources()
    shifts = problem.covariance.whiten(sources.shifts)
    best = problem.covariance.whiten((problem.data - predictions).T).T @ shifts
    pull = weights @ best
    variance = 1 - (shifts**2).sum(axis=0) + weights @ (best - pull) ** 2
    names = np.array([dataset.name for dataset in problem.datasets])
    table = pd.DataFrame(
        {
            "source": list(map(_in_words, sources.names)),
            "datasets": ["; ".join(names[has]) for has in sources.has_source.T],
            "pull": pull,
            "sd": np.sqrt(variance.clip(0)),
        }
    )
    return table[sources.shifts.any(axis=0)].sort_values(
        "pull", key=lambda pulls: -pulls.abs(), kind="stable"
    )


def chi2_slopes(problem: Problem, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[draw, dataset]: the change in each one's χ², to first order about the mean prediction."""
    mean = weights @ predictions
    changes = []
    for place in range(len(problem.datasets)):
        rows = problem.rows_of([place])
        whiten = problem.covariance_of([place]).whiten
        deviations = whiten((predictions[:, rows] - mean[rows]).T)
        changes.append(2 * whiten((mean - problem.data)[rows]) @ deviations)
    return np.transpose(changes)


def l2_sensitivity(slopes: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[dataset, x]: the change in its χ² as a PDF [draw, x] rises by 1σ (arXiv:2306.03918)."""
    deviations = values - weights @ values
    sigma = np.sqrt(weights @ deviations**2)
    varies = sigma > 1e-6 * np.abs(values).max(axis=0)
    return np.asarray((slopes.T * weights) @ deviations / np.where(varies, sigma, np.inf))


def _sensitivities(
    problem: Problem, posteriors: list[Posterior], predictions: np.ndarray, weights: np.ndarray
) -> pd.DataFrame:
    first = posteriors[0]
    low, high = problem.x_range
    shown = np.flatnonzero((low <= first.band_x) & (first.band_x <= high))[::SENSITIVITY_STRIDE]
    names = [dataset.name for dataset in problem.datasets]
    slopes = chi2_slopes(problem, predictions, weights)
    parts = []
    for scale, q in enumerate(first.band_q):
        xf = np.concatenate([posterior.band_xf[:, scale][..., shown] for posterior in posteriors])
        for flavour, values in named_curves(xf, charm=bool(xf[:, -1].any())).items():
            place = {"dataset": np.repeat(names, len(shown)), "flavour": flavour, "q": q}
            place["x"] = np.tile(first.band_x[shown], len(names))
            found = l2_sensitivity(slopes, values, weights).ravel()
            parts.append(pd.DataFrame(place | {"sensitivity": found}))
    return pd.concat(parts)


def pull_tables(
    ladder: Ladder, posteriors: Mapping[str, Posterior], problem: Problem, points: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Of the average, or without one of the best model. `points` is the table of predictions."""
    shares = {name: weight for name, weight in ladder.weights.items() if weight}
    model = AVERAGE if shares else ladder.ranked[0].model
    shares = shares or {model: 1.0}
    pooled = [posteriors[name] for name in shares]
    predictions = np.concatenate([posterior.predictions for posterior in pooled])
    counts = np.array([len(posterior.predictions) for posterior in pooled])
    weights = np.repeat(np.array(list(shares.values())) / counts, counts)
    heaviest = next(e for e in ladder.ranked if e.model == max(shares, key=shares.__getitem__))
    as_fitted = replace(problem, tolerance=heaviest.fit.tolerance)

    rows = np.concatenate([np.flatnonzero(dataset.kept) for dataset in problem.datasets])
    own = points[points.model == model].assign(index=rows)
    outliers = own[own.pull.abs() > OUTLYING].sort_values(
        "pull", key=lambda pulls: -pulls.abs(), kind="stable"
    )
    tables = {
        "nuisances": nuisances(as_fitted, predictions, weights),
        "outliers": outliers[["dataset", "index", "x", "q2", "value", "theory", "shift", "pull"]],
        "sensitivities": _sensitivities(problem.stated, pooled, predictions, weights),
    }
    return {name: t.assign(model=model)[["model", *t]] for name, t in tables.items() if len(t)}
