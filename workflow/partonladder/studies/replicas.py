"""The Monte Carlo replica method: one best fit to each of many noisy copies of the data.

The prior is a penalty, as in the Hessian method, and its centre is drawn afresh for each replica
just as the data are. Otherwise every replica would agree in a direction that the data do not see.
The replicas of a linear model with normal priors are then exact posterior draws.
"""

import numpy as np

from ..inference.fitter import Fitter
from ..likelihood.fast import CompressedLikelihood
from ..likelihood.optimise import minimise

TOLERANCE = 1e-2  # in χ², of a replica's minimum


class _Recentred(CompressedLikelihood):
    """For `minimise`, whose penalty pulls towards zero: z is measured from another centre."""

    def __init__(self, likelihood: CompressedLikelihood, centre: np.ndarray) -> None:
        super().__init__(likelihood.compiled, likelihood.measured)
        self._likelihood = likelihood
        self._centre = centre

    def residuals(self, z: np.ndarray) -> np.ndarray:
        return self._likelihood.residuals(z + self._centre)

    def log_l(self, z: np.ndarray) -> np.ndarray:
        return self._likelihood.log_l(z + self._centre)


def fit_replicas(
    fitter: Fitter, data: np.ndarray, best: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """z [replica, parameter]. `best` is the best fit to the data themselves."""
    covariance = fitter.model.problem.covariance
    centres = fitter.likelihood(data).draw(count, rng)[0]
    replicas = []
    for centre in centres:
        likelihood = _Recentred(fitter.likelihood(data + covariance.noise(rng)), centre)
        # From the best fit, and from a random point, so that another minimum has its chance.
        ends = minimise(likelihood, np.array([best, centre]) - centre, 1.0, TOLERANCE)
        costs = (ends**2).sum(axis=1) - 2 * likelihood.log_l(ends)
        replicas.append(centre + ends[np.nanargmin(costs)])
    return np.array(replicas)
