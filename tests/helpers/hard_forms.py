"""Forms whose likelihoods are hard to sample. hard_cases.py has their exact answers.

Each gives its residuals, with `xp` for NumPy or jax.numpy. Every residual becomes the gluon at one
node, where a point measures it.
"""

import jax.numpy as jnp
import numpy as np
from jax.scipy.special import gammaln

from partonladder.forms import Form, quarks

SIGMA = 0.1  # of every point, each of which is 1


def nodes(count):
    return np.linspace(0.05, 0.8, count)


class Residuals(Form):
    sum_rules = ()

    def __init__(self, dimension, marginal, shape=None):
        self.prior = {f"p{i}": marginal for i in range(dimension)}
        vars(self).update(shape or {})

    def xf(self, x, p):
        residuals = self.residuals(jnp, jnp.stack([p[name] for name in self.prior]))
        count = len(residuals)
        hats = np.array([np.interp(x, nodes(count), unit) for unit in np.eye(count)])
        g = (1 + SIGMA * residuals) @ hats
        return quarks(g=g, uv=g * x, dv=g * x / 2, ubar=g / 9, dbar=g / 8, s=g / 20)


def _beside(xp, *columns):
    return xp.concatenate([c if c.ndim == columns[0].ndim else c[..., None] for c in columns], -1)


class Well(Residuals):
    """A unit Gaussian with χ² = `floor`, and a flat-bottomed well down to 0 at `centre`."""

    def residuals(self, xp, theta):
        distance2 = (((theta - np.array(self.centre)) / np.array(self.width)) ** 2).sum(-1)
        outside = -xp.expm1(-distance2 / 2)
        return _beside(xp, theta * outside[..., None], self.floor**0.5 * outside)


class Squares(Residuals):
    """The first `squared` parameters are measured only through their squares."""

    def residuals(self, xp, theta):
        squares, plain = theta[..., : self.squared], theta[..., self.squared :]
        return xp.concatenate([squares**2 - 1, plain - 1], -1) / self.error


class Floor(Residuals):
    """χ² is constant outside a ball, and falls to 0 at its centre."""

    def residuals(self, xp, theta):
        inside = xp.maximum(0.0, 1 - (theta**2).sum(-1) / self.radius**2)
        return self.floor**0.5 * xp.stack([1 - inside, 0 * inside], -1)


class Stairs(Residuals):
    """Nothing but plateaus."""

    def residuals(self, xp, theta):
        return sum(xp.where(xp.abs(theta - 0.5) > edge, 1.5, 0.0) for edge in (0.2, 0.6, 1.5))


class Ring(Residuals):
    """Only the distance from the origin is measured."""

    def residuals(self, xp, theta):
        off = (xp.sqrt((theta**2).sum(-1)) - self.radius) / self.error
        return xp.stack([off, 0 * off], -1)


class Linear(Residuals):
    def residuals(self, xp, theta):
        return (theta - np.array(self.data)) / np.array(self.error)


class Gamma(Residuals):
    """The data ask for p0 = -0.4, where Γ is negative and ln|Γ| is finite."""

    def residuals(self, xp, theta):
        first = theta[..., 0]
        return xp.stack([2 * (first + 0.4), 4 * (gammaln(first) - 1.3), theta[..., 1]], -1)


class Peak(Residuals):
    """One peak of free place and width, for data that have a thin one and two fat ones."""

    GRID = np.linspace(-1, 1, 25)
    DATA = sum(
        height * np.exp(-(((np.linspace(-1, 1, 25) - at) / width) ** 2) / 2)
        for at, width, height in ((-0.6, 0.05, 9.6), (0.0, 0.15, 5.1), (0.65, 0.11, 6.05))
    )

    def residuals(self, xp, theta):
        place, log_width, height = (theta[..., i, None] for i in range(3))
        width = 0.1 * xp.exp(1.2 * log_width)
        return 12 * height * xp.exp(-(((self.GRID - place) / width) ** 2) / 2) - self.DATA
