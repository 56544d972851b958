"""Priors over named parameters, each written as a map from a standard normal variable z.

The sampler moves in z, where no prior has bounds. A parameter with the cumulative distribution F is
θ = F⁻¹(Φ(z)), where Φ is the standard normal's. Each kind of prior is given thrice: as that map for
JAX, as `at` for NumPy, and as scipy's distribution, against which every certificate checks the
other two. The last is slow to import and to evaluate.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import erfc, ndtri
from scipy.special import ndtr

from ..errors import InputError, unknown
from ..names import choose

MOST_PARAMETERS = 300
# Beyond this many standard deviations, the normal distribution function nears underflow.
FARTHEST_BOUND = 30


def _normal_cdf(z: Any) -> Array:
    """Φ(z). Unlike 1 + erf, erfc keeps its precision in the lower tail."""
    return 0.5 * erfc(z * -math.sqrt(0.5))


def _stats() -> Any:
    from scipy import stats  # slow to import, and planning a run does not need it

    return stats


@lru_cache(maxsize=4 * MOST_PARAMETERS)
def _distribution(kind: str, *numbers: float) -> Any:
    """Making one takes scipy longer than evaluating it does."""
    return getattr(_stats(), kind)(*numbers)


@dataclass(frozen=True)
class Uniform:
    """Flat between two bounds."""

    low: float
    high: float

    def __call__(self, z: Any) -> Any:
        """The parameter at z."""
        return self.low + (self.high - self.low) * _normal_cdf(z)

    def at(self, z: np.ndarray) -> np.ndarray:
        """The same in NumPy, and measured from the nearer bound, so that it keeps its digits."""
        inset = (self.high - self.low) * ndtr(-np.abs(z))
        return np.where(z < 0, self.low + inset, self.high - inset)

    def stated(self) -> Any:
        """The same distribution from scipy, to check the map against."""
        return _distribution("uniform", self.low, self.high - self.low)


@dataclass(frozen=True)
class LogUniform:
    """Flat in the logarithm."""

    low: float
    high: float

    def __call__(self, z: Any) -> Any:
        """The parameter at z."""
        return self.low * jnp.exp(math.log(self.high / self.low) * _normal_cdf(z))

    def at(self, z: np.ndarray) -> np.ndarray:
        """The same in NumPy."""
        inset = (self.high / self.low) ** ndtr(-np.abs(z))
        return np.where(z < 0, self.low * inset, self.high / inset)

    def stated(self) -> Any:
        """The same distribution from scipy."""
        return _distribution("loguniform", self.low, self.high)


@dataclass(frozen=True)
class Normal:
    """Gaussian."""

    mean: float
    sd: float

    def __call__(self, z: Any) -> Any:
        """The parameter at z."""
        return self.mean + self.sd * z

    def at(self, z: np.ndarray) -> np.ndarray:
        """The same in NumPy."""
        return self.mean + self.sd * z

    def stated(self) -> Any:
        """The same distribution from scipy."""
        return _distribution("norm", self.mean, self.sd)


@dataclass(frozen=True)
class LogNormal:
    """Positive, and with no bound to press on. `sd` is that of the logarithm, which is Gaussian."""

    median: float
    sd: float

    def __call__(self, z: Any) -> Any:
        """The parameter at z."""
        return self.median * jnp.exp(self.sd * z)

    def at(self, z: np.ndarray) -> np.ndarray:
        """The same in NumPy."""
        return np.asarray(self.median * np.exp(self.sd * z))

    def stated(self) -> Any:
        """The same distribution from scipy."""
        return _distribution("lognorm", self.sd, 0, self.median)


@dataclass(frozen=True)
class TruncatedNormal:
    """Gaussian between two bounds."""

    mean: float
    sd: float
    low: float
    high: float

    def __call__(self, z: Any) -> Any:
        """The parameter at z."""
        # Work in the lower tail, where the distribution function keeps its precision.
        side = -1 if self.low + self.high > 2 * self.mean else 1
        at_low, at_high = (
            0.5 * math.erfc(-side * bound / math.sqrt(2)) for bound in self._bounds()
        )
        # The untruncated Gaussian's quantile lies a share Φ(z) of the way from bound to bound.
        quantile = at_low * _normal_cdf(-z) + at_high * _normal_cdf(z)
        return self.mean + side * self.sd * ndtri(quantile)

    def at(self, z: np.ndarray) -> np.ndarray:
        """The same in NumPy."""
        return stated_at(self, z)

    def stated(self) -> Any:
        """The same distribution from scipy."""
        return _distribution("truncnorm", *self._bounds(), self.mean, self.sd)

    def _bounds(self) -> list[float]:
        """In standard deviations from the mean."""
        return [(bound - self.mean) / self.sd for bound in (self.low, self.high)]


Bounded = Uniform | LogUniform | TruncatedNormal
Marginal = Bounded | Normal | LogNormal
KINDS: dict[str, type[Marginal]] = {
    "uniform": Uniform,
    "log_uniform": LogUniform,
    "normal": Normal,
    "log_normal": LogNormal,
    "truncated_normal": TruncatedNormal,
}


def stated_at(marginal: Marginal, z: np.ndarray) -> np.ndarray:
    """The parameter at z, by scipy's distribution."""
    stated = marginal.stated()
    # From the nearer tail, since a probability close to 1 has lost its digits.
    tail = ndtr(-np.abs(z))
    return np.where(z < 0, stated.ppf(tail), stated.isf(tail))


