"""The tables of the average: each model's bands and predictions, and their mixture's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...inference.quantiles import LEVELS, bands
from ...likelihood.problem import Problem
from ...posterior.record import Posterior
from ...ranking.average import AVERAGE, with_average
from ...ranking.ladder import Ladder
from ...theory.fk import FLAVOURS, named_curves
from .comparison import other_sets
from .points import with_kinematics, with_reach

COLUMNS = ["model", "flavour", "x", "q", *LEVELS]
COLUMNS += ["mean", "var_within", "var_between", "in_data_range"]

Weights = Mapping[str, float]


def _rows(
    quantities: Mapping[str, Mapping[str, np.ndarray]], weights: Weights, **shared: Any
) -> Iterator[pd.DataFrame]:
    """`quantities` holds, for each model, the draws of each named curve."""
    for name in next(iter(quantities.values())):
        by_model = {model: curves[name] for model, curves in quantities.items()}
        for model, band in with_average(by_model, weights).items():
            yield pd.DataFrame({"model": model, "flavour": name, **shared, **band})


def _with_prior_share(
    table: pd.DataFrame, posteriors: Mapping[str, Posterior], weights: Weights
) -> pd.DataFrame:
    """Each 68% band at q0 over the same band before the data. The average keeps its weights."""
    first = next(iter(posteriors.values()))
    curves = {
        model: named_curves(posterior.prior_xf, charm=True)
        for model, posterior in posteriors.items()
    }
    place = ["model", "flavour", "x", "q"]
    before = pd.concat(_rows(curves, weights, x=first.band_x, q=first.band_q[0]))
    before = table[place].merge(before, how="left", on=place)
    prior_width = (before.hi68 - before.lo68).replace(0, np.nan).to_numpy()
    return table.assign(prior_share=(table.hi68 - table.lo68) / prior_width)


def _pdf_tables(
    posteriors: Mapping[str, Posterior], weights: Weights, problem: Problem, compare: Sequence[str]
) -> dict[str, pd.DataFrame]:
    first = next(iter(posteriors.values()))
    x = first.band_x
    low, high = problem.x_range
    pdfs: list[pd.DataFrame] = []
    derived: list[pd.DataFrame] = []
    shows_charm = []
    for scale, q in enumerate(first.band_q):
        charm = any(posterior.has_charm(scale) for posterior in posteriors.values())
        curves = {
            model: named_curves(d.band_xf[:, scale], charm) for model, d in posteriors.items()
        }
        place = {"x": x, "q": q, "in_data_range": (low <= x) & (x <= high)}
        pdfs += _rows(curves, weights, **place)
        with np.errstate(all="ignore"):
            ratios = {model: {"d/u": c["d"] / c["u"]} for model, c in curves.items()}
            derived += _rows(ratios, weights, **place)
        shows_charm.append(charm)
    others = list(
        other_sets(compare, {*posteriors, AVERAGE}, x, first.band_q.tolist(), shows_charm)
    )
    momenta = {
        model: {f"momentum {name}": posterior.momentum[:, [i]] for i, name in enumerate(FLAVOURS)}
        for model, posterior in posteriors.items()
    }
    derived += _rows(momenta, weights, q=first.band_q[0])
    priors = [
        pd.DataFrame({"model": model, "flavour": name, "x": x, **bands(values)})
        for model, posterior in posteriors.items()
        for name, values in named_curves(posterior.prior_xf).items()
    ]
    tables = {
        "bands": _with_prior_share(pd.concat(pdfs)[COLUMNS], posteriors, weights),
        "derived": pd.concat(derived)[COLUMNS].rename(columns={"flavour": "quantity"}),
        "prior_bands": pd.concat(priors),
    }
    if others:
        tables["comparison"] = pd.concat(others)
    return tables


def _data_tables(
    posteriors: Mapping[str, Posterior], weights: Weights, problem: Problem
) -> dict[str, pd.DataFrame]:
    covariance = problem.covariance
    names = np.concatenate([[dataset.name] * len(dataset) for dataset in problem.datasets])
    own_covariances = [problem.covariance_of([i]) for i in range(len(problem.datasets))]
    predictions = {model: posterior.predictions for model, posterior in posteriors.items()}
    points = []
    chi2s = []
    for model, band in with_average(predictions, weights).items():
        residual = problem.data - band["mean"]
        shift = covariance.shift(residual)  # the part that correlated systematics explain
        columns = {
            "model": model,
            "dataset": names,
            "x": problem.column("x"),
            "q2": problem.column("q2"),
            "value": problem.data,
            "sigma": covariance.sigma,
            "theory": band["mean"],
            "lo68": band["lo68"],
            "hi68": band["hi68"],
            "shift": shift,
            "pull": (residual - shift) / np.sqrt(covariance.independent),
        }
        points.append(pd.DataFrame(columns))
        for dataset, own in zip(problem.datasets, own_covariances, strict=True):
            chi2 = (own.whiten(residual[names == dataset.name]) ** 2).sum()
            chi2s.append((model, dataset.name, len(dataset), chi2))
    return {
        "predictions": pd.concat(points),
        "datasets": pd.DataFrame(chi2s, columns=["model", "dataset", "n_data", "chi2"]),
    }


def band_tables(
    ladder: Ladder, posteriors: Mapping[str, Posterior], problem: Problem, compare: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """`posteriors` holds the ranked models, best first. `compare` names LHAPDF sets."""
    tables = {"bands": pd.DataFrame(columns=[*COLUMNS, "prior_share"])}
    if posteriors:
        tables = _pdf_tables(posteriors, ladder.weights, problem, compare)
        tables |= _data_tables(posteriors, ladder.weights, problem)
        tables["predictions"] = with_kinematics(tables["predictions"], problem.datasets)
        tables["datasets"] = with_reach(tables["datasets"], problem)
    complete = (tables["bands"].model != AVERAGE) | (not ladder.missing)
    tables["bands"].insert(len(COLUMNS), "complete", complete)
    return tables
