"""How often each model's band, and the average's, holds the planted protons."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..closure.gate import null_interval
from ..inference.weights import apportion
from ..ranking.average import AVERAGE, model_weights, with_average, with_log_g
from ..ranking.entry import Entry
from ..theory.fk import named_curves
from .fits import ForeignFit, read_fits
from .truths import Truths

ALL = "all"  # the mean over the flavours
# A band is too narrow if its coverage is below the least wanted, and chance does not explain that.
LEAST_COVERAGE = {68: 0.60, 95: 0.90}
# How often chance may accuse a correct band: over all the flavours, and in any single one.
FALSE_ALARMS_OVERALL = 0.015
FALSE_ALARMS_BY_FLAVOUR = 0.01
SCORES = ["weight", "bias", "coverage68", "coverage95"]


def _curves(xf: np.ndarray) -> np.ndarray:
    """[..., named flavour, x]."""
    return np.stack(list(named_curves(xf.astype(float)).values()), axis=-2)


def _by_flavour(values: np.ndarray) -> np.ndarray:
    """The mean over x of values [..., flavour, x]: over all the flavours, and then for each."""
    each = values.mean(axis=-1)
    return np.concatenate([each.mean(axis=-1, keepdims=True), each], axis=-1)


def _held(band: Mapping[str, np.ndarray], level: int, curves: np.ndarray) -> np.ndarray:
    return _by_flavour((band[f"lo{level}"] <= curves) & (curves <= band[f"hi{level}"]))


def _held_by_chance(band: Mapping[str, np.ndarray], level: int, draws: np.ndarray) -> np.ndarray:
    """Of the band's own draws. One that sets an edge would be outside the band of the others."""
    low, high = band[f"lo{level}"], band[f"hi{level}"]
    return _by_flavour(((low < draws) & (draws < high)) | (low == high))


def _pooled(draws: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    """Equally weighted draws of the mixture. Each model's are in random order."""
    counts = apportion(np.array(list(weights.values())), min(map(len, draws.values())))
    return np.concatenate([draws[m][:count] for m, count in zip(weights, counts, strict=True)])


def score_realisation(
    xf: np.ndarray, fits: Mapping[str, ForeignFit], priors: Mapping[str, float]
) -> pd.DataFrame:
    """For each model and the average, a row for each flavour."""
    log_z = np.array([fit.log_z for fit in fits.values()])
    log_z = with_log_g(log_z, np.array([fit.log_g for fit in fits.values()]))
    weights = dict(zip(fits, model_weights(log_z, [priors[name] for name in fits]), strict=True))
    truth = _curves(xf)
    draws = {model: _curves(fit.xf) for model, fit in fits.items()}
    parts = []
    for model, band in with_average(draws, weights).items():
        half_width = (band["hi68"] - band["lo68"]) / 2
        # A curve that a model fixes has no width, and misses the truth by any number of them.
        with np.errstate(all="ignore"):
            bias = np.nan_to_num(np.abs(band["median"] - truth) / half_width, posinf=np.inf)
        columns = {
            "model": model,
            "flavour": [ALL, *named_curves(xf)],
            "weight": weights.get(model, 1.0),
            "bias": _by_flavour(bias),
            "half_width": _by_flavour(half_width),
        }
        own = _pooled(draws, weights) if model == AVERAGE else draws[model]
        for level in LEAST_COVERAGE:
            columns[f"coverage{level}"] = held = _held(band, level, truth)
            # If the band is right, the truth is just one more draw, and any could have been it.
            by_chance = np.vstack([held, _held_by_chance(band, level, own)])
            columns[f"by_chance{level}"] = list(by_chance.T)
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts)


def score_realisations(
    truths: Truths, entries: Sequence[Entry], folders: Mapping[str, Path]
) -> pd.DataFrame:
    """A row for each realisation, model and flavour. `folders` hold these entries' fits."""
    priors = {entry.model: entry.prior_weight for entry in entries}
    fits = zip(*(read_fits(folders[name], truths) for name in priors), strict=True)
    parts = []
    for index, found in enumerate(fits):
        by_model = dict(zip(priors, found, strict=True))
        scores = score_realisation(truths.xf[index], by_model, priors)
        parts.append(scores.assign(realisation=index, truth=truths.names[index]))
    # The rows for all the flavours come first.
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def _least_by_chance(scores: pd.DataFrame, level: int, false_alarms: float) -> float:
    """The mean coverage that a correct band falls below this seldom.

    A band tends to miss a truth at many x at once, so the lower tail is far longer than a
    Gaussian's. A truth is one trial however often it was planted, since it is missed alike.
    """
    by_truth = scores.groupby("truth", sort=False)[f"by_chance{level}"]
    return null_interval([np.concatenate(list(own)) for _, own in by_truth], false_alarms)[0]


def _summary(scores: pd.DataFrame, false_alarms: float) -> dict[str, object]:
    """Of one model and flavour. Every truth counts alike, however often it was planted."""
    by_truth = scores.groupby("truth", sort=False).mean(numeric_only=True)
    # Protons differ far more than draws of the noise do. With one, only the noise can be seen.
    scattered = by_truth if len(by_truth) > 1 else scores
    row: dict[str, object] = {}
    too_narrow = False
    for level, least in LEAST_COVERAGE.items():
        name = f"coverage{level}"
        coverage = by_truth[name].mean()
        row |= {name: coverage, f"{name}_err": scattered[name].sem()}
        # Not that error: the narrower a band, the more it scatters, which would then excuse it.
        rate = false_alarms / len(LEAST_COVERAGE)
        too_narrow |= bool(coverage < least and coverage < _least_by_chance(scores, level, rate))
    return row | {
        "bias": by_truth.bias.mean(),
        "half_width": by_truth.half_width.mean(),
        "weight": by_truth.weight.mean(),
        "worst_truth": by_truth.coverage68.idxmin(),
        "worst_coverage68": by_truth.coverage68.min(),
        "too_narrow": too_narrow,
    }


def coverage_tables(scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Over all the truths, and for each."""
    flavours = set(scores.flavour) - {ALL}
    rows = []
    for (model, flavour), own in scores.groupby(["model", "flavour"], sort=False):
        rate = FALSE_ALARMS_OVERALL if flavour == ALL else FALSE_ALARMS_BY_FLAVOUR / len(flavours)
        rows.append({"model": model, "flavour": flavour, **_summary(own, rate)})
    each = scores.groupby(["model", "flavour", "truth"], sort=False)
    by_truth = each[[*SCORES, "half_width"]].mean().assign(realisations=each.size()).reset_index()
    return {"foreign_truths": pd.DataFrame(rows), "foreign_truths_each": by_truth}
