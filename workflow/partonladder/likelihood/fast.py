"""The compiled likelihood: exact in double precision, with a cheaper surrogate for trajectories.

Both are |matrix · features - data|² in the whitened, compressed space of `Compressed`. The exact
one takes x·f at every node. The surrogate (see `Target`) interpolates it from a few.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np

from ..errors import InputError
from .collisions import Collisions
from .features import (
    NODES_SHARE,
    SurrogateTables,
    affordable,
    pruned,
    residuals_of_features,
)
from .model import Model
from .nodes import TOLERANCE, select_nodes
from .residuals import Residuals
from .simd import Shared, compile_map
from .target import Built, Compiler, LeastSquares
from .traced import Traced

BATCH = 256  # rows, so that their features stay in the cache
SURROGATE_DRAWS = 2000  # from the prior, to which the surrogate is fitted
HADRONIC_DRAWS = 4096  # to which the hadronic tables are compressed
LARGEST_FEATURE = 1e70  # the square of its square must be finite
WIDENING = 1.5  # of half of those draws, since a posterior may lie in the prior's tails


class CompiledModel:
    """Whatever does not depend on the data, so that one serves a whole ensemble."""

    def __init__(self, model: Model, compiler: Compiler | None = None) -> None:
        self.model = model
        self.compiler = compiler or Compiler()
        self.compressed = self._kept("compressed", lambda: model.problem.compressed)

    def _kept(self, name: str, build: Callable[[], Built]) -> Built:
        """Only a problem with hadronic points is slow enough to set up to be worth a file."""
        return self.compiler.kept(name, build) if self.model.problem.theory.hadronic else build()

    def features(self, p: dict[str, Any], nodes: Any = slice(None)) -> tuple[jax.Array, ...]:
        """At one point: the linear features, the nuisance parameters and the constraints."""
        model = self.model
        xf = model.xf(model.problem.theory.x[nodes], p)
        linear = xf.T @ self.compressed.combinations.T  # [node, combination]
        return linear.ravel(), model.nuisance(p), model.constraints(p)

    def _features(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The linear features and the nuisance parameters of each row."""

        def at_point(_: Shared, point: jax.Array) -> jax.Array:
            linear, nuisance, constraints = self.features(self.model.prior(point))
            # A NaN in one feature reaches χ², and so puts the point outside the prior.
            veto = jnp.where(jnp.all(constraints >= 0), 0.0, jnp.nan) if constraints.size else 0.0
            # Slices, since `at[0].add` costs a Jacobian and several XLA compilations to lower.
            return jnp.concatenate([linear[:1] + veto, linear[1:], nuisance])

        build = partial(compile_map, at_point, {}, self.model.dimension)
        values = self.compiler.program("exact", build)({}, z)
        linear_count = self.compressed.numerators.shape[1]
        return values[:, :linear_count], values[:, linear_count:]

    def _sized_features(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The linear features and the corrections' sizes, which for αs depend on those."""
        linear, nuisance = self._features(z)
        compressed = self.compressed
        if compressed.reads is not None:
            with np.errstate(all="ignore"):
                nuisance = nuisance * (linear @ compressed.reads.T + compressed.read_offsets)
        return linear, nuisance

    @cached_property
    def collisions(self) -> Collisions | None:
        """The hadronic tables, compressed for this model on draws with a fixed seed."""
        if not self.model.problem.theory.hadronic:
            return None
        return self._kept("collisions", self._fit_collisions)

    def _fit_collisions(self) -> Collisions:
        z = np.random.default_rng(0).standard_normal((HADRONIC_DRAWS, self.model.dimension))
        z[::2] *= WIDENING
        linear, _ = self._features(z)
        # Positivity may veto nearly every draw, which it does in the first feature alone.
        linear[:, 0] = np.nan_to_num(linear[:, 0])
        finite = linear[np.abs(linear).max(axis=1) < LARGEST_FEATURE]
        if not len(finite):
            raise InputError(f"none of {HADRONIC_DRAWS:,} draws from the prior is finite")
        return Collisions(self.model.problem, self.compressed, finite)

    @cached_property
    def hadronic_residuals(self) -> Residuals | None:
        """The exact path of a problem with hadronic points."""
        theory = self.model.problem.theory
        return Residuals(theory, self.compressed, self.collisions) if self.collisions else None

    @property
    def operations(self) -> int:
        """About how many multiplications one exact prediction takes, apart from the form's."""
        return self.compressed.matrix.size + (self.collisions.exact.size if self.collisions else 0)

    def residuals(self, z: np.ndarray, data: np.ndarray) -> np.ndarray:
        """The predictions less whitened, compressed data."""
        if self.hadronic_residuals is None:
            residuals = self.predict(z)
            residuals -= data
            return residuals
        with np.errstate(all="ignore"):
            return self.hadronic_residuals(*self._sized_features(z), data)

    def predict(self, z: np.ndarray) -> np.ndarray:
        """Whitened, compressed predictions of each row; NaN outside the prior."""
        compressed = self.compressed
        if self.collisions:
            return self.residuals(z, np.zeros(len(compressed.matrix)))
        features, nuisance = self._sized_features(z)
        with np.errstate(all="ignore"):
            if features.shape[1] < compressed.matrix.shape[1]:
                numerators = features @ compressed.numerators.T
                denominators = features @ compressed.denominators.T
                features = np.hstack([features, numerators / denominators, nuisance])
            return features @ compressed.matrix.T

    def _sensitivity(self, linear: np.ndarray) -> np.ndarray:
        """A matrix that takes an error in the linear features to its effect, in σ of the data."""
        compressed = self.compressed
        problem = self.model.problem
        # A ratio near 1 moves by δ/D for an error δ in its numerator or its denominator D.
        typical_denominator = np.abs(np.median(linear @ compressed.denominators.T, axis=0))
        sigma = np.sqrt(problem.covariance.independent[problem.theory.ratios])
        per_sigma = 1 / (typical_denominator * sigma)
        effects = [
            compressed.matrix[:, : linear.shape[1]],
            compressed.numerators * per_sigma[:, None],
            compressed.denominators * per_sigma[:, None],
        ]
        if self.collisions:
            expansion = self.collisions.expansion
            of_modes = np.zeros((len(expansion.modes), linear.shape[1]))
            of_modes[:, self.collisions.used] = expansion.effects[:, None] * expansion.modes
            effects.append(of_modes)
        return np.linalg.qr(np.vstack(effects)).R  # the same norms, in fewer rows

    @cached_property
    def surrogate_tables(self) -> SurrogateTables:
        """Fitted to draws from the prior with a fixed seed, so that they suit any data."""
        return self._kept("surrogate", self._fit_surrogate)

    def _fit_surrogate(self) -> SurrogateTables:
        compressed = self.compressed
        problem = self.model.problem
        likelihood = CompressedLikelihood(self, problem.data)
        z, _, _ = likelihood.draw(SURROGATE_DRAWS, np.random.default_rng(0))
        linear, nuisance = self._features(z)
        by_node = linear.reshape(len(z), len(problem.theory.x), -1)
        crude = affordable(self.collisions.expansion) if self.collisions else None
        tolerance = max(TOLERANCE, NODES_SHARE * crude.tolerance) if crude else TOLERANCE
        nodes, interpolate, offset = select_nodes(by_node, self._sensitivity(linear), tolerance)

        ratios = np.vstack([compressed.numerators, compressed.denominators])
        arrays = {"ratios": ratios @ interpolate, "ratio_offsets": ratios @ offset}
        if compressed.reads is not None:
            arrays["reads"] = compressed.reads @ interpolate
            arrays["read_offsets"] = compressed.reads @ offset + compressed.read_offsets
        hadronic = None
        whole = compressed.matrix
        if self.collisions and crude:
            hadronic = Traced.of(self.collisions, crude, linear.shape[1])
            arrays |= hadronic.interpolated(interpolate, offset).arrays
            whole = hadronic.matrix(compressed)

        # With fewer features the predictions span a smaller space, so compress once more.
        on_linear, on_others = np.hsplit(whole, [linear.shape[1]])
        basis, matrix = np.linalg.qr(np.hstack([on_linear @ interpolate, on_others]))
        tables = SurrogateTables(
            nodes, {"matrix": matrix} | arrays, basis, on_linear @ offset, hadronic
        )
        if hadronic is None:
            return tables
        return pruned(tables, by_node[:, nodes].reshape(len(z), -1), nuisance)

    def tangent_at(self, z: np.ndarray) -> SurrogateTables:
        """The surrogate's tables, made linear in x·f about one point."""
        tables = self.surrogate_tables
        (linear,), (nuisance,) = self._features(z[None])
        on_few_nodes = linear.reshape(len(self.model.problem.theory.x), -1)[tables.nodes].ravel()
        return tables.tangent(on_few_nodes, nuisance, self.predict(z[None])[0])


class CompressedLikelihood(LeastSquares):
    """One model's likelihood for one data vector, real or not."""

    def __init__(
        self, compiled: CompiledModel, data: np.ndarray, tangent: SurrogateTables | None = None
    ) -> None:
        """A `tangent` takes the place of the model's own surrogate: see `near`."""
        self.compiled = compiled
        self._tangent = tangent
        self.compiler = compiled.compiler.branch("tangent") if tangent else compiled.compiler
        self.dimension = compiled.model.dimension
        self.is_expensive = bool(compiled.model.problem.theory.hadronic)
        self.measured = data
        white = compiled.model.problem.covariance.whiten(data)
        basis = compiled.compressed.basis
        self.data = basis.T @ white
        # No prediction has a part outside the basis, so the data's part there adds a constant.
        unreachable = white - basis @ self.data
        self.floor = float((unreachable**2).sum())

    def residuals(self, z: np.ndarray) -> np.ndarray:
        """χ² is the sum of their squares, plus `floor`."""
        return self.compiled.residuals(z, self.data)

    def log_l(self, z: np.ndarray) -> np.ndarray:
        """-χ²/2 of each row."""
        if len(z) > BATCH:
            return np.concatenate([self.log_l(z[i : i + BATCH]) for i in range(0, len(z), BATCH)])
        residuals = self.residuals(z)
        chi2 = np.einsum("ij,ij->i", residuals, residuals) + self.floor
        return np.asarray(-0.5 * chi2)

    @property
    def tables(self) -> SurrogateTables:
        """The surrogate's."""
        return self._tangent or self.compiled.surrogate_tables

    def with_tangent(self, z: np.ndarray) -> Self:
        """The same likelihood, with a surrogate that is linear in x·f about this point."""
        tangent = self.compiled.tangent_at(z)
        return type(self)(self.compiled, self.measured, tangent)

    @cached_property
    def shared(self) -> Shared:  # type: ignore[override]
        """The surrogate's arrays."""
        tables = self.tables
        return tables.arrays | {"data": tables.basis.T @ (self.data - tables.offset)}

    def _on_few_nodes(self, shared: Shared, p: dict[str, Any]) -> tuple[jax.Array, jax.Array]:
        tables = self.tables
        linear, nuisance, constraints = self.compiled.features(p, tables.nodes)
        residuals = residuals_of_features(shared, linear, nuisance, tables.hadronic, tables.picked)
        return residuals, constraints

    def surrogate_residuals(self, shared: Shared, z: jax.Array) -> tuple[jax.Array, jax.Array]:
        """From a few nodes; and the numbers that must be positive."""
        return self._on_few_nodes(shared, self.compiled.model.prior(z))

    def surrogate(self, shared: Shared, z: jax.Array) -> tuple[jax.Array, jax.Array]:
        """ln L from those, up to a constant."""
        residuals, constraints = self.surrogate_residuals(shared, z)
        return jnp.asarray(-0.5 * (residuals @ residuals)), constraints

    @property
    def traced_arrays(self) -> Shared:
        """For `traced_residuals`: those of every node, or else the surrogate's.

        Exact hadronic tables are too large to compile.
        """
        if self.is_expensive:
            return self.shared
        compressed = self.compiled.compressed
        ratios = np.vstack([compressed.numerators, compressed.denominators])
        arrays = {
            "matrix": compressed.matrix,
            "ratios": ratios,
            "ratio_offsets": np.zeros(len(ratios)),
            "data": self.data,
        }
        if compressed.reads is not None and compressed.read_offsets is not None:
            arrays |= {"reads": compressed.reads, "read_offsets": compressed.read_offsets}
        return arrays

    def traced_residuals(self, shared: Shared, p: dict[str, Any]) -> jax.Array:
        """At named parameters, as exactly as JAX can have them."""
        if self.is_expensive:
            return self._on_few_nodes(shared, p)[0]
        linear, nuisance, _ = self.compiled.features(p)
        return residuals_of_features(shared, linear, nuisance)

    def traced_log_l(self, shared: Shared, p: dict[str, Any]) -> jax.Array:
        """From those, up to a constant."""
        residuals = self.traced_residuals(shared, p)
        return jnp.asarray(-0.5 * (residuals @ residuals))

    def projected(self, projection: np.ndarray) -> Shared:
        """For these combinations of the traced residuals."""
        arrays = self.traced_arrays
        return arrays | {key: projection @ arrays[key] for key in ("matrix", "data")}

    def projected_residuals(self, shared: Shared, z: jax.Array) -> jax.Array:
        """At one point."""
        return self.traced_residuals(shared, self.compiled.model.prior(z))
