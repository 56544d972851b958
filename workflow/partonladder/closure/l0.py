"""The L0 test: on data with no noise, the fit must find the truth, where χ² is zero."""

from dataclasses import replace

import numpy as np
from scipy.special import gammaincinv

from ..inference.fit import Summary
from .experiments import Experiments
from .gate import FALSE_ALARMS, MORE_WORK, Gate
from .two_stage import Outcome, settle

LARGEST_MINIMUM = 0.1  # in χ²


def _best_of_draws(fit: Summary, chance: float) -> float:
    """The χ²/N that the best of ESS posterior draws exceeds with this chance."""
    # On a plateau at χ² = 0, its mean and its variance are zero too.
    mean = max(fit.chi2_mean, 1e-12)
    variance = max(2 * fit.dimensionality, 1e-24)
    # χ² is a sum over directions with unequal weights: take the higher of two gamma laws' floors.
    shapes = np.array([mean / 2, mean**2 / variance])
    # All the draws lie above the quantile q with the chance (1 - q)^ESS.
    quantile = -np.expm1(np.log(chance) / fit.ess)
    return float((gammaincinv(shapes, quantile) * mean / shapes).max()) / fit.n_data


def l0_gates(fit: Summary) -> list[Gate]:
    """No sample sits exactly on the minimum, so the best one and the polished one both count."""
    if fit.perfect is not None:
        # Without noise, an error scale goes to its lower bound, where -2 ln L is not zero.
        levels = ("chi2_min", "chi2_best_sample", "chi2_mean")
        fit = replace(fit, **{name: getattr(fit, name) - fit.perfect for name in levels})
    rate = FALSE_ALARMS["l0_best_sample"]
    return [
        Gate(
            "l0_best_sample",
            fit.chi2_best_sample / fit.n_data,
            _best_of_draws(fit, 0.5),
            None,
            _best_of_draws(fit, rate) + LARGEST_MINIMUM / fit.n_data,
            "the best sample's χ²/N without noise, against the best of ESS draws",
            "a smaller sampler.dlogz, or " + MORE_WORK,
            rate,
        ),
        Gate(
            "l0_polished",
            fit.chi2_min,
            0,
            None,
            max(LARGEST_MINIMUM, 0.05 * fit.chi2_mean),
            "the polished χ² without noise",
            "more sampler.live_points, since the fit ended in the wrong mode",
        ),
    ]


def judge_l0(experiments: Experiments) -> Outcome:
    """One fit, and another if chance could explain a failure."""
    return settle(lambda stage: l0_gates(experiments.l0(stage).summary))
