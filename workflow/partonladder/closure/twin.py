"""A model's twin: a curved problem with its dimension and spectrum, and an exact evidence.

In the posterior's eigenbasis, each stiff coordinate is rotated into a flat one by an angle that
is proportional to a third. That twist leaves the normal prior unchanged, so the evidence is that
of the untwisted Gaussian, while the sampler meets bent valleys.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..inference.modes import Modes
from ..inference.run import Run
from ..inference.search import scan
from ..likelihood.fast import CompressedLikelihood
from ..likelihood.optimise import jacobian, minimise
from ..likelihood.simd import Shared
from ..likelihood.target import Compiler, LeastSquares

TWIST = (0.02, 0.3)  # radians per prior standard deviation


class Twin(LeastSquares):
    """`stiffness` holds the whitened theory's singular values, largest first."""

    def __init__(
        self,
        stiffness: np.ndarray,
        axes: np.ndarray,
        twist: np.ndarray,
        rng: np.random.Generator,
        compiler: Compiler | None = None,
    ) -> None:
        self.dimension = len(stiffness)
        self.compiler = compiler or Compiler()
        # With y ~ N(0, 1) and unit noise, a datum stiffness · y + noise has this spread.
        spread = np.hypot(1, stiffness)
        data = spread * rng.standard_normal(self.dimension)
        self.shared = {"rotation": axes.T, "stiffness": stiffness, "twist": twist, "data": data}
        self.data = data
        self.log_z = float(-(np.log(spread) + (data / spread) ** 2 / 2).sum())

    @classmethod
    def of(
        cls,
        likelihood: CompressedLikelihood,
        run: Run,
        rng: np.random.Generator,
        compiler: Compiler,
    ) -> "Twin":
        """The twin of a fitted likelihood. Each twist gives its valley the posterior's bend."""
        z = run.z[run.draws(500, rng)].astype(float)
        slope = jacobian(likelihood, z[0])
        information, axes = np.linalg.eigh(slope.T @ slope)
        information = np.abs(information[::-1])
        axes = axes[:, ::-1]
        local = 1 / (1 + information)  # the variance along each axis, were the valley straight
        n = len(information) // 3
        bend = ((z @ axes).var(axis=0) - local)[:n].clip(0)
        twist = np.sqrt(bend / (local[n : 2 * n] * local[len(local) - n :]))
        return cls(np.sqrt(information), axes, twist.clip(*TWIST), rng, compiler)

    @property
    def modes(self) -> Modes:
        """Its one mode, which a local fit finds from the untwisted Gaussian's."""
        stiffness = self.shared["stiffness"]
        start = (stiffness * self.data / (1 + stiffness**2)) @ self.shared["rotation"]
        return scan(self, minimise(self, start, prior_weight=1.0))

    @staticmethod
    def _residuals(xp: Any, shared: Shared, z: Any) -> Any:
        y = z @ shared["rotation"].T
        n = len(shared["twist"])
        stiff, middle, flat = xp.split(y, [n, y.shape[-1] - n], axis=-1)
        half = shared["twist"] * middle[..., :n] / 2  # the tangent of half the angle
        cos = (1 - half**2) / (1 + half**2)
        sin = 2 * half / (1 + half**2)
        y = xp.concatenate([cos * stiff + sin * flat, middle, cos * flat - sin * stiff], axis=-1)
        return shared["stiffness"] * y - shared["data"]

    def residuals(self, z: np.ndarray) -> np.ndarray:
        """Those of each row."""
        return np.asarray(self._residuals(np, self.shared, z))

    def log_l(self, z: np.ndarray) -> np.ndarray:
        """The exact ln L of each row."""
        return np.asarray(-0.5 * (self.residuals(z) ** 2).sum(axis=-1))

    def surrogate(self, shared: Shared, z: jax.Array) -> tuple[jax.Array, jax.Array]:
        """The same function, for the kernel."""
        return -0.5 * (self._residuals(jnp, shared, z) ** 2).sum(axis=-1), jnp.zeros(0)

    def projected(self, projection: np.ndarray) -> Shared:
        """The same arrays, with the projection."""
        return self.shared | {"projection": projection}

    def projected_residuals(self, shared: Shared, z: jax.Array) -> jax.Array:
        """At one point."""
        return jnp.asarray(shared["projection"] @ self._residuals(jnp, shared, z))
