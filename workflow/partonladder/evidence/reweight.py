"""The evidence under a narrower prior, from the full model's weighted samples."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..forms.priors import Marginal

LEAST_ESS = 50


class ReductionError(ValueError):
    """The samples cannot answer for this prior."""


@dataclass(frozen=True)
class Estimate:
    """ln Z(reduced) - ln Z(full), its Monte Carlo error, and the effective sample size."""

    delta_log_z: float
    error: float
    ess: float


def _posterior_mean(weights: np.ndarray, ratio: np.ndarray) -> Estimate:
    mean = float(weights @ ratio)
    ess = float(1 / ((weights * ratio / mean) ** 2).sum()) if mean > 0 else 0.0
    if ess < LEAST_ESS:
        raise ReductionError(
            f"only {ess:.0f} effective samples of the {LEAST_ESS} needed: refit instead"
        )
    return Estimate(float(np.log(mean)), float(np.linalg.norm(weights * (ratio / mean - 1))), ess)


def reweight(
    samples: Mapping[str, np.ndarray],
    weights: np.ndarray,
    full: Mapping[str, Marginal],
    reduced: Mapping[str, Marginal],
) -> Estimate:
    """The posterior mean of the priors' ratio (Friston and Penny 2011, eq. 3)."""
    log_ratio = np.zeros(len(weights))
    for name, marginal in reduced.items():
        new, old = marginal.stated(), full[name].stated()
        (low, high), (wall_low, wall_high) = new.support(), old.support()
        if low < wall_low - 1e-12 or high > wall_high + 1e-12:
            raise ReductionError(f"the reduced prior of {name} leaves the full prior's support")
        log_ratio += new.logpdf(samples[name]) - old.logpdf(samples[name])
    return _posterior_mean(weights, np.exp(np.nan_to_num(log_ratio, nan=-np.inf)))


def savage_dickey(
    samples: np.ndarray, weights: np.ndarray, full: Marginal, value: float
) -> Estimate:
    """Fix one parameter: the posterior's density at `value` over the prior's.

    The density is a mean over a window narrow enough for its bias to stay below its noise.
    """
    stated = full.stated()
    if not stated.pdf(value) > 0:
        raise ReductionError(f"{value} is outside the full prior's support")
    spread = np.sqrt(weights @ (samples - weights @ samples) ** 2)
    width = spread * (weights @ weights) ** 0.25
    inside = np.abs(samples - value) < width
    return _posterior_mean(
        weights, inside / (stated.cdf(value + width) - stated.cdf(value - width))
    )
