"""The shape x^δ (1-x)^η P(√x) that most forms are made of, with its exact integrals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import comb
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import gammaln
from numpy.polynomial import Chebyshev, Polynomial


@dataclass(frozen=True)
class Basis:
    """Polynomials in √x: one row each, holding its coefficients from the constant term up."""

    powers: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Their values, one row per polynomial."""
        return self.powers @ np.sqrt(x) ** np.arange(self.powers.shape[1])[:, None]


@cache
def monomials(*powers: float) -> Basis:
    """x^p for each p, which must be a multiple of 1/2."""
    halves = [round(2 * p) for p in powers]
    if [h / 2 for h in halves] != list(powers) or min(halves) < 0:
        raise ValueError(f"powers must be non-negative multiples of 1/2, not {powers}")
    return Basis(np.eye(max(halves) + 1)[halves])


@cache
def chebyshev(order: int) -> Basis:
    """T_i(1 - 2√x) for i = 0..order."""
    rows = [Chebyshev.basis(i)(Polynomial([1, -2])).coef for i in range(order + 1)]
    return Basis(np.array([np.pad(row, (0, order + 1 - len(row))) for row in rows]))


@cache
def bernstein(order: int) -> Basis:
    """C(order, i) √x^i (1 - √x)^(order - i) for i = 0..order."""
    root = Polynomial([0, 1])
    terms = (comb(order, i) * root**i * (1 - root) ** (order - i) for i in range(order + 1))
    return Basis(np.array([term.coef for term in terms]))


@dataclass(frozen=True)
class Shape:
    """x^delta (1-x)^eta Σ coefficients[i] basis[i](x), standing for x·f(x) up to a constant."""

    delta: Any
    eta: Any
    coefficients: Sequence[Any] = (1.0,)
    basis: Basis = monomials(0)

    def __call__(self, x: np.ndarray) -> Array:
        """Its values."""
        envelope = jnp.exp(self.delta * np.log(x) + self.eta * np.log1p(-x))
        return envelope * (jnp.asarray(self.coefficients) @ self.basis(x))

    def number(self) -> Array:
        """∫ f dx, or NaN if that diverges."""
        return self._integral(self.delta, 0)

    def momentum(self, valence: bool = False) -> Array:
        """∫ x f dx, or NaN if that diverges. `valence` shares the work with `number`."""
        return self._integral(self.delta, 2) if valence else self._integral(self.delta + 1, 0)

    def _integral(self, a: Any, skip: int) -> Array:
        """Σ c_k B(a + (k + skip)/2, eta + 1): two Beta functions, and the rest by recurrence."""
        b = self.eta + 1
        first = a + np.array([0.0, 0.5])
        betas = [jnp.exp(gammaln(first) + gammaln(b) - gammaln(first + b))]
        terms = self.basis.powers.shape[1]
        while 2 * len(betas) < terms + skip:
            shifted = first + (len(betas) - 1)
            betas.append(betas[-1] * shifted / (shifted + b))
        in_powers = jnp.asarray(self.coefficients) @ self.basis.powers
        total = in_powers @ jnp.concatenate(betas)[skip : skip + terms]
        return jnp.where((a > 0) & (b > 0), total, jnp.nan)
