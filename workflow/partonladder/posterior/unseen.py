"""χ² of data that a fit has not seen, with the errors of its band and without."""

from typing import NamedTuple

import numpy as np

from ..data.covariance import Covariance


class Agreement(NamedTuple):
    """Of some points with a band."""

    n_data: int
    chi2_per_point: float  # for the mean prediction
    chi2_per_point_with_pdf: float


def deviations_of(draws: np.ndarray) -> np.ndarray:
    """D [draw, ...], where DᵀD is the covariance of these equally weighted draws."""
    return np.asarray((draws - draws.mean(axis=0)) / np.sqrt(len(draws) - 1))


def agreement(residual: np.ndarray, deviations: np.ndarray) -> Agreement:
    """Both are whitened. The band counts as a Gaussian, with the covariance DᵀD."""
    _, sizes, directions = np.linalg.svd(deviations, full_matrices=False)
    explained = ((directions @ residual) ** 2 * sizes**2 / (1 + sizes**2)).sum()
    chi2 = float(residual @ residual)
    count = len(residual)
    return Agreement(count, chi2 / count, float(chi2 - explained) / count)


def given_the_rest(covariance: Covariance, is_new: np.ndarray, residuals: np.ndarray) -> Agreement:
    """Of the new points, from the residuals [draw, point] of a fit to the others.

    Where those share a systematic with the new ones, they have said something about it, in each
    draw. The part of a whitened residual that no change of the new points can remove is theirs, and
    the rest is that of the new points given them.
    """
    unit = np.zeros((len(is_new), is_new.sum()))
    unit[is_new] = np.eye(is_new.sum())
    directions = np.linalg.qr(covariance.whiten(unit)).Q
    whitened = covariance.whiten(residuals.T).T @ directions
    return agreement(whitened.mean(axis=0), deviations_of(whitened))
