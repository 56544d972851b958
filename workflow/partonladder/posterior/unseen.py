"""χ² of data that a fit has not seen, with the errors of its band and without."""

from typing import NamedTuple

import numpy as np

from ..data.covariance import Covariance


class Agreement(NamedTuple):
    """Of some points with a band."""

    n_data: int
    chi2_per_point: float  # for the mean prediction
    chi2_per_point_with_pdf: float


def given_the_rest(covariance: Covariance, is_new: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The new points' part [draw, new point] of whitened residuals [draw, point].

    The other points were fitted. Where they share a systematic with the new ones, they have said
    something about it, in each draw. The part of a whitened residual that no change of the new
    points can remove is theirs, and the rest is that of the new points given them.
    """
    unit = np.zeros((len(is_new), is_new.sum()))
    unit[is_new] = np.eye(is_new.sum())
    directions = np.linalg.qr(covariance.whiten(unit)).Q
    return np.asarray(covariance.whiten(residuals.T).T @ directions)


def agreement(whitened: np.ndarray, deviations: np.ndarray | None = None) -> Agreement:
    """From equally weighted draws of whitened residuals [draw, point].

    The band counts as a Gaussian with the draws' covariance, or else with DᵀD for deviations D.
    """
    mean = whitened.mean(axis=0)
    if deviations is None:
        deviations = (whitened - mean) / np.sqrt(max(len(whitened) - 1, 1))
    _, sizes, directions = np.linalg.svd(deviations, full_matrices=False)
    explained = ((directions @ mean) ** 2 * sizes**2 / (1 + sizes**2)).sum()
    count = len(mean)
    return Agreement(count, float(mean @ mean) / count, float(mean @ mean - explained) / count)
