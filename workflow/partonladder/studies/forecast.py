"""What would a planned measurement teach?

A posterior draw stands in for the proton, and pseudo-data are made from it. Weighting the other
draws by their likelihood for those gives the posterior after the measurement, and the mean weight
is the factor on a model's evidence. That fails once few draws carry the weight, which is reported.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from ..data.covariance import Covariance
from ..inference.quantiles import LEVELS, bands
from ..inference.weights import systematic_resample
from ..posterior.record import Posterior
from ..ranking.ladder import Ladder, comparable_log_z
from ..ranking.reweight import LEAST_ESS
from ..theory.fk import named_curves

REALISATIONS = 100
REWEIGHTED = "reweighted"
REFIT = "needs a refit"
MODERATE = 2.5  # a gap in ln Z, on Jeffreys's scale


@dataclass(frozen=True)
class Sample:
    """Distinct draws only, since a copy would pass for one more effective draw."""

    weights: np.ndarray  # [draw]; they sum to one
    predictions: np.ndarray  # [draw, point], whitened, so that the noise is standard normal
    curves: np.ndarray  # x·f [draw, Q, flavour, x]

    @classmethod
    def of(cls, posterior: Posterior, predictions: np.ndarray, covariance: Covariance) -> Self:
        """One model's, with their predictions [draw, point] for the planned measurement."""
        rows = posterior.xf.reshape(len(predictions), -1)[:, ::7]
        _, first, copies = np.unique(rows, axis=0, return_index=True, return_counts=True)
        whitened = covariance.whiten(predictions[first].T).T
        return cls(copies / copies.sum(), whitened, posterior.band_xf[first])

    @classmethod
    def mixed(cls, samples: Mapping[str, "Sample"], shares: Mapping[str, float]) -> Self:
        """The average's. Reweighting it also changes the models' shares, as it should."""
        names = [name for name in samples if shares[name]]
        return cls(
            np.concatenate([shares[name] * samples[name].weights for name in names]),
            np.concatenate([samples[name].predictions for name in names]),
            np.concatenate([samples[name].curves for name in names]),
        )

    def simulate(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The draws that are the truths, and whitened pseudo-data [realisation, point]."""
        truths = systematic_resample(self.weights, count, rng)
        noise = rng.standard_normal((count, self.predictions.shape[1]))
        return truths, self.predictions[truths] + noise

    def reweighted(
        self, data: np.ndarray, truths: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weights [realisation, draw] after these whitened data, and the change in ln Z.

        A truth is left out of its own realisation, or precise data would always find it.
        """
        centre = self.weights @ self.predictions  # so that the expanded square keeps its digits
        predicted = self.predictions - centre
        measured = data - centre
        chi2 = (measured**2).sum(axis=1)[:, None] - 2 * measured @ predicted.T
        chi2 += (predicted**2).sum(axis=1)
        log_prior = np.tile(np.log(self.weights), (len(data), 1))
        if truths is not None:
            log_prior[np.arange(len(data)), truths] = -np.inf
        log_posterior = log_prior - chi2 / 2
        gain = logsumexp(log_posterior, axis=1) - logsumexp(log_prior, axis=1)
        return softmax(log_posterior, axis=1), np.asarray(gain)


def effective_draws(weights: np.ndarray) -> float:
    """As many as 84% of the realisations keep, since each figure is quoted with its 68% range."""
    return float(np.quantile(1 / (weights**2).sum(axis=1), LEVELS["lo68"]))


def half_widths(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of the 68% band of values [draw, x], for each row of weights. As `bands`, with one sort."""
    order = values.T.argsort(axis=1)
    ordered = np.take_along_axis(values.T, order, axis=1)
    each_x = np.arange(len(order))
    widths = []
    for row in weights:
        below = row[order].cumsum(axis=1)
        low, high = ((below < LEVELS[edge]).sum(axis=1) for edge in ("lo68", "hi68"))
        widths.append((ordered[each_x, high] - ordered[each_x, low]) / 2)
    return np.array(widths)


def _unexplained(sample: Sample, values: np.ndarray) -> np.ndarray:
    """The variance of values [draw, x] that the best linear estimate from the new data leaves.

    The posterior's mean is the best estimate of all, so the variance that is to be expected after
    the measurement is at most this. For a Gaussian posterior the two are equal.
    """
    root = np.sqrt(sample.weights)[:, None]
    departures = root * (values - sample.weights @ values)
    predicted = root * (sample.predictions - sample.weights @ sample.predictions)
    # With unit noise, a direction whose predictions spread by s loses s²/(1 + s²) of its variance.
    directions, spreads, _ = np.linalg.svd(predicted, full_matrices=False)
    explained = spreads**2 / (1 + spreads**2) @ (directions.T @ departures) ** 2
    return np.asarray(((departures**2).sum(axis=0) - explained).clip(0))


def _shrinkage(sample: Sample, after: np.ndarray, values: np.ndarray) -> dict[str, np.ndarray]:
    """For one curve [draw, x]. `after` holds the weights of each realisation."""
    now, *later = half_widths(values, np.vstack([sample.weights, after]))
    departures = values - sample.weights @ values
    variance = sample.weights @ departures**2
    expected_variance = (after @ departures**2 - (after @ departures) ** 2).mean(axis=0)
    ratio = bands(np.array(later) / now)
    return {
        "half_width": now,
        "width_ratio": ratio["median"],
        "width_ratio_lo68": ratio["lo68"],
        "width_ratio_hi68": ratio["hi68"],
        "sd_ratio": np.sqrt(expected_variance / variance),
        "sd_ratio_at_most": np.sqrt(_unexplained(sample, values) / variance),
    }


def band_forecast(sample: Sample, like: Posterior, rng: np.random.Generator) -> pd.DataFrame:
    """forecast.csv: each band after the measurement over that before, at the x and Q of `like`."""
    truths, data = sample.simulate(REALISATIONS, rng)
    after, _ = sample.reweighted(data, truths)
    low, high = like.x_range
    parts = []
    with np.errstate(all="ignore"):  # a curve that every model fixes has no ratio
        for scale, q in enumerate(like.band_q):
            xf = sample.curves[:, scale]
            curves = named_curves(xf, charm=bool(xf[:, -1].any()))
            curves["d/u"] = curves["d"] / curves["u"]
            for flavour, values in curves.items():
                place = {"flavour": flavour, "x": like.band_x, "q": q}
                parts.append(pd.DataFrame(place | _shrinkage(sample, after, values)))
    table = pd.concat(parts, ignore_index=True)
    table.insert(3, "in_data_range", table.x.between(low, high))
    reweighted = ["width_ratio", "width_ratio_lo68", "width_ratio_hi68", "sd_ratio"]
    return _with_status(table.assign(effective_draws=effective_draws(after)), reweighted)


def _with_status(table: pd.DataFrame, reweighted: Sequence[str]) -> pd.DataFrame:
    """Figures from too few draws are left empty, since they would look far too good."""
    enough = table.effective_draws >= LEAST_ESS
    table.loc[~enough, list(reweighted)] = np.nan
    return table.assign(status=np.where(enough, REWEIGHTED, REFIT))


def model_forecast(
    samples: Mapping[str, Sample], ladder: Ladder, rng: np.random.Generator
) -> pd.DataFrame:
    """forecast_models.csv: if one model holds the proton, how far would it lead each other one?"""
    log_z = dict(zip(ladder.weights, comparable_log_z(ladder.ranked), strict=True))
    figures = ["gain", "gain_lo68", "gain_hi68", "chance_moderate"]
    rows = []
    for true, own in samples.items():
        truths, data = own.simulate(REALISATIONS, rng)
        own_weights, own_gain = own.reweighted(data, truths)
        for other in (name for name in samples if name != true):
            weights, gain = samples[other].reweighted(data)
            lead = log_z[true] - log_z[other]
            spread = bands(own_gain - gain)
            chance = np.mean(lead + own_gain - gain > MODERATE)
            fewest = min(effective_draws(own_weights), effective_draws(weights))
            gains = [float(spread[level]) for level in ("median", "lo68", "hi68")]
            rows.append((true, other, lead, *gains, chance, fewest))
    table = pd.DataFrame(rows, columns=["truth", "other", "lead", *figures, "effective_draws"])
    return _with_status(table, figures)
