"""Refuse a covariance that is singular to rounding, and name the points that make it so.

Rounding often lets such a matrix through a Cholesky factorisation. One combination of the data
then has almost no uncertainty, and it decides χ².
"""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np
from scipy.linalg import solve
from scipy.linalg.lapack import dpotrf

from ..errors import InputError
from .dataset import Dataset

# Bounds on the smallest eigenvalue that a correlation matrix must have. The lower one covers
# double-precision arithmetic on the largest matrix allowed. Real datasets have 0.01 or more.
LEAST_EIGENVALUE = 1e-11
MOST_DEMANDED = 1e-3
# An eigenvalue must be this many times what one unit in the entries' last digit is.
ROUNDING_MARGIN = 10
MOST_POINTS_NAMED = 5


def point_names(datasets: Sequence[Dataset]) -> list[str]:
    """What messages call each point. It names the dataset if there are several."""
    if len(datasets) == 1:
        return datasets[0].point_names()
    return [f"{point} of {dataset.name}" for dataset in datasets for point in dataset.point_names()]


def last_digit(variances: np.ndarray) -> np.ndarray:
    """One unit in the last digit that each stored number has.

    Numbers of one or two digits were typed and not rounded, so they count as exact.
    """
    with np.errstate(over="ignore"):
        single = variances.astype(np.float32)
    # A matrix that was kept in single precision has only that many digits.
    stored = single if (single == variances).all() else variances
    exponents = [int(Decimal(str(entry)).normalize().as_tuple().exponent) for entry in stored]
    units = 10.0 ** np.array(exponents)
    return np.where(100 * units <= np.abs(variances), units, 0.0)


def _first_failure(matrix: np.ndarray, sigma: np.ndarray, least: float) -> int | None:
    """The first row at which the correlation matrix so far has an eigenvalue below `least`.

    That is where the Cholesky factorisation of the correlation matrix less `least` breaks down.
    """
    shifted = matrix / sigma
    shifted /= sigma[:, None]
    shifted[np.diag_indices_from(shifted)] -= least
    # The transpose is the same matrix in Fortran's order, which LAPACK need not copy.
    _, failed = dpotrf(shifted.T, lower=True, overwrite_a=True)
    return failed - 1 if failed else None


def is_singular(matrix: np.ndarray) -> bool:
    """To the rounding of double precision."""
    sigma = np.sqrt(np.diag(matrix))
    return not sigma.all() or _first_failure(matrix, sigma, LEAST_EIGENVALUE) is not None


def _partners(matrix: np.ndarray, sigma: np.ndarray, row: int, points: Sequence[str]) -> str:
    """The earlier points that weigh most in the best linear prediction of this one."""
    so_far = slice(row + 1)
    correlation = matrix[so_far, so_far] / np.outer(sigma[so_far], sigma[so_far])
    weights = np.abs(solve(correlation[:row, :row], correlation[:row, row], assume_a="pos"))
    count = int((weights >= 0.05 * weights.max()).sum())
    heaviest = np.argsort(-weights)[: min(count, MOST_POINTS_NAMED)]
    more = f" and {count - len(heaviest)} more" if count > len(heaviest) else ""
    return ", ".join(points[i] for i in sorted(heaviest)) + more


def refuse_singular(
    matrix: np.ndarray, rounding: np.ndarray, points: Sequence[str], subject: str
) -> None:
    """`rounding` is the `last_digit` of each variance, and `points` says what each row is."""
    variances = np.diag(matrix)
    if (variances <= 0).any():
        row = int(np.argmax(variances <= 0))
        raise InputError(
            f"{subject} is not positive definite: the variance of {points[row]} is"
            f" {variances[row]:g}"
        )
    sigma = np.sqrt(variances)
    # The median, since some entries end in zeros by chance and so look coarser than they are.
    precision = ROUNDING_MARGIN * float(np.median(rounding / variances))
    least = float(np.clip(precision, LEAST_EIGENVALUE, MOST_DEMANDED))
    failure = _first_failure(matrix, sigma, least)
    if failure is None:
        return
    partners = _partners(matrix, sigma, failure, points)
    so_far = slice(failure + 1)
    if _first_failure(matrix[so_far, so_far], sigma[so_far], -least) is not None:
        raise InputError(
            f"{subject} is not positive definite, from {points[failure]}: it is more than fully"
            f" correlated with {partners}"
        )
    raise InputError(
        f"{subject} is singular to rounding: {points[failure]} repeats, or follows from,"
        f" {partners}. Remove a point, or give it an uncertainty of its own"
    )


def refuse_exact_points(
    value: np.ndarray,
    independent: np.ndarray,
    sources: np.ndarray,
    points: Sequence[str],
    subject: str,
) -> None:
    """Refuse points whose `independent` variance is lost in rounding, unless sources make it up."""
    sigma = np.sqrt(independent + (sources**2).sum(axis=1))
    exact = sigma <= 100 * np.spacing(np.abs(value))
    if exact.any():
        raise InputError(
            f"{subject} is singular to rounding: {points[exact.argmax()]} has no uncertainty"
            " beyond the last digits of its value"
        )
    only_correlated = np.flatnonzero(independent < LEAST_EIGENVALUE * sigma**2)
    # More such points than there are sources must be singular, so no more need be looked at.
    rows = only_correlated[: sources.shape[1] + 1]
    if len(rows):
        among_them = np.diag(independent[rows]) + sources[rows] @ sources[rows].T
        refuse_singular(among_them, np.zeros(len(rows)), [points[i] for i in rows], subject)


def require_finite_t0(t0: np.ndarray, points: Sequence[str]) -> None:
    """Multiplicative uncertainties scale with t0, so they would be undefined."""
    finite = np.isfinite(t0)
    if not finite.all():
        raise InputError(f"the t0 prediction is not finite at {points[finite.argmin()]}")


def refuse_negative(extra: np.ndarray, total_sigma: np.ndarray, points: Sequence[str]) -> None:
    """A theory covariance may have any rank, but it may not take uncertainty away."""
    # Rounding moves the zero eigenvalues of N rows by up to about √N times the entries' error.
    allowed = MOST_DEMANDED * np.sqrt(len(extra))
    failure = _first_failure(extra, total_sigma, -allowed)
    if failure is not None:
        raise InputError(f"the theory covariance has a negative eigenvalue, from {points[failure]}")
