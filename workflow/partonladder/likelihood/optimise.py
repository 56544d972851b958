"""Local fits by Levenberg-Marquardt, in z, where the prior has no bounds.

The cost is |r|² + w|z|², for the residuals r with Jacobian J and a prior weight w. To *polish* a
point is to take it to the nearest minimum of χ² itself, at w = 0.
"""

import numpy as np

from .fast import CompressedLikelihood
from .surrogate import cheapest
from .target import LeastSquares

STEP = 1e-5  # in z, of the finite differences
FINE_STEP = 1e-7  # beside a pole
BENT = 0.1  # in σ: a residual's second difference over one STEP that betrays a pole
STEEPEST = 1e100  # so that JᵀJ is finite
PROBE = 0.1  # the share of a step at which the residuals' bend along it is measured
DAMPINGS = 10.0 ** np.arange(-3, 3, 0.75)  # tried at once, as multiples of the last good one
RETREAT = 1e4  # multiplies the damping when none of those helps
FARTHEST = 7.0  # in z: a uniform parameter is then at its bound to 1e-12 of its range
PATIENCE = 5  # a start has converged when this many steps together gain less than the tolerance
MOST_NUMBERS = 500_000  # in the Jacobians of the starts that descend together


def _residuals(likelihood: LeastSquares, z: np.ndarray) -> np.ndarray:
    """For points with any leading axes."""
    return likelihood.residuals(z.reshape(-1, z.shape[-1])).reshape(*z.shape[:-1], -1)


