"""Special functions as plain arithmetic, since the C library's do not work on vectors."""

import math
from collections.abc import Callable, Sequence
from functools import cache, wraps

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy import special

from .graph import Node, Value, apply, divide, less, select

LN2_HIGH = 0.693359375  # few bits, so that its integer multiples are exact
LN2_LOW = -2.1219444005469057e-4
BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)


def folds(
    exact: Callable[[float], float],
) -> Callable[[Callable[[Node], Value]], Callable[[Value], Value]]:
    """Let `exact` evaluate constant arguments at compile time."""

    def decorate(function: Callable[[Node], Value]) -> Callable[[Value], Value]:
        @wraps(function)
        def folding(x: Value) -> Value:
            if isinstance(x, Node):
                return function(x)
            with np.errstate(all="ignore"):
                return float(exact(x))

        return folding

    return decorate


def horner(coefficients: Sequence[float], x: Value) -> Value:
    """The polynomial with these coefficients, lowest power first."""
    total: Value = 0.0
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


@cache
def _exp_polynomial(degree: int) -> list[float]:
    fit = Chebyshev.interpolate(np.exp, degree, domain=[-0.35, 0.35])
    return fit.convert(kind=Polynomial).coef.astype(float).tolist()


@folds(np.exp)
def exp(x: Node) -> Value:
    """2^n e^r with |r| < ln(2)/2. Saturates near the smallest and largest normal numbers."""
    limit, degree, rounder = (708.0, 11, 2.0**52) if x.graph.double else (87.0, 5, 2.0**23)
    bounded = select(less(x, -limit), -limit, select(less(limit, x), limit, x))
    # The sum's last bits hold n plus the exponent's bias.
    rounder = 1.5 * rounder + (1023 if x.graph.double else 127)
    shifted = bounded * (1 / math.log(2)) + rounder
    n = shifted - rounder
    r = bounded + n * -LN2_HIGH + n * -LN2_LOW
    return horner(_exp_polynomial(degree), r) * x.graph.node("power_of_two", shifted)


@folds(np.log)
def log(x: Node) -> Value:
    """n ln 2 + 2 artanh((m - 1)/(m + 1)), for x = 2^n m with m near 1."""
    graph = x.graph
    mantissa = graph.node("mantissa", x)
    high = less(math.sqrt(2), mantissa)
    m = select(high, mantissa * 0.5, mantissa)
    s = divide(m - 1.0, m + 1.0)
    series = horner([2 / (2 * k + 1) for k in range(10 if graph.double else 4)], s * s)
    value = (graph.node("exponent", x) + high) * math.log(2) + s * series
    edge = select(apply("eq", x, 0.0), -math.inf, math.nan)
    return select(less(0.0, x), select(less(x, math.inf), value, x), edge)


@folds(np.log1p)
def log1p(x: Node) -> Value:
    """Rescales by the rounding of 1 + x."""
    u = x + 1.0
    return select(apply("eq", u, 1.0), x, log(u) * divide(x, u - 1.0))


@folds(special.expit)
def logistic(x: Node) -> Value:
    """1 / (1 + e^-x)."""
    return divide(1.0, exp(-x) + 1.0)


def power(x: Value, y: Value) -> Value:
    """x^y, for x >= 0 unless y is a constant integer."""
    if not isinstance(y, Node) and y == int(y):
        half = power(x * x, abs(y) // 2) if abs(y) > 1 else 1.0
        positive = half * x if y % 2 else half
        return divide(1.0, positive) if y < 0 else positive
    return exp(y * log(x))


@cache
def _erfc_polynomial(degree: int) -> list[float]:
    def scaled(v: np.ndarray) -> np.ndarray:
        t = (v + 1) / 2
        return np.asarray(special.erfcx(3 / t - 3) / t)

    return (
        Chebyshev.interpolate(scaled, degree).convert(kind=Polynomial).coef.astype(float).tolist()
    )


@folds(special.erfc)
def erfc(x: Node) -> Value:
    """e^(-x^2) times a polynomial in 3/(3 + |x|), which keeps the tail's relative accuracy."""
    t = divide(3.0, apply("abs", x) + 3.0)
    polynomial = horner(_erfc_polynomial(22 if x.graph.double else 9), t * 2.0 - 1.0)
    tail = exp(-(x * x)) * t * polynomial
    return select(less(x, 0.0), 2.0 - tail, tail)


def _stirling_terms(x: Node) -> tuple[int, Sequence[float]]:
    """How far to step up by the recurrence before the asymptotic series, and that series."""
    return (8, BERNOULLI) if x.graph.double else (3, BERNOULLI[:4])


@folds(special.gammaln)
def lgamma(x: Node) -> Value:
    """ln Γ(x) for x > 0, and NaN below."""
    steps, bernoulli = _stirling_terms(x)
    y = x + float(steps)
    r = divide(1.0, y)
    series = horner([b / ((2 * k + 1) * (2 * k + 2)) for k, b in enumerate(bernoulli)], r * r)
    rising = math.prod(x + float(k) for k in range(steps))
    value = (y - 0.5) * log(y) - y + math.log(2 * math.pi) / 2 + r * series - log(rising)
    return select(less(0.0, x), value, math.nan)


@folds(special.digamma)
def digamma(x: Node) -> Value:
    """ψ(x) for x > 0."""
    steps, bernoulli = _stirling_terms(x)
    y = x + float(steps)
    r = divide(1.0, y)
    series = horner([b / (2 * k + 2) for k, b in enumerate(bernoulli)], r * r)
    return log(y) - r * 0.5 - r * r * series - sum(divide(1.0, x + float(k)) for k in range(steps))


@folds(lambda x: special.polygamma(1, x).item())
def trigamma(x: Node) -> Value:
    """ψ'(x) for x > 0."""
    steps, bernoulli = _stirling_terms(x)
    r = divide(1.0, x + float(steps))
    series = r + r * r * (r * horner(bernoulli, r * r) + 0.5)
    return series + sum(power(x + float(k), -2.0) for k in range(steps))
