"""A sampled scale of the uncertainties, in every direction alike.

The N whitened residuals of a group of datasets are divided by its scale s. With the determinant,

    -2 ln L = Σ(group) χ²/s² + 2 N ln s,

where χ² has the stated uncertainties, and so has ln G. The search and the sampler want a sum of
squares, so each group gets two more residuals: √floor / s for the χ² that no prediction can change,
and √(2 N ln(s/s0)) for the determinant, with any s0 below the prior.
"""

from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from .fast import CompiledModel, CompressedLikelihood
from .features import SurrogateTables
from .parameters import support
from .simd import Shared, compile_map

# s0 over the prior's lower bound. The Gauss-Newton curvature in ln s is then near the true 2N.
BELOW_THE_PRIOR = 0.8
SMALLEST_SCALE = 1e-6  # the prior audit may move a bound past zero


class Split(NamedTuple):
    """Residuals basis · ρ - rest, group by group.

    A group's χ² is its rows of matrix · ρ - data, squared, plus its floor.
    """

    matrix: np.ndarray
    data: np.ndarray
    groups: np.ndarray  # [group, row]: 1 for its own rows
    floors: np.ndarray

    @classmethod
    def of(cls, basis: np.ndarray, rest: np.ndarray, members: np.ndarray, floors: Any) -> "Split":
        """`members` [group, residual] picks each group's, and `floors` is its χ² beside them."""
        if len(members) == 1:  # the basis is orthonormal, and the rest lies outside it
            unit = np.eye(basis.shape[1])
            return cls(unit, 0 * unit[0], np.ones((1, len(unit))), floors + rest @ rest)
        rotations, triangles = zip(*(np.linalg.qr(basis[own]) for own in members), strict=True)
        data = [q.T @ rest[own] for q, own in zip(rotations, members, strict=True)]
        outside = [
            np.sum((rest[own] - q @ inside) ** 2)
            for q, own, inside in zip(rotations, members, data, strict=True)
        ]
        return cls(
            matrix=np.vstack(triangles),
            data=np.concatenate(data),
            groups=np.repeat(np.eye(len(members)), list(map(len, data)), axis=1),
            floors=floors + np.array(outside),
        )

    def folded(self, arrays: Shared) -> Shared:
        """These arrays of `residuals_of_features`, with the split already in them."""
        return arrays | {
            "matrix": self.matrix @ arrays["matrix"],
            "data": self.matrix @ arrays["data"] + self.data,
            "groups": self.groups,
            "floors": self.floors,
        }


