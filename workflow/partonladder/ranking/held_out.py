"""How well do the other experiments predict each one, and how far does it pull the PDFs?

A refit for each would cost more than the whole run. So the model is linearised about its mode, and
every fit to a part of the data is then a closed form.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..data.covariance import Covariance
from ..likelihood.model import Model
from ..likelihood.tolerance import Linearised, ridge
from ..theory.fk import named_curves
from .explanation import HeldOut

NUDGE = 1e-5  # in z, of the central differences


@dataclass(frozen=True)
class LinearFit:
    """Of standard normal parameters, which are the model's and then the tolerance's sources."""

    mean: np.ndarray
    precision: np.ndarray
    chi2: float  # with the parameters integrated out
    log_z: float  # with ln G

    @classmethod
    def of(cls, covariance: Covariance, slopes: np.ndarray, residual: np.ndarray) -> Self:
        """To the points of this covariance."""
        slopes = covariance.whiten(slopes)
        residual = covariance.whiten(residual)
        mean, precision = ridge(slopes, residual)
        chi2 = float(((residual - slopes @ mean) ** 2).sum() + mean @ mean)
        log_det = covariance.log_det + np.linalg.slogdet(precision).logabsdet
        return cls(mean, precision, chi2, -(chi2 + log_det + len(residual) * np.log(2 * np.pi)) / 2)


def _linearised(model: Model, mode: np.ndarray) -> tuple[Linearised, dict[str, np.ndarray]]:
    """The predictions, and the slopes [parameter, x] of each named curve at q0."""
    steps = NUDGE * np.eye(len(mode))
    xf, predictions = model.evaluate(
        model.prior.theta(np.vstack([mode, mode + steps, mode - steps]))
    )

    def slopes_of(values: np.ndarray) -> np.ndarray:
        up, down = np.split(values[1:], 2)
        return np.nan_to_num((up - down) / (2 * NUDGE))  # a mode may touch a cut of the prior

    slopes = slopes_of(predictions).T
    residual = model.problem.data - predictions[0] + slopes @ mode
    return Linearised(slopes, residual), named_curves(slopes_of(xf))


def _largest_pull(
    curves: dict[str, np.ndarray], whole: LinearFit, rest: LinearFit
) -> tuple[float, str, int]:
    """How far the PDFs move, in the standard deviations of the rest's fit, and where."""
    slopes = np.array(list(curves.values()))  # [curve, parameter, x]
    own = slice(slopes.shape[1])
    covariance = np.linalg.inv(rest.precision)[own, own]
    sigma = np.sqrt((slopes * (covariance @ slopes)).sum(axis=1).clip(1e-300))
    pulls = np.abs((whole.mean - rest.mean)[own] @ slopes) / sigma
    curve, place = np.unravel_index(pulls.argmax(), pulls.shape)
    return float(pulls.max()), list(curves)[curve], int(place)


def held_out(model: Model, mode: np.ndarray, groups: Sequence[Sequence[int]]) -> Iterator[HeldOut]:
    """For each group of datasets. The rest keep their tolerance, and it has its stated errors."""
    if len(groups) < 2:
        return
    problem = model.problem
    stated = problem.stated
    linear, curves = _linearised(model, mode)
    residual = linear.residual
    slopes = np.hstack([linear.slopes, problem.widening])
    whole = LinearFit.of(stated.covariance, slopes, residual)
    for group in groups:
        others = [i for i in range(len(problem.datasets)) if i not in group]
        kept = problem.rows_of(others)
        rest = LinearFit.of(stated.covariance_of(others), slopes[kept], residual[kept])
        unwidened = np.hstack([linear.slopes, problem.widening * kept[:, None]])
        joined = LinearFit.of(stated.covariance, unwidened, residual)
        pull, flavour, place = _largest_pull(curves, whole, rest)
        # A Gaussian's χ² is the rest's, plus that of the group given the rest. So any systematics
        # that they share count rightly.
        yield HeldOut(
            n_data=int((~kept).sum()),
            chi2=joined.chi2 - rest.chi2,
            pull=pull,
            flavour=flavour,
            x=float(model.closure_x[place]),
            log_predictive=whole.log_z - rest.log_z,
        )
