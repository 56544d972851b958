"""A form with its prior, and its predictions for one problem."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..forms.form import Form, stacked
from ..forms.priors import Prior
from ..theory.coupling import ALPHA_S
from ..theory.fk import FLAVOURS
from .parameters import deuteron_prior, higher_twist_prior
from .problem import Problem
from .simd import compile_with_xla

BATCH = 256  # fixed, so that XLA compiles once and gives the same bits for any number of points


def in_batches(
    function: Callable[[jax.Array], jax.Array], width: int, cache: Path | None = None
) -> Callable[[np.ndarray], np.ndarray]:
    """Compile a function of one point with XLA, for any number of points."""
    compiled = compile_with_xla(jax.vmap(function), np.zeros((BATCH, width)), cache)

    def run(z: np.ndarray) -> np.ndarray:
        batches = math.ceil(len(z) / BATCH)
        padded = np.resize(np.asarray(z, float), (batches, BATCH, z.shape[1]))
        values = np.concatenate([np.asarray(compiled(batch)) for batch in padded])
        return values[: len(z)]

    return run


@dataclass(frozen=True)
class Positivity:
    """Linear functions of x·f that the prior requires to be positive."""

    x: np.ndarray
    weights: np.ndarray  # [constraint, flavour, node]

    @classmethod
    def of_flavours(cls, flavours: Sequence[str], x: Sequence[float]) -> "Positivity":
        """These flavours at q0, at each x."""
        indices = [FLAVOURS.index(name) for name in flavours]
        chosen = np.eye(len(FLAVOURS))[indices]
        weights = np.einsum("af,bn->abfn", chosen, np.eye(len(x)))
        return cls(np.array(x), weights.reshape(-1, len(FLAVOURS), len(x)))


@dataclass(frozen=True)
class Model:
    """Plain JAX and uncompressed tables: slow, and independent of the sampler's fast path."""

    form: Form
    prior: Prior
    problem: Problem
    positivity: Sequence[Positivity] = ()
    cache: Path | None = None  # a folder for XLA's code, which the model's jobs share

    @property
    def dimension(self) -> int:
        """The number of free parameters."""
        return len(self.prior.free)

    def xf(self, x: np.ndarray, p: dict[str, Any]) -> jax.Array:
        """x·f [flavour, x] at q0, for named parameters."""
        return stacked(self.form.xf(x, p))

    def nuisance(self, p: dict[str, Any]) -> jax.Array:
        """One number for each of the problem's corrections."""
        problem = self.problem
        names = higher_twist_prior(len(problem.higher_twist_nodes), 1.0)
        names |= deuteron_prior(len(problem.deuteron_nodes), 1.0)
        of_coupling = problem.coupling.amplitudes(p[ALPHA_S]) if problem.coupling else []
        return jnp.asarray([*(p[name] for name in names), *of_coupling], float)

    def column(self, name: str, theta: np.ndarray) -> np.ndarray:
        """One parameter [draw], free or fixed, from the free ones."""
        if name in self.prior.fixed:
            return np.full(len(theta), self.prior.fixed[name])
        return theta[:, list(self.prior.free).index(name)]

    def alpha_s(self, theta: np.ndarray) -> np.ndarray | None:
        """Each draw's, if the theory leaves it open."""
        return self.column(ALPHA_S, theta) if self.problem.coupling else None

    def _point_scales(self, theta: np.ndarray) -> np.ndarray:
        """[point, draw]: the factor on each whitened residual's uncertainty."""
        problem = self.problem
        scales = [self.column(name, theta) for name in problem.error_scales]
        return np.repeat(scales, list(map(len, problem.datasets)), axis=0)

    def deviance(self, theta: np.ndarray, predictions: np.ndarray, data: np.ndarray) -> np.ndarray:
        """-2 ln L of each draw, which is χ² unless the uncertainties have a sampled scale."""
        if not self.problem.error_scales:
            return self.problem.chi2(predictions, data)
        scales = self._point_scales(theta)
        whitened = self.problem.covariance.whiten((predictions - data).T)
        return np.asarray(((whitened / scales) ** 2 + 2 * np.log(scales)).sum(axis=0))

    def noise(self, theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One draw of the data's errors, if these free parameters are the truth."""
        covariance = self.problem.covariance
        noise = covariance.noise(rng)
        if not self.problem.error_scales:
            return noise
        return covariance.unwhiten(covariance.whiten(noise) * self._point_scales(theta[None])[:, 0])

    def constraints(self, p: dict[str, Any]) -> jax.Array:
        """The numbers that must be positive."""
        parts = [jnp.tensordot(each.weights, self.xf(each.x, p)) for each in self.positivity]
        return jnp.concatenate([jnp.zeros(0), *parts])

    @cached_property
    def closure_x(self) -> np.ndarray:
        """Where closure tests probe coverage: 120 points within the reach of the data."""
        return np.geomspace(*self.problem.x_range, 120)

    def _named(self, theta: jax.Array) -> dict[str, Any]:
        """The free parameters by name, with the fixed ones."""
        return dict(zip(self.prior.free, theta, strict=True)) | self.prior.fixed

    @cached_property
    def _evaluate(self) -> Callable[[np.ndarray], np.ndarray]:
        x = np.r_[self.closure_x, self.problem.theory.x]

        def one(theta: jax.Array) -> jax.Array:
            p = self._named(theta)
            return jnp.concatenate([self.nuisance(p), self.xf(x, p).ravel()])

        return in_batches(one, self.dimension, self.cache)

    def evaluate(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """x·f [draw, flavour, probe] and the predictions [draw, point], for free parameters."""
        design = self.problem.corrections
        nuisance, xf = np.split(self._evaluate(theta), [design.shape[1]], axis=1)
        xf = xf.reshape(len(xf), len(FLAVOURS), -1)
        at_probes, at_nodes = np.split(xf, [len(self.closure_x)], axis=2)
        leading_twist = self.problem.theory.predict(at_nodes)
        if self.problem.coupling:
            weights, offsets = self.problem.reads
            nuisance = nuisance * (np.tensordot(at_nodes, weights, ([1, 2], [1, 2])) + offsets)
        return at_probes, leading_twist + nuisance @ design.T

    @cached_property
    def _curves(self) -> dict[bytes, Callable[[np.ndarray], np.ndarray]]:
        """By their x. Even code that is stored must be traced again to be found."""
        return {}

    def curves(self, x: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """x·f [draw, flavour, x] at q0."""
        if x.tobytes() not in self._curves:
            self._curves[x.tobytes()] = in_batches(
                lambda draw: self.xf(x, self._named(draw)), self.dimension, self.cache
            )
        return self._curves[x.tobytes()](theta)