def _number(value: Any) -> float:
    number = float(value)  # YAML reads 1e-3 as text
    if isinstance(value, bool) or not math.isfinite(number):
        raise ValueError(value)
    return number + 0.0  # -0.0 must hash like 0


def _extent(marginal: Marginal) -> float:
    """The largest number that its map from z works with."""
    if isinstance(marginal, Normal):
        return abs(marginal.mean) + FARTHEST_BOUND * marginal.sd
    if isinstance(marginal, LogNormal):
        with np.errstate(over="ignore"):
            return float(marginal.at(np.array(FARTHEST_BOUND)))
    if isinstance(marginal, LogUniform):
        return marginal.high / marginal.low
    if isinstance(marginal, Uniform):
        return marginal.high - marginal.low
    return marginal.sd


def parse(name: str, spec: Any) -> Marginal | float:
    """A number is a fixed value, a pair is uniform, and {kind: [numbers]} is anything else."""
    if isinstance(spec, Marginal):
        spec = describe(spec)
    if not isinstance(spec, Mapping):
        spec = {"uniform" if isinstance(spec, list | tuple) else "fixed": spec}
    if len(spec) != 1:
        raise InputError(f"prior of {name}: give one kind, such as {{normal: [0, 1]}}")
    ((kind, values),) = spec.items()
    kind = choose(f"kind of prior for {name}:", kind, [*KINDS, "fixed"])
    try:
        if kind == "fixed":
            return _number(values)
        numbers = values if isinstance(values, list | tuple) else ()
        marginal = KINDS[kind](*map(_number, numbers))
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"prior of {name}: {kind} takes {_takes(kind)}, not {values!r}") from None
    _check_marginal(name, marginal)
    return marginal


def _takes(kind: str) -> str:
    if kind == "fixed":
        return "a number"
    return f"[{', '.join(field.name for field in fields(KINDS[kind]))}]"


def _check_marginal(name: str, marginal: Marginal) -> None:
    if isinstance(marginal, Bounded) and marginal.low >= marginal.high:
        raise InputError(
            f"prior of {name}: the bounds [{marginal.low:g}, {marginal.high:g}] are reversed or"
            " equal. Write [low, high], or one number to fix it"
        )
    if isinstance(marginal, Normal | LogNormal | TruncatedNormal) and marginal.sd <= 0:
        raise InputError(f"prior of {name}: the standard deviation must be positive")
    if isinstance(marginal, LogUniform) and marginal.low <= 0:
        raise InputError(f"prior of {name}: log_uniform needs positive bounds")
    if isinstance(marginal, LogNormal) and marginal.median <= 0:
        raise InputError(f"prior of {name}: log_normal needs a positive median")
    if isinstance(marginal, TruncatedNormal):
        distance = max(marginal.low - marginal.mean, marginal.mean - marginal.high)
        if distance > FARTHEST_BOUND * marginal.sd:
            raise InputError(
                f"prior of {name}: the bounds are over {FARTHEST_BOUND} standard deviations from"
                " the mean. The order is [mean, sd, low, high]"
            )
    if not math.isfinite(_extent(marginal)):
        raise InputError(f"prior of {name}: it is too wide for double precision")


def describe(marginal: Marginal | float) -> Any:
    """The config's spelling of a prior."""
    for kind, cls in KINDS.items():
        if isinstance(marginal, cls):
            return {kind: list(astuple(marginal))}
    return marginal


