"""A prediction at other scales, to estimate its missing higher orders (arXiv:1906.10698).

The factorisation scale is varied as in that paper's Eq. 3.32: the splitting functions are expanded
in αs at a multiple of the evolution's scale, and the PDFs at q0 stay as they are. The
renormalisation scale is that of αs in the hard cross section. So the first probes only the
evolution, which all processes share, and the second only one process's own series.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .observables import Operation
from .settings import Settings

SCALE_FACTORS = (0.5, 1.0, 2.0)
DOWN, CENTRAL, UP = range(len(SCALE_FACTORS))
RUNNING_STEPS = 8

# x·f [flavour, x] at q0, at any x.
Pdf = Callable[[np.ndarray], np.ndarray]


def beta_function(flavours: np.ndarray) -> np.ndarray:
    """β0, β1 and β2 in da/d ln μ² = -(β0 a² + β1 a³ + β2 a⁴), where a = αs/4π."""
    beta0 = 11 - 2 / 3 * flavours
    beta1 = 102 - 38 / 3 * flavours
    beta2 = 2857 / 2 - 5033 / 18 * flavours + 325 / 54 * flavours**2
    return np.array([beta0, beta1, beta2])


def run_coupling(a: np.ndarray, beta: np.ndarray, factor: float) -> np.ndarray:
    """a at `factor` times its scale, across no threshold. 1/a is nearly linear in ln μ²."""
    step = 2 * np.log(factor) / RUNNING_STEPS

    def slope(inverse: np.ndarray) -> np.ndarray:
        return np.asarray(beta[0] + beta[1] / inverse + beta[2] / inverse**2)

    inverse = 1 / a
    for _ in range(RUNNING_STEPS):
        midpoint = inverse + step / 2 * slope(inverse)
        inverse = inverse + step * slope(midpoint)
    return np.asarray(1 / inverse)


@dataclass(frozen=True)
class Series:
    """A block's values as a sum over the powers of αs(Q), from the zeroth to at most the second."""

    terms: np.ndarray  # [power, factorisation scale, point], each with its power of αs
    q: np.ndarray  # [point], in GeV
    alpha_s: np.ndarray  # [point], at Q

    def varied(self, settings: Settings) -> np.ndarray:
        """[factorisation scale, renormalisation scale, point].

        With a(Q) = a(μ) + β0 ln(μ²/Q²) a(μ)² + ..., the series is written in a(μ) and cut where it
        was cut before. The flavours are those at Q, as in the coefficient functions.
        """
        beta = beta_function(3 + np.searchsorted(settings.thresholds, self.q, side="right"))
        a = self.alpha_s / (4 * np.pi)
        values = []
        for factor in SCALE_FACTORS:
            terms = self.terms.copy()
            if len(terms) > 2:
                terms[2] += beta[0] * 2 * np.log(factor) * a * terms[1]
            ratio = run_coupling(a, beta, factor) / a
            values.append(sum(ratio**power * term for power, term in enumerate(terms)))
        return np.stack(values, axis=1)


@dataclass(frozen=True)
class Varied:
    """One dataset's predictions. Datasets of one process share their renormalisation scale."""

    process: str
    values: np.ndarray  # [factorisation scale, renormalisation scale, point]

    @classmethod
    def of(cls, process: str, operation: Operation, blocks: Sequence[np.ndarray]) -> "Varied":
        """Both parts of a ratio take the same scales."""
        if operation is Operation.RATIO:
            numerator, denominator = blocks
            return cls(process, numerator / denominator)
        (block,) = blocks
        return cls(process, block)

    def nine_point_sources(self) -> dict[str, np.ndarray]:
        """The shifts [point] of independent sources that add up to the 9-point covariance.

        With Δ(f, r) the change from the central prediction, that covariance is

            1/4 Σ(f, r) Δ(f, r) Δ'(f, r)   within a process, and between two
            1/12 Σ(f = ±) [Σ(r) Δ(f, r)] [Σ(r) Δ'(f, r)] + 1/8 [Σ(r) Δ(0, r)] [Σ(r) Δ'(0, r)].

        The second line is one shared source for each f. What it lacks of the first is the scatter
        of Δ about its mean over r, which the process's own sources carry.
        """
        shifts = self.values - self.values[CENTRAL, CENTRAL]
        own = f"renormalisation scale of {self.process}"
        sources = {}
        for where, label in ((DOWN, "halved"), (UP, "doubled")):
            down, central, up = shifts[where]
            factorisation = f"factorisation scale {label}"
            sources[factorisation] = (down + central + up) / np.sqrt(12)
            sources[f"{own}: slope, {factorisation}"] = (up - down) / np.sqrt(8)
            sources[f"{own}: curvature, {factorisation}"] = (up + down - 2 * central) / np.sqrt(24)
        down, _, up = shifts[CENTRAL]
        sources["renormalisation scales: curvature"] = (up + down) / np.sqrt(8)
        sources[f"{own}: slope"] = (up - down) / np.sqrt(8)
        return sources
