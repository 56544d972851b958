"""The gates on an ensemble of L1 fits: truths from the prior, with noise on their data."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy  # scipy.stats is slow to import, and is then loaded only by the jobs that use it

from ..inference.fit import Summary
from .gate import FALSE_ALARMS, MORE_WORK, Gate, null_interval
from .two_stage import POWER_OF_A_STAGE

Pools = Sequence[Mapping[str, np.ndarray]]  # each fit's statistics: see score.py


def l1_pull(chi2_min: float, n_data: int, d_eff: float) -> float:
    """One fit's χ² against N - d_eff, in standard deviations."""
    freedom = max(n_data - d_eff, 1)  # χ² with k degrees of freedom has variance 2k
    return float((chi2_min - (n_data - d_eff)) / np.sqrt(2 * freedom))


def coverage_error(level: float, n_eff: float) -> float:
    """The binomial error of a coverage from n_eff independent checks."""
    return float(np.sqrt(level * (1 - level) / n_eff))


def _paired(name: str, pools: Sequence[np.ndarray], meaning: str) -> Gate:
    """The truth's statistic minus the posterior's mean, which cancels most of the noise."""
    rate = FALSE_ALARMS[name]
    centred = [pool - pool.mean() for pool in pools]
    value = float(np.mean([pool[0] for pool in centred]))
    return Gate(name, value, 0, *null_interval(centred, rate / 2), meaning, MORE_WORK, rate)


def ranks(pools: Pools, statistic: str) -> np.ndarray:
    """The truth's rank in each pool, between 0 and 1."""
    values = [pool[statistic] for pool in pools]
    return np.array([((v < v[0]).sum() + 0.5) / len(v) for v in values])


def _uniform(name: str, values: np.ndarray, meaning: str) -> Gate:
    rate = FALSE_ALARMS[name]
    law = scipy.stats.kstwo(len(values))
    distance = float(scipy.stats.kstest(values, "uniform").statistic)
    meaning = f"Kolmogorov distance from uniform of {meaning}"
    return Gate(
        name, distance, float(law.median()), None, float(law.isf(rate)), meaning, MORE_WORK, rate
    )


def _pull_gate(fits: Sequence[Summary]) -> Gate:
    # With d_eff = χ²_mean - χ²_min, the excess over N - d_eff is χ²_mean - N. A posterior draw's χ²
    # has exactly N degrees of freedom, and the mean scatters less.
    rate = FALSE_ALARMS["l1_pull"]
    n = fits[0].n_data
    count = len(fits)
    excess = np.mean([fit.tested_mean for fit in fits]) - n
    d_eff = float(np.mean([fit.d_eff for fit in fits]))
    limits = scipy.stats.chi2.ppf([rate / 2, 1 - rate / 2], n * count) / count - n
    value, low, high = (l1_pull(n - d_eff + e, n, d_eff) for e in (excess, *limits))
    meaning = "the ensemble's mean pull of χ²_min against N - d_eff"
    advice = "check the covariance, or " + MORE_WORK
    return Gate("l1_pull", value, 0, low, high, meaning, advice, rate, error=count**-0.5)


def _coverage(name: str, pools: Sequence[np.ndarray], level: float, rate: float) -> Gate:
    low, high = null_interval(pools, rate)
    observed = np.array([pool[0] for pool in pools])
    value = float(observed.mean())
    variance = float(observed.var(ddof=1))
    # Neighbouring x are correlated: n_eff independent checks would scatter as much as one fit's.
    n_eff = level * (1 - level) / variance if variance else None
    label = "calibrated"
    if value < low:
        label = "anti-conservative"
    elif value > high:
        label = "conservative"
    return Gate(
        name,
        value,
        level,
        low,
        None,
        f"share of probe points where the truth is inside the {level:.0%} band",
        MORE_WORK,
        rate,
        label=label,
        error=n_eff and coverage_error(level, n_eff * len(pools)),
        n_eff=n_eff,
    )


def _coverage_gates(pools: Pools) -> list[Gate]:
    gates = []
    for percent in (68, 95):
        name = f"coverage{percent}"
        level = percent / 100
        keys = [k for k in sorted(pools[0]) if k.startswith(name) and all(k in p for p in pools)]
        if not keys:  # no flavour varies, so there is no band to test
            continue
        pooled = [np.mean([pool[key] for key in keys], axis=0) for pool in pools]
        gates.append(_coverage(name, pooled, level, FALSE_ALARMS[name]))
        rate = FALSE_ALARMS["coverage_flavours"] / (2 * len(keys))
        gates += [_coverage(key, [pool[key] for pool in pools], level, rate) for key in keys]
    return gates


def _bias_gates(pools: Pools) -> list[Gate]:
    def ratios(shrinkage: float) -> list[np.ndarray]:
        scores = [pool["scores"] for pool in pools]
        return [((s / shrinkage).clip(s.min(), s.max()) ** 2).mean(axis=1) for s in scores]

    rate = FALSE_ALARMS["bias_to_variance"]
    actual = ratios(1)
    high = null_interval(actual, rate)[1]
    factors = np.arange(98, 0, -2) / 100
    seen = next(
        (s for s in factors if null_interval(ratios(s), 1 - POWER_OF_A_STAGE)[0] > high), 0.0
    )
    meaning = "the truth's squared distance over the bands' variance, in principal components"
    power = (
        "the smallest fractional narrowing of the bands that this ensemble catches 9 times in 10"
    )
    value = float(np.mean([ratio[0] for ratio in actual]))
    return [
        Gate("bias_to_variance", value, 1, None, high, meaning, MORE_WORK, rate),
        Gate("detectable_shrinkage", round(float(1 - seen), 2), None, None, None, power),
    ]


def l1_gates(fits: Sequence[Summary], pools: Pools) -> list[Gate]:
    """Truths from the prior, with noise."""
    chi2 = [pool["chi2"].round(9) for pool in pools]  # so that a plateau has no spread at all
    spread = [(values - values.mean()) ** 2 / (values.var() + 1e-12) for values in chi2]
    radii = [pool["prior_radius"] for pool in pools]
    return [
        _pull_gate(fits),
        _paired("l1_paired_mean", chi2, "mean of χ²(truth) - χ²_mean"),
        _paired("l1_paired_spread", spread, "mean of (χ²(truth) - χ²_mean)² / Var(χ²) - 1"),
        _paired("l1_paired_prior", radii, "mean of |z|²(truth) - |z|²_mean"),
        _uniform("l1_rank", ranks(pools, "chi2_rank"), "the rank of the truth's ln L"),
        *_coverage_gates(pools),
        *_bias_gates(pools),
        _uniform("tarp", ranks(pools, "distance"), "the truth's TARP rank"),
    ]


def planted_records(fits: Sequence[Summary], pools: Pools) -> list[Gate]:
    """A chosen truth is not a draw from the prior, so its figures have no exact null to gate on."""
    wanted = ("l1_pull", "coverage68", "coverage95", "bias_to_variance")
    return [
        Gate(f"planted_{g.gate}", g.value, g.expected, None, None, g.meaning, error=g.error)
        for g in l1_gates(fits, pools)
        if g.gate in wanted
    ]