def _overridden(
    defaults: Mapping[str, Any], overrides: Mapping[str, Any]
) -> dict[str, Marginal | float]:
    """Each parameter's prior, in the order of the defaults."""
    parsed = {key: parse(key, spec) for key, spec in overrides.items()}
    for key in overrides:
        if not any(fnmatchcase(name, key) for name in defaults):
            raise unknown("parameter", key, defaults)
    resolved = {}
    for name, default in defaults.items():
        keys = [name] if name in parsed else [key for key in parsed if fnmatchcase(name, key)]
        if len({parsed[key] for key in keys}) > 1:
            raise InputError(f"prior of {name}: the patterns {' and '.join(keys)} disagree")
        resolved[name] = parsed[keys[0]] if keys else parse(name, default)
    return resolved


@dataclass(frozen=True)
class Prior:
    """Free and fixed parameters. `mixing` is the Cholesky factor that correlates the free ones."""

    free: dict[str, Marginal]
    fixed: dict[str, float]
    mixing: np.ndarray

    @classmethod
    def resolve(
        cls,
        defaults: Mapping[str, Any],
        overrides: Mapping[str, Any] | None = None,
        correlations: Sequence[Mapping[str, Any]] = (),
    ) -> "Prior":
        """Apply overrides to the defaults. A plain name wins over a pattern such as `uv_a*`."""
        resolved = _overridden(defaults, overrides or {})
        free = {name: p for name, p in resolved.items() if isinstance(p, Marginal)}
        if not free:
            raise InputError("every parameter is fixed, so there is nothing to fit")
        if len(free) > MOST_PARAMETERS:
            raise InputError(f"{len(free)} parameters are over the limit of {MOST_PARAMETERS}")
        fixed = {name: p for name, p in resolved.items() if isinstance(p, float)}
        return cls(free, fixed, _mixing(free, correlations))

    @property
    def _correlated(self) -> bool:
        return bool(np.tril(self.mixing, -1).any())

    def __call__(self, z: Any) -> dict[str, Any]:
        """Every parameter, by name, at one point z."""
        if self._correlated:
            z = self.mixing @ z
        # Unstacked at once, since tracing an index for each parameter takes longer.
        coordinates = zip(self.free.items(), jnp.unstack(z), strict=True)
        return {name: marginal(value) for (name, marginal), value in coordinates} | self.fixed

    def theta(self, z: np.ndarray, by_scipy: bool = False) -> np.ndarray:
        """The free parameters at z [..., parameter], without using JAX's maps."""
        mixed = np.moveaxis(z @ self.mixing.T if self._correlated else z, -1, 0)
        columns = zip(self.free.values(), mixed, strict=True)
        return np.stack([stated_at(m, c) if by_scipy else m.at(c) for m, c in columns], -1)

    def z(self, theta: np.ndarray) -> np.ndarray:
        """The inverse of `theta`."""
        columns = []
        for marginal, column in zip(self.free.values(), np.moveaxis(theta, -1, 0), strict=True):
            quantile = marginal.stated().cdf(column)
            columns.append(_stats().norm.ppf(quantile))
        mixed = np.stack(columns, -1)
        return np.asarray(mixed @ np.linalg.inv(self.mixing).T)

    def describe(self) -> dict[str, Any]:
        """Plain data that identifies it."""
        entries = {name: describe(p) for name, p in {**self.free, **self.fixed}.items()}
        if self._correlated:
            # Rounded, so that the model's key does not depend on the machine's last digit.
            entries["(correlations)"] = self.mixing.round(12).tolist()
        return entries


def _is_correlation_matrix(rows: Sequence[Sequence[float]], size: int) -> bool:
    if size == 0 or len(rows) != size or any(len(row) != size for row in rows):
        return False
    matrix = np.array(rows)
    return bool(
        (matrix == matrix.T).all()
        and (np.diag(matrix) == 1).all()
        and np.linalg.eigvalsh(matrix)[0] > 1e-12  # or it is singular but for rounding
    )


def _mixing(free: dict[str, Marginal], correlations: Sequence[Mapping[str, Any]]) -> np.ndarray:
    """L with L Lᵀ the correlation matrix, so that L z has those correlations."""
    names = list(free)
    correlation = np.eye(len(names))
    # Only a normal prior is linear in z, and so passes a correlation of z on unchanged.
    available = [name for name in names if isinstance(free[name], Normal)]
    for group in correlations:
        members = group["parameters"]
        for name in members:
            if name not in available:
                raise unknown(
                    "parameter with a normal prior, and in no other group:", name, available
                )
            available.remove(name)
        size = len(members)
        if not _is_correlation_matrix(group["matrix"], size):
            raise InputError(
                f"correlations of {', '.join(members)}: the matrix must be {size} × {size},"
                " symmetric and positive definite, with ones on its diagonal"
            )
        indices = [names.index(name) for name in members]
        correlation[np.ix_(indices, indices)] = group["matrix"]
    return np.linalg.cholesky(correlation)
