"""The surrogate as a likelihood of its own, for work that asks for many values.

With hadronic data an exact value costs ten of the surrogate's. So local fits, the map and the
second opinion run on the surrogate, and only their last steps or their weights are exact. Once a
good fit is known, they run on its *tangent*, which with the LHC costs a sixth of that.
"""

from functools import partial
from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from .fast import CompressedLikelihood
from .simd import Shared, compile_map
from .target import LeastSquares, Target

Exact = TypeVar("Exact", bound=Target)

# A tangent must not hide a good fit, as it would hide -f from data that see only f·f. So it may
# overstate the rise of χ² this many times in under 1% of the prior. The LHC fit's most is 1.6.
OVERSTATED = 3.0
PROBES = 1024  # draws from the prior


class Surrogate(LeastSquares):
    """About the likelihood's residuals, in fewer rows, and its ln L up to a constant."""

    def __init__(self, likelihood: CompressedLikelihood) -> None:
        def at_point(shared: Shared, z: jax.Array) -> jax.Array:
            residuals, constraints = likelihood.surrogate_residuals(shared, z)
            veto = jnp.where(jnp.all(constraints >= 0), 0.0, jnp.nan) if constraints.size else 0.0
            return jnp.concatenate([residuals[:1] + veto, residuals[1:]])

        self.exact = likelihood
        self.dimension = likelihood.dimension
        self.shared = likelihood.shared
        self.compiler = likelihood.compiler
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

    def surrogate(self, shared: Shared, z: jax.Array) -> tuple[jax.Array, jax.Array]:
        """It is its own."""
        return self.exact.surrogate(shared, z)

    def projected(self, projection: np.ndarray) -> Shared:
        """An expensive likelihood's are its surrogate's already."""
        return self.exact.projected(projection)

    def projected_residuals(self, shared: Shared, z: jax.Array) -> jax.Array:
        """Likewise."""
        return self.exact.projected_residuals(shared, z)


def cheapest(target: Exact) -> Exact | Surrogate:
    """Its surrogate if it is expensive, or else itself."""
    if isinstance(target, CompressedLikelihood) and target.is_expensive:
        return Surrogate(target)
    return target


def near(target: Exact, z: np.ndarray) -> Exact:
    """The same likelihood. If it is expensive, its surrogate is now linear in x·f about z.

    Global data fix x·f so well that its square hardly matters. The form stays as curved as it is.
    """
    if isinstance(target, CompressedLikelihood) and target.is_expensive:
        return target.with_tangent(z)
    return target


def for_searching(target: CompressedLikelihood, z: np.ndarray) -> CompressedLikelihood:
    """`near` z, if that surrogate is fair to the whole prior, and otherwise the target itself."""
    tangent = near(target, z)
    if tangent is target:
        return target
    points = np.vstack([z, np.random.default_rng(0).standard_normal((PROBES, len(z)))])
    with np.errstate(all="ignore"):
        log_l = np.array([Surrogate(each).log_l(points) for each in (target, tangent)])
        drop, tangent_drop = log_l[:, :1] - log_l[:, np.isfinite(log_l[0])]
    is_fair = tangent_drop < OVERSTATED * drop.clip(0) + len(z)
    return tangent if is_fair.size and is_fair.mean() > 0.99 else target
