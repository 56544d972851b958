"""The Hessian method: a best fit, and errors propagated linearly from the curvature there.

The prior enters as the penalty |z|², as a fit's constraints do. Without it, a direction that the
data do not see would have no curvature, and every band would be infinite.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..inference.quantiles import gaussian_bands
from ..inference.search import find_modes
from ..likelihood.fast import CompressedLikelihood
from ..likelihood.optimise import jacobian, minimise

STEP = 1e-4  # in standard deviations, of a quantity's derivative along an eigenvector


def best_fit(likelihood: CompressedLikelihood, rng: np.random.Generator) -> np.ndarray:
    """The least χ² + |z|², from the same search that a sampled fit starts with."""
    minima = minimise(likelihood, find_modes(likelihood, rng).centres, 1.0, tolerance=1e-6)
    costs = (minima**2).sum(axis=1) - 2 * likelihood.log_l(minima)
    return np.asarray(minima[costs.argmin()])


@dataclass(frozen=True)
class HessianFit:
    """To second order, each eigenvector raises χ² + |z|² by 1."""

    centre: np.ndarray  # in z
    eigenvectors: np.ndarray  # [eigenvector, z]

    @classmethod
    def at(cls, likelihood: CompressedLikelihood, centre: np.ndarray) -> Self:
        """With Gauss and Newton's curvature JᵀJ + 1, which is positive even beside a bound."""
        slope = jacobian(likelihood, centre)
        curvatures, axes = np.linalg.eigh(slope.T @ slope)
        return cls(centre, (axes / np.sqrt(np.abs(curvatures) + 1)).T)

    def band(
        self, quantity: Callable[[np.ndarray], np.ndarray], tolerance: float = 1.0
    ) -> dict[str, np.ndarray]:
        """Of a function of the rows of z. Its 68% band is where Δχ² = tolerance²."""
        steps = STEP * self.eigenvectors
        values = quantity(np.vstack([self.centre, self.centre + steps, self.centre - steps]))
        forward, backward = np.split(values[1:], 2)
        sd = tolerance * np.linalg.norm(forward - backward, axis=0) / (2 * STEP)
        return gaussian_bands(values[0], sd, sd)
