"""Moments and luminosities of the evolved PDFs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..theory.settings import Settings
from ..theory.spline import Spline
from .evolved import X_MIN, evolved
from .record import Function

MOMENT_NODES = 160
LUMINOSITY_NODES = 64
TAIL_LEVER = 10.0  # the power law below X_MIN is measured from there to this multiple of it
FLATTEST_POWER = 0.05  # a flatter integrand is taken not to converge


def _gauss(count: int, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    t, dt = np.polynomial.legendre.leggauss(count)
    half_width = (high - low) / 2
    return low + half_width * (t + 1), half_width * dt


@dataclass(frozen=True)
class Moment:
    """∫ x^(n-1) f dx from x_min to x_max, at each Q. An x_min of 0 includes the tail."""

    spline: Spline
    partons: np.ndarray
    n: float
    q: np.ndarray
    x_min: float
    x_max: float

    def _integrand(self, settings: Settings, xf: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """x^n f [draw, Q, x] and d ln x. The last two x measure the tail, and have no weight."""
        # In u = √ln(1/x), a power of x is a Gaussian and a power of 1 - x is nearly one of u.
        ends = np.sqrt(-np.log([self.x_max, max(self.x_min, X_MIN)]))
        u, du = _gauss(MOMENT_NODES, *ends)
        x = np.exp(-(u**2))
        d_log_x = 2 * u * du
        if not self.x_min:
            x = np.r_[x, TAIL_LEVER * X_MIN, X_MIN]
            d_log_x = np.r_[d_log_x, 0, 0]
        operator = evolved(self.spline, settings, np.tile(x, len(self.q)), self.q.repeat(len(x)))
        values = operator.values(self.partons, xf).reshape(len(xf), len(self.q), len(x))
        return values * x ** (self.n - 1), d_log_x

    def _tail(self, integrand: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The integral below X_MIN, and the integrand there in the draws where it has none."""
        last = integrand[..., -1]
        if self.x_min:
            return np.zeros_like(last), np.zeros_like(last)
        with np.errstate(all="ignore"):
            power = np.log(integrand[..., -2] / last) / np.log(TAIL_LEVER)
            converges = power > FLATTEST_POWER
            return np.where(converges, last / power, 0), np.where(converges, 0, np.abs(last))

    def value(self, settings: Settings) -> Function:
        """A tail that does not converge is left out."""

        def function(xf: np.ndarray) -> np.ndarray:
            integrand, d_log_x = self._integrand(settings, xf)
            return np.asarray(integrand @ d_log_x + self._tail(integrand)[0])

        return function

    def divergence(self, settings: Settings) -> Function:
        """What each further e-fold in x would add, in the draws whose tail was left out."""
        return lambda xf: self._tail(self._integrand(settings, xf)[0])[1]


def luminosity(
    spline: Spline,
    settings: Settings,
    pairs: Sequence[tuple[np.ndarray, np.ndarray]],
    mass: np.ndarray,
    sqrt_s: np.ndarray,
) -> Function:
    """(1/s) ∫ dx/x f(x, M) f'(τ/x, M) in GeV⁻², where τ = M²/s.

    With the rapidity y, the two fractions are √τ e^(±y), and this is ∫ dy xf · xf' / M².
    """
    root_tau = (mass / sqrt_s)[:, None]
    t, dt = _gauss(LUMINOSITY_NODES, -1, 1)
    widest_y = -np.log(root_tau)
    x = root_tau * np.exp(widest_y * t)
    operator = evolved(spline, settings, x.ravel(), mass.repeat(len(t)))
    weights = widest_y * dt / mass[:, None] ** 2

    def function(xf: np.ndarray) -> np.ndarray:
        total = np.zeros((len(xf), len(mass)))
        for first, second in pairs:
            forward = operator.values(first, xf).reshape(len(xf), *x.shape)
            # Gauss's nodes are symmetric, so the other proton's x are the same in reverse.
            backward = operator.values(second, xf).reshape(len(xf), *x.shape)[..., ::-1]
            total += (forward * backward * weights).sum(axis=-1)
        return total

    return function
