"""The shape x^δ (1-x)^η P(√x) that most forms are made of, with its exact integrals.

δ sets the behaviour at small x, and η at large x. Each power of √x in P integrates to one of
Euler's Beta functions, ∫ x^(a-1) (1-x)^(b-1) dx = B(a, b) = Γ(a) Γ(b) / Γ(a + b), so the sum rules
need no quadrature.
"""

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
        exponents = np.arange(self.powers.shape[1])
        return self.powers @ np.sqrt(x) ** exponents[:, None]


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
    y = Polynomial([1, -2])  # 1 - 2√x spans [-1, 1], where every T_i is between -1 and 1
    rows = [Chebyshev.basis(i)(y).coef for i in range(order + 1)]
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
        # The logarithms of x are constants of the fit, which leaves one exponential per x.
        power_law = jnp.exp(self.delta * np.log(x) + self.eta * np.log1p(-x))
        polynomial = jnp.asarray(self.coefficients) @ self.basis(x)
        return power_law * polynomial

    def number(self) -> Array:
        """∫ f dx, or NaN if that diverges."""
        return self._integral(self.delta, skip=0)

    def momentum(self, valence: bool = False) -> Array:
        """∫ x f dx, or NaN if that diverges. `valence` shares the work with `number`."""
        if valence:  # x is two more powers of √x, so the Γ functions are those of `number`
            return self._integral(self.delta, skip=2)
        return self._integral(self.delta + 1, skip=0)

    def _integral(self, a: Any, skip: int) -> Array:
        """Σ c_k B(a + (k + skip)/2, η + 1), where c_k is the coefficient of √x^k."""
        b = self.eta + 1
        terms = self.basis.powers.shape[1]
        # Γ functions are expensive, so only B(a, b) and B(a + 1/2, b) are computed from them. Each
        # further pair follows from B(a + 1, b) = B(a, b) a / (a + b).
        first_pair = a + np.array([0.0, 0.5])
        betas = [jnp.exp(gammaln(first_pair) + gammaln(b) - gammaln(first_pair + b))]
        while 2 * len(betas) < terms + skip:
            last_pair = first_pair + (len(betas) - 1)
            betas.append(betas[-1] * last_pair / (last_pair + b))
        c = jnp.asarray(self.coefficients) @ self.basis.powers
        total = c @ jnp.concatenate(betas)[skip : skip + terms]
        converges = (a > 0) & (b > 0)
        return jnp.where(converges, total, jnp.nan)