def _differences(
    likelihood: LeastSquares, z: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """The Jacobian from this step, and whether the residuals bend within it."""
    unit = np.eye(z.shape[-1])
    offsets = step * np.vstack([unit, -unit, 0 * unit[0]])
    values = _residuals(likelihood, z[..., None, :] + offsets)
    displaced = values[..., :-1, :]
    central = values[..., -1:, :]
    with np.errstate(invalid="ignore"):
        up, down = np.split(displaced - central, 2, axis=-2)
        change = (up - down) / 2
        is_bent = (np.abs(up + down) > BENT).any(axis=(-1, -2))
    if not np.abs(change).max() < STEEPEST:
        change = np.where(np.isnan(up), -down, np.where(np.isnan(down), up, change))
        change = np.nan_to_num(change, posinf=0, neginf=0).clip(-STEEPEST, STEEPEST)
    return change.swapaxes(-1, -2) / step, np.asarray(is_bent)


def jacobian(likelihood: LeastSquares, z: np.ndarray) -> np.ndarray:
    """d residuals / dz at z [..., d], by central differences; one-sided beside a cut prior."""
    slope, is_bent = _differences(likelihood, z, STEP)
    if is_bent.any():
        slope[is_bent] = _differences(likelihood, z[is_bent], FINE_STEP)[0]
    return slope


def _cost(likelihood: LeastSquares, z: np.ndarray, prior_weight: float) -> np.ndarray:
    """χ² + w|z|², and ∞ outside the prior."""
    log_l = likelihood.log_l(z.reshape(-1, z.shape[-1])).reshape(z.shape[:-1])
    penalty = prior_weight * (z**2).sum(axis=-1)
    return np.asarray(np.nan_to_num(penalty - 2 * log_l, nan=np.inf))


def _trials(
    likelihood: LeastSquares, z: np.ndarray, damping: np.ndarray, prior_weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """Candidates [start, trial, d] for the next point: each damping, straight and then bent.

    And what each start could gain at most, were the residuals linear.
    """
    slope = jacobian(likelihood, z)
    residuals = likelihood.residuals(z)[:, None]
    # The step is v = -(JᵀJ + w + λ)⁻¹ (Jᵀr + wz). JᵀJ's eigenvectors solve it for every damping λ.
    curvature, axes = np.linalg.eigh(slope.mT @ slope)
    dampings = np.outer(damping, DAMPINGS)[..., None]
    stiffness = np.abs(curvature)[:, None] + prior_weight + dampings

    def solve(gradient: np.ndarray) -> np.ndarray:
        return (gradient @ axes / stiffness) @ axes.mT

    gradient = residuals @ slope + prior_weight * z[:, None]
    promise = ((gradient @ axes)[:, 0] ** 2 / (np.abs(curvature) + prior_weight)).sum(axis=1)
    straight = -solve(gradient)
    # Geodesic acceleration follows a valley's bend, and so allows longer steps (Transtrum and
    # Sethna, arXiv:1201.5885). Half of r's second derivative along v is (r(z + hv) - r - hJv)/h².
    ahead = _residuals(likelihood, z[:, None] + PROBE * straight)
    bend = np.nan_to_num(ahead - residuals - PROBE * straight @ slope.mT)
    bent = straight - solve((1 / PROBE) ** 2 * bend @ slope)
    return np.clip(z[:, None] + np.hstack([straight, bent]), -FARTHEST, FARTHEST), promise


def _descend(
    likelihood: LeastSquares,
    starts: np.ndarray,
    prior_weight: float,
    tolerance: float,
    iterations: int,
) -> np.ndarray:
    """Take each start's best trial, until it stops gaining."""
    z = starts.copy()
    damping = np.ones(len(z))
    history = [_cost(likelihood, z, prior_weight)]
    moving = np.arange(len(z))
    while len(moving) and len(history) <= iterations:
        trials, promise = _trials(likelihood, z[moving], damping[moving], prior_weight)
        costs = _cost(likelihood, trials, prior_weight)
        best = costs.argmin(axis=1)
        cost = history[-1].copy()
        better = costs.min(axis=1) < cost[moving]
        z[moving[better]] = trials[better, best[better]]
        cost[moving[better]] = costs[better, best[better]]
        change = np.where(better, DAMPINGS[best % len(DAMPINGS)], RETREAT)
        damping[moving] = (damping[moving] * change).clip(1e-9)
        history.append(cost)
        moving = moving[~(promise < tolerance)]
        if len(history) > PATIENCE:
            gain = history[-1 - PATIENCE] - cost
            moving = moving[gain[moving] >= tolerance]
    return z


def minimise(
    likelihood: LeastSquares,
    z: np.ndarray,
    prior_weight: float = 0.0,
    tolerance: float = 1e-4,
    iterations: int = 200,
) -> np.ndarray:
    """The minimum of χ² + prior_weight·|z|² near z, or near each of its rows.

    That is the best fit at a weight of 0, and the posterior's mode at 1.
    """
    starts = np.atleast_2d(z)
    jacobian_size = starts.shape[1] * len(likelihood.data)
    together = max(MOST_NUMBERS // jacobian_size, 1)
    with np.errstate(all="ignore"):  # a wild trial overflows, and is not taken
        ends = [
            _descend(likelihood, starts[i : i + together], prior_weight, tolerance, iterations)
            for i in range(0, len(starts), together)
        ]
    return np.concatenate(ends).reshape(z.shape)


def polish(likelihood: CompressedLikelihood, z: np.ndarray, rough: bool = False) -> np.ndarray:
    """The best fit near z. A rough one costs a tenth or less, and may be a few too high in χ².

    The prior is released in stages, so that no parameter sticks to a bound.
    """
    cheap = cheapest(likelihood)
    stages = [(cheap, weight, 6 if rough else 60) for weight in (1e-1, 1e-2, 1e-3, 1e-4, 0.0)]
    if cheap is not likelihood and not rough:
        stages += [(likelihood, weight, 12) for weight in (1e-3, 0.0)]
    best = z
    for squares, weight, iterations in stages:
        start = z if squares is cheap else best  # far out, the surrogate may have led astray
        z = minimise(squares, start, weight, tolerance=1e-3, iterations=iterations)
        best = max(best, z, key=lambda point: likelihood.log_l(point[None])[0])
    return best
