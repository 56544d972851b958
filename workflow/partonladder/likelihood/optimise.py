"""Polish a point by Levenberg-Marquardt, in z, where the prior has no walls."""

import numpy as np

from .fast import CompressedLikelihood

STEP = 1e-5
DAMPINGS = 10.0 ** np.arange(-3, 3, 0.75)
FARTHEST = 7.0  # in z: a uniform parameter is then at its wall to 1e-12 of its range


def jacobian(likelihood: CompressedLikelihood, z: np.ndarray) -> np.ndarray:
    """d residuals / dz, by central differences; one-sided beside a cut in the prior."""
    steps = STEP * np.eye(len(z))
    values = likelihood.residuals(np.vstack([z + steps, z - steps, z]))
    up, down = np.split(values[:-1] - values[-1], 2)
    slope = np.where(np.isnan(up), -down, np.where(np.isnan(down), up, (up - down) / 2))
    return np.asarray(np.nan_to_num(slope).T / STEP)


def minimise(
    likelihood: CompressedLikelihood,
    z: np.ndarray,
    prior_weight: float = 0.0,
    tolerance: float = 1e-4,
    iterations: int = 200,
) -> np.ndarray:
    """The nearby minimum of χ² + prior_weight·|z|²: the best fit at 0, the mode at 1."""

    def cost(points: np.ndarray) -> np.ndarray:
        total = -2 * likelihood.log_l(points) + prior_weight * (points**2).sum(axis=1)
        return np.asarray(np.nan_to_num(total, nan=np.inf))

    damping, history = 1.0, [cost(z[None])[0]]
    for _ in range(iterations):
        slope, here = jacobian(likelihood, z), likelihood.residuals(z[None])[0]
        curvature, axes = np.linalg.eigh(slope.T @ slope)
        inverse = 1 / (np.abs(curvature) + prior_weight + damping * DAMPINGS[:, None])
        steps = -((here @ slope + prior_weight * z) @ axes * inverse) @ axes.T
        # Following the valley's bend (Transtrum and Sethna, arXiv:1201.5885) allows longer steps.
        bend = np.nan_to_num(likelihood.residuals(z + 0.1 * steps) - here - 0.1 * steps @ slope.T)
        bent = steps - (100 * bend @ slope @ axes * inverse) @ axes.T
        trials = np.clip(z + np.vstack([steps, bent]), -FARTHEST, FARTHEST)
        costs = cost(trials)
        best = int(costs.argmin())
        if costs[best] < history[-1]:
            z, damping = trials[best], max(damping * DAMPINGS[best % len(DAMPINGS)], 1e-9)
        else:
            damping *= 1e4
        history.append(min(costs[best], history[-1]))
        if len(history) > 5 and history[-6] - history[-1] < tolerance:
            break
    return z


def polish(likelihood: CompressedLikelihood, z: np.ndarray) -> np.ndarray:
    """The best fit near z.

    The prior is released in stages, so that no parameter sticks to a wall.
    """
    best = z
    for weight in (1e-1, 1e-2, 1e-3, 1e-4, 0.0):
        z = minimise(likelihood, z, weight, tolerance=1e-3, iterations=60)
        best = max(best, z, key=lambda point: likelihood.log_l(point[None])[0])
    return best
