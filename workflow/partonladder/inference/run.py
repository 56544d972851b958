"""A finished nested-sampling run, and what follows from its birth and death contours.

A point is born above one threshold of ln L, and dies at its own ln L. Those two numbers fix the
count of live points at every death, and so the prior volumes X, the evidence and the weights
(Skilling 2006, Bayesian Analysis 1, 833).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import kolmogorov, logsumexp

from .weights import effective_sample_size, systematic_resample

# The map does not reach what lies beyond a fold, which no draw of its own can show. For the
# flexible forms that is about 3% of the posterior, and `health_reach` refuses over twice this.
UNREACHED = 0.05


@dataclass(frozen=True)
class Run:
    """Points in the order of their ln L. `diagnostics` holds plain numbers from the sampler."""

    z: np.ndarray  # [point, d]
    log_l: np.ndarray
    log_l_birth: np.ndarray  # -inf for a draw from the whole prior
    diagnostics: dict[str, Any]
    # In the map's coordinates `log_l` is ln(weight), and this is the data's own -2 ln L.
    mapped_chi2: np.ndarray | None = None

    @property
    def is_mapped(self) -> bool:
        """Was it run in the map's coordinates?"""
        return self.mapped_chi2 is not None

    @property
    def chi2(self) -> np.ndarray:
        """The data's -2 ln L at each point."""
        return -2 * self.log_l if self.mapped_chi2 is None else self.mapped_chi2

    @property
    def best(self) -> np.ndarray:
        """z of the sample that fits the data best."""
        return np.asarray(self.z[np.where(self.weights > 0, self.chi2, np.inf).argmin()])

    @classmethod
    def merge(cls, runs: Sequence["Run"]) -> "Run":
        """Independent runs are together one run with all their live points.

        The count of live points may then vary along it (Higson et al., arXiv:1704.03459).
        """
        z = np.concatenate([run.z for run in runs])
        log_l = np.concatenate([run.log_l for run in runs])
        log_l_birth = np.concatenate([run.log_l_birth for run in runs])
        order = np.argsort(log_l, kind="stable")
        diagnostics = {
            key: sum(run.diagnostics[key] for run in runs)
            for key in ("live_points", "calls", "non_finite")
        }
        fractions = [run.diagnostics["prior_fraction"] for run in runs]
        diagnostics["prior_fraction"] = float(np.mean(fractions))
        (is_mapped,) = {run.is_mapped for run in runs}  # or their likelihoods would differ
        chi2 = np.concatenate([run.chi2 for run in runs])[order] if is_mapped else None
        return cls(z[order], log_l[order], log_l_birth[order], diagnostics, chi2)

    @cached_property
    def live(self) -> np.ndarray:
        """How many points were alive when each one died."""
        born_before = np.searchsorted(np.sort(self.log_l_birth), self.log_l)
        dead_before = np.arange(len(self.log_l))
        return np.asarray(np.maximum(born_before - dead_before, 1))

    @cached_property
    def _log_volumes(self) -> np.ndarray:
        """ln X above each point.

        A death among n live points lowers ln X by 1/n on average, with a spread of 1/n. Taking
        that mean leaves ln Z, not Z, unbiased. dynesty takes the mean of X instead, which gives a
        ln Z higher by about H/2n, for an information H.
        """
        return -np.cumsum(1 / self.live)

    @cached_property
    def _log_mass(self) -> np.ndarray:
        """Each point's part of Z by the trapezoid rule, L_i (X_{i-1} - X_{i+1}) / 2."""
        log_x = np.r_[0, self._log_volumes, -np.inf]
        outer = log_x[:-2]
        inner = log_x[2:]
        return np.asarray(self.log_l + outer + np.log(-np.expm1(inner - outer) / 2))

    @property
    def log_z(self) -> float:
        """The evidence."""
        return float(logsumexp(self._log_mass))

    @cached_property
    def weights(self) -> np.ndarray:
        """Posterior weights that sum to one."""
        return np.asarray(np.exp(self._log_mass - self.log_z))

    @property
    def log_z_err(self) -> float:
        """Each shrinkage's spread of 1/n, propagated to ln Z. It assumes that chains mix.

        A change in the i-th step of ln X scales all later volumes, and takes what they gain from
        the shell at L_i. So ln Z moves by that change times (Z_later - L_i X_i)/Z.
        """
        later = 1 - np.cumsum(self.weights)
        rectangle = np.exp(self.log_l + self._log_volumes - self.log_z)
        from_shrinkage = np.linalg.norm((later - rectangle) / self.live)
        # The trapezoid rule is itself good to 1/n, which is all the error that a flat ln L has.
        from_quadrature = 1 / self.live[0]
        return float(
            np.hypot(np.hypot(from_shrinkage, from_quadrature), UNREACHED * self.is_mapped)
        )

    @property
    def ess(self) -> float:
        """The effective sample size."""
        return effective_sample_size(self.weights)

    def draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Indices of equally weighted posterior draws, in random order."""
        return rng.permutation(systematic_resample(self.weights, count, rng))

    def summary(self) -> dict[str, float]:
        """The evidence, and the posterior's moments of χ² = -2 ln L."""
        kept = self.weights > 0
        weights = self.weights[kept]
        chi2 = self.chi2[kept]
        chi2_mean = float(weights @ chi2)
        chi2_best = float(chi2.min())
        chi2_variance = float(weights @ (chi2 - chi2_mean) ** 2)
        return {
            "log_z": self.log_z,
            "log_z_err": self.log_z_err,
            "chi2_best_sample": chi2_best,
            "chi2_mean": chi2_mean,
            # Two counts of the constrained parameters. With k of them and a Gaussian posterior,
            # χ² - χ²_min has mean k and variance 2k. The second is 2 Var(ln L), the Bayesian model
            # dimensionality (Handley and Lemos, arXiv:1903.06682).
            "complexity": chi2_mean - chi2_best,
            "dimensionality": chi2_variance / 2,
            # H = <ln L> - ln Z, the Kullback-Leibler divergence of the posterior from the prior.
            "information": -chi2_mean / 2 - self.log_z,
            "ess": self.ess,
        }


def insertion_p_value(ranks: np.ndarray, live_points: int) -> float:
    """A Kolmogorov-Smirnov test that new points' ranks among the live ones are uniform.

    They are if the kernel draws from the constrained prior (Fowlie, Handley and Su,
    arXiv:2006.03371).
    """
    observed = np.cumsum(np.bincount(ranks, minlength=live_points)) / len(ranks)
    uniform = np.arange(1, live_points + 1) / live_points
    distance = np.abs(observed - uniform).max()
    return float(kolmogorov(distance * np.sqrt(len(ranks))))
