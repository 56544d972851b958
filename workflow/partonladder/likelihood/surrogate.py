"""The surrogate as a likelihood of its own, for the long way from a start to a mode.

With hadronic data an exact value costs up to a few hundred of the surrogate's, and a local fit asks
for thousands. So it runs on the surrogate, and only its last steps are exact.
"""

from functools import partial
from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from .fast import CompressedLikelihood
from .simd import Shared, compile_map
from .target import LeastSquares

Exact = TypeVar("Exact", bound=LeastSquares)


class Surrogate:
    """About the likelihood's residuals, in fewer rows, and its ln L up to a constant."""

    def __init__(self, likelihood: CompressedLikelihood) -> None:
        def at_point(shared: Shared, z: jax.Array) -> jax.Array:
            residuals, constraints = likelihood.surrogate_residuals(shared, z)
            veto = jnp.where(jnp.all(constraints >= 0), 0.0, jnp.nan) if constraints.size else 0.0
            return jnp.concatenate([residuals[:1] + veto, residuals[1:]])

        self.dimension = likelihood.dimension
        self.shared = likelihood.shared
        self.data = self.shared["data"]
        build = partial(compile_map, at_point, self.shared, self.dimension)
        self._program = likelihood.compiler.program("surrogate", build)

    def residuals(self, z: np.ndarray) -> np.ndarray:
        """Of each row; NaN outside the prior."""
        return self._program(self.shared, z)

    def log_l(self, z: np.ndarray) -> np.ndarray:
        """Of each row."""
        residuals = self.residuals(z)
        return np.asarray(-0.5 * np.einsum("ij,ij->i", residuals, residuals))


def cheapest(target: Exact) -> Exact | Surrogate:
    """Its surrogate if it is expensive, or else itself."""
    if isinstance(target, CompressedLikelihood) and target.is_expensive:
        return Surrogate(target)
    return target
