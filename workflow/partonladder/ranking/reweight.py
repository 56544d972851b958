"""The evidence under a narrower prior, from the full model's weighted samples.

The two models share a likelihood, which cancels in the ratio of their evidences. Equation numbers
are those of Friston and Penny, NeuroImage 56 (2011) 2089.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..forms.priors import Marginal

LEAST_ESS = 50  # with fewer effective samples, the error is itself unreliable


class ReductionError(ValueError):
    """The samples cannot answer for this prior."""


@dataclass(frozen=True)
class Estimate:
    """ln Z(reduced) - ln Z(full), its Monte Carlo error, and the effective sample size."""

    delta_log_z: float
    error: float
    ess: float


def _posterior_mean(weights: np.ndarray, prior_ratio: np.ndarray) -> Estimate:
    """Z(reduced) / Z(full) is the full posterior's mean of the priors' ratio (eq. 3)."""
    bayes_factor = float(weights @ prior_ratio)
    ess = 0.0
    if bayes_factor > 0:
        reduced_weights = weights * prior_ratio / bayes_factor
        ess = float(1 / (reduced_weights**2).sum())
    if ess < LEAST_ESS:
        raise ReductionError(
            f"only {ess:.0f} effective samples of the {LEAST_ESS} needed: refit instead"
        )
    # A weighted mean has the variance Σ w² (r - mean)². Its relative error is its logarithm's.
    error = np.linalg.norm(weights * (prior_ratio / bayes_factor - 1))
    return Estimate(float(np.log(bayes_factor)), float(error), ess)


def reweight(
    samples: Mapping[str, np.ndarray],
    weights: np.ndarray,
    full: Mapping[str, Marginal],
    reduced: Mapping[str, Marginal],
) -> Estimate:
    """Give some parameters the `reduced` priors. The others keep theirs, which cancel (eq. 5)."""
    log_ratio = np.zeros(len(weights))
    for name, marginal in reduced.items():
        narrow = marginal.stated()
        wide = full[name].stated()
        low, high = narrow.support()
        full_low, full_high = wide.support()
        # There are no samples beyond the full prior's bounds (eq. 2).
        if low < full_low - 1e-12 or high > full_high + 1e-12:
            raise ReductionError(f"the reduced prior of {name} leaves the full prior's support")
        log_ratio += narrow.logpdf(samples[name]) - wide.logpdf(samples[name])
    # A sample that rounding has put outside both priors has the ratio 0/0, and counts for nothing.
    prior_ratio = np.exp(np.nan_to_num(log_ratio, nan=-np.inf))
    return _posterior_mean(weights, prior_ratio)


def savage_dickey(
    samples: np.ndarray, weights: np.ndarray, full: Marginal, value: float
) -> Estimate:
    """Fix one parameter: the posterior's density at `value` over the prior's (eq. 6)."""
    prior = full.stated()
    if not prior.pdf(value) > 0:
        raise ReductionError(f"{value} is outside the full prior's support")
    # Each density is a mean over a window. Its bias goes as width², and its noise as
    # (ESS × width)^(-1/2), so a width of σ ESS^(-1/4) keeps the bias below the noise.
    mean = weights @ samples
    sd = np.sqrt(weights @ (samples - mean) ** 2)
    half_width = sd * (weights @ weights) ** 0.25
    in_window = np.abs(samples - value) < half_width
    prior_mass = prior.cdf(value + half_width) - prior.cdf(value - half_width)
    return _posterior_mean(weights, in_window / prior_mass)
