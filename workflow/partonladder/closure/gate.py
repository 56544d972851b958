"""A gate, the budget of false alarms, and the null distribution of an ensemble's mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

# Each gate's chance of failing a correct machine at one stage. A certificate's add up to 0.83%.
FALSE_ALARMS = {
    "evidence_twin": 5e-4,
    "evidence_doubled": 5e-4,
    "evidence_insertion": 5e-4,
    "l0_best_sample": 1e-4,
    "l1_pull": 1e-3,
    "l1_paired_mean": 7e-4,
    "l1_paired_spread": 5e-4,
    "l1_paired_prior": 5e-4,
    "l1_rank": 5e-4,
    "coverage68": 5e-4,
    "coverage95": 5e-4,
    "coverage_flavours": 1e-3,
    "bias_to_variance": 1e-3,
    "tarp": 5e-4,
    "health_second_opinion": 5e-4,
    "health_posterior": 5e-4,
}
LATTICE = 1024
MORE_WORK = "more sampler.steps or sampler.live_points"


@dataclass(frozen=True)
class Gate:
    """It passes if low <= value <= high. With neither bound it is only a record."""

    gate: str
    value: float
    expected: float | None
    low: float | None
    high: float | None
    meaning: str
    advice: str = ""
    false_alarm: float = 0.0
    label: str = ""
    error: float | None = None
    n_eff: float | None = None
    final: bool = False  # chance cannot fail it, so a failure needs no confirmation

    @property
    def passed(self) -> bool:
        """A value that is not a number fails."""
        above = self.low is None or self.value >= self.low
        return bool(above and (self.high is None or self.value <= self.high))

    def failure(self) -> str:
        """What failed, and what to try."""
        too_low = self.low is not None and self.value < self.low
        limit = f"below {self.low:.4g}" if too_low else f"above {self.high or 0:.4g}"
        return f"{self.gate} is {self.value:.4g}, {limit} ({self.meaning}). Try: {self.advice}."


def sigmas(false_alarm: float) -> float:
    """The two-sided normal threshold."""
    return float(-ndtri(false_alarm / 2))


def agreement_gate(name: str, difference: float, error: float, rate: float, meaning: str) -> Gate:
    """Two evidences that should be equal."""
    limit = sigmas(rate) * error
    return Gate(name, difference, 0, -limit, limit, meaning, MORE_WORK, rate, error=error)


def null_interval(pools: Sequence[np.ndarray], tail: float) -> tuple[float, float]:
    """The range of the mean of one random member from each pool, leaving at most `tail` each side.

    The distribution is an exact convolution on a lattice, so it holds for any number of pools.
    """
    step = max(np.ptp(pool) for pool in pools) / LATTICE or 1.0
    size = (len(pools) + 1) * LATTICE  # more than the sum can reach, and quick to transform
    transform = np.ones(size // 2 + 1, complex)  # of the sum's distribution: a product
    origin = 0.0
    for pool in pools:
        cells = np.rint((pool - pool.min()) / step).astype(int)
        transform *= np.fft.rfft(np.bincount(cells) / len(pool), size)
        origin += pool.min()
    cumulative = np.cumsum(np.fft.irfft(transform, size).clip(0))
    low, high = np.searchsorted(cumulative, [tail, 1 - tail])
    slack = len(pools) / 2  # for the rounding onto the lattice
    return (
        float(origin + (low - slack) * step) / len(pools),
        float(origin + (high + slack) * step) / len(pools),
    )
