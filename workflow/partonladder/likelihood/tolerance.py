"""A tolerance T that the data measure.

Real experiments disagree by more than their stated errors, and they do so where it matters: in the
few directions that a PDF can follow. So each experiment's errors widen by T in those directions
alone. That is a proper likelihood, with the covariance C + (T² - 1) S Sᵀ for some more correlated
sources S, and its evidence measures T.

"A PDF" is here a very flexible proton that is no model of the ladder. So T is the same for every
model, and cannot make up for a form that is too stiff.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..forms.process import LENGTH, bumps
from ..records import ArrayRecord
from ..theory.fk import FLAVOURS
from .problem import Problem

SCANNED = np.geomspace(1, 10, 25).round(2).tolist()  # a step widens a band by under 10%
# Consistent data gain this much in ln Z at most once in 140 tries: twice the gain is then half the
# time zero, and else χ² with one degree of freedom.
CLEARLY = 3.0

# The flexible proton is a rough one, with the shapes of the Les Houches benchmark (arXiv:
# hep-ph/0204316), to each of whose parts a Gaussian process is added. By part: the flavours that it
# adds to, and its A, a and b in A xᵃ (1 - x)ᵇ.
PARTS = [
    (("g",), 1.7, -0.1, 5),
    (("u",), 5.1, 0.8, 3),
    (("d",), 3.1, 0.8, 4),
    (("u", "ubar"), 0.19, -0.1, 7),
    (("d", "dbar"), 0.19, -0.1, 6),
    (("s",), 0.08, -0.1, 6),
    (("sbar",), 0.08, -0.1, 6),
    (("c", "cbar"), 0.02, -0.1, 5),  # the benchmark has none
]
KNOTS = np.arange(0, 3.9, LENGTH / 3)  # down to x = 1e-6
NUDGE = 1e-5  # of the finite differences, in the prior's widths
MOST_STEPS = 30  # of Gauss and Newton. Only ratios and hadronic points need more than one
SETTLED = 0.1  # a step's gain in χ²
SMALLEST_SOURCE = 0.1  # an experiment that narrows a direction by under 0.5% gets no source there


def flexible_proton(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """x·f [flavour, x] at its centre, and what each standard normal parameter adds [mode, ...]."""
    process = bumps(KNOTS, x)
    centre = np.zeros((len(FLAVOURS), len(x)))
    modes = []
    for flavours, size, a, b in PARTS:
        adds_to = np.isin(FLAVOURS, flavours)[:, None]
        centre += adds_to * size * x**a * (1 - x) ** b
        # The process is as large as its part, and falls more slowly, since the power b is a guess.
        modes.append(adds_to * (size * x**a * (1 - x) ** (b - 1) * process)[:, None])
    return centre, np.concatenate(modes)


@dataclass(frozen=True)
class Linearised:
    """Predictions near a best fit, as slopes · z for standard normal parameters z."""

    slopes: np.ndarray  # [point, parameter]
    residual: np.ndarray  # the data less the prediction, continued from the best fit to z = 0


def ridge(slopes: np.ndarray, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the precision of standard normal parameters, given whitened data."""
    precision = slopes.T @ slopes + np.eye(slopes.shape[1])
    return np.linalg.solve(precision, slopes.T @ residual), precision


@np.errstate(all="ignore")  # a trial may divide by zero, and is not taken
def flexible_fit(problem: Problem) -> Linearised:
    """About the flexible proton's most probable parameters."""
    theory = problem.theory
    whiten = problem.covariance.whiten
    centre, modes = flexible_proton(theory.x)

    def cost(z: np.ndarray) -> float:
        prediction = theory.predict(centre + np.tensordot(z, modes, 1))
        return float(problem.chi2(prediction, problem.data) + z @ z)

    z = np.zeros(len(modes))
    for _ in range(MOST_STEPS):
        xf = centre + np.tensordot(z, modes, 1)
        prediction = theory.predict(xf)
        slopes = (theory.predict(xf + NUDGE * modes) - prediction).T / NUDGE
        fit = Linearised(slopes, problem.data - prediction + slopes @ z)
        step = ridge(whiten(slopes), whiten(fit.residual))[0] - z
        trials = [z + share * step for share in (1, 0.3, 0.1, 0.03)]
        needed = cost(z) - SETTLED
        better = next((trial for trial in trials if cost(trial) < needed), None)
        if better is None:
            break
        z = better
    return fit


def _sources(problem: Problem, slopes: np.ndarray) -> np.ndarray:
    """S [point, source]: each experiment's own errors, in the directions that it decides."""
    sources = []
    for datasets in problem.experiment_groups:
        rows = problem.rows_of(datasets)
        own = problem.covariance_of(datasets)
        directions, sizes, _ = np.linalg.svd(own.whiten(slopes[rows]), full_matrices=False)
        # 1 where the experiment decides a direction, and 0 where the prior does.
        decided = sizes / np.hypot(1, sizes)
        shifts = np.zeros((len(slopes), (sizes > SMALLEST_SOURCE).sum()))
        shifts[rows] = own.unwhiten((directions * decided)[:, sizes > SMALLEST_SOURCE])
        sources.append(shifts)
    return np.hstack(sources)


@dataclass(frozen=True)
class Tolerance(ArrayRecord):
    """The sources, and what the data say about T.

    The flexible proton is integrated out, which leaves a Gaussian. Against its covariance, the
    sources have independent directions, each with a size and with the data's projection on it.
    """

    sources: np.ndarray  # [point, source]
    sizes: np.ndarray
    projections: np.ndarray
    experiments: int

    @classmethod
    def of(cls, problem: Problem, fit: Linearised, corrections: np.ndarray) -> Self:
        """`corrections` [point, parameter] are the theory's own, in their priors' widths."""
        sources = _sources(problem, fit.slopes)
        slopes = problem.covariance.whiten(np.hstack([fit.slopes, corrections]))
        both = problem.covariance.whiten(np.column_stack([sources, fit.residual]))
        products = both.T @ (both - slopes @ ridge(slopes, both)[0])  # by Woodbury's identity
        sizes, directions = np.linalg.eigh(products[:-1, :-1])
        projections = products[-1, :-1] @ directions
        return cls(sources, sizes.clip(0), projections, len(problem.experiment_groups))

    def delta_log_z(self, tolerance: float) -> float:
        """The flexible proton's ln Z + ln G, less that at the stated errors."""
        extra = tolerance**2 - 1
        growth = 1 + extra * self.sizes  # of the variance in each direction
        return float((extra * self.projections**2 / growth - np.log(growth)).sum() / 2)

    def chosen(self, wanted: float | str) -> float:
        """T for this value of `theory.tolerance`."""
        if not isinstance(wanted, str):
            return wanted
        best = max(SCANNED, key=self.delta_log_z)
        # A single experiment has nothing to disagree with but the flexible proton's prior.
        return best if self.experiments > 1 and self.delta_log_z(best) > CLEARLY else 1.0