class ScaledLikelihood(CompressedLikelihood):
    """One model's likelihood for one data vector, if its problem has error scales."""

    def __init__(
        self, compiled: CompiledModel, data: np.ndarray, tangent: SurrogateTables | None = None
    ) -> None:
        super().__init__(compiled, data, tangent)
        problem = compiled.model.problem
        self._counts = problem.scale_groups.sum(axis=1).astype(float)
        basis = compiled.compressed.basis
        rest = problem.covariance.whiten(data) - basis @ self.data
        self._split = Split.of(
            basis, rest, problem.scale_groups, floors=np.zeros(len(self._counts))
        )
        bounds = [support(compiled.model.prior, name)[0] for name in problem.scale_names]
        least = np.maximum(bounds, SMALLEST_SCALE)
        self._lowest = BELOW_THE_PRIOR * least
        self.perfect = float(2 * self._counts @ np.log(least))  # -2 ln L at χ² = 0

    def _scales(self, p: dict[str, Any]) -> jax.Array:
        return jnp.asarray([p[name] for name in self.compiled.model.problem.scale_names], float)

    def scales(self, z: np.ndarray) -> np.ndarray:
        """[row, group]."""

        def at_point(_: Shared, point: jax.Array) -> jax.Array:
            return self._scales(self.compiled.model.prior(point))

        build = partial(compile_map, at_point, {}, self.dimension)
        return self.compiled.compiler.program("scales", build)({}, z)

    def _stated_residuals(self, z: np.ndarray) -> np.ndarray:
        """Group by group, before any scale."""
        residuals = self.compiled.residuals(z, self.data)
        if len(self._counts) == 1:  # the product with 1 would double the cost
            return residuals
        return np.asarray(residuals @ self._split.matrix.T - self._split.data)

    def stated_chi2(self, z: np.ndarray) -> np.ndarray:
        """[row, group], with the stated uncertainties."""
        squares = self._stated_residuals(z) ** 2
        return np.asarray(squares @ self._split.groups.T + self._split.floors)

    def _log_l(self, xp: Any, chi2: Any, scales: Any) -> Any:
        return -(chi2 / (2 * scales**2) + self._counts * xp.log(scales)).sum(axis=-1)

    def _scaled(self, xp: Any, groups: Shared, residuals: Any, scales: Any) -> Any:
        parts = [
            residuals * ((1 / scales) @ groups["groups"]),
            xp.sqrt(groups["floors"]) / scales,
            xp.sqrt(2 * self._counts * xp.log(scales / self._lowest)),
        ]
        return xp.concatenate(parts, axis=-1)

    def log_l(self, z: np.ndarray) -> np.ndarray:
        """Of each row."""
        with np.errstate(all="ignore"):
            return np.asarray(self._log_l(np, self.stated_chi2(z), self.scales(z)))

    def residuals(self, z: np.ndarray) -> np.ndarray:
        """-2 ln L is the sum of their squares, plus a constant."""
        with np.errstate(all="ignore"):
            scaled = self._scaled(
                np, self._split._asdict(), self._stated_residuals(z), self.scales(z)
            )
        return np.asarray(scaled)

    def _scaled_log_l(self, shared: Shared, residuals: jax.Array, p: dict[str, Any]) -> jax.Array:
        chi2 = shared["groups"] @ residuals**2 + shared["floors"]
        return jnp.asarray(self._log_l(jnp, chi2, self._scales(p)))

    @cached_property
    def _surrogate_split(self) -> Split:
        """What the surrogate leaves out of χ² is no constant here, so it joins the floors."""
        tables = self.tables
        split = self._split
        data = self.data - tables.offset
        missed = data - tables.basis @ (tables.basis.T @ data)
        rest = split.matrix @ missed + split.data
        return Split.of(split.matrix @ tables.basis, rest, split.groups > 0, split.floors)

    @cached_property
    def shared(self) -> Shared:  # type: ignore[override]
        """The surrogate's arrays."""
        return self._surrogate_split.folded(super().shared)

    def surrogate_residuals(self, shared: Shared, z: jax.Array) -> tuple[jax.Array, jax.Array]:
        """With the scales' own."""
        p = self.compiled.model.prior(z)
        residuals, constraints = self._on_few_nodes(shared, p)
        return self._scaled(jnp, shared, residuals, self._scales(p)), constraints

    def surrogate(self, shared: Shared, z: jax.Array) -> tuple[jax.Array, jax.Array]:
        """ln L from a few nodes."""
        p = self.compiled.model.prior(z)
        residuals, constraints = self._on_few_nodes(shared, p)
        return self._scaled_log_l(shared, residuals, p), constraints

    @property
    def traced_arrays(self) -> Shared:
        """With the groups."""
        return self.shared if self.is_expensive else self._split.folded(super().traced_arrays)

    def traced_log_l(self, shared: Shared, p: dict[str, Any]) -> jax.Array:
        """`traced_residuals` are those before any scale."""
        return self._scaled_log_l(shared, self.traced_residuals(shared, p), p)

    def projected(self, projection: np.ndarray) -> Shared:
        """The scales come before the projection, so it cannot be folded into the matrix."""
        return self.traced_arrays | {"projection": projection}

    def projected_residuals(self, shared: Shared, z: jax.Array) -> jax.Array:
        """At one point."""
        p = self.compiled.model.prior(z)
        scaled = self._scaled(jnp, shared, self.traced_residuals(shared, p), self._scales(p))
        return jnp.asarray(shared["projection"] @ scaled)


def likelihood_of(compiled: CompiledModel, data: np.ndarray) -> CompressedLikelihood:
    """The kind that the model's problem needs."""
    kind = ScaledLikelihood if compiled.model.problem.error_scales else CompressedLikelihood
    return kind(compiled, data)
