"""The evidence of a quadratic ln L under the actual prior.

Laplace's formula diverges in a flat direction and ignores bounds. Here only the likelihood is
approximated: its integral over the prior is exact for normal priors, and done by expectation
propagation for bounded ones (Cunningham, Hennig and Lacoste-Julien, arXiv:1111.6832).

Each parameter is measured from the point of expansion, in its prior's standard deviations:
t = (θ - θ0) / sd. A Gaussian factor is written exp(slope·t - t·precision·t / 2), so that a product
of factors adds their slopes and precisions, and a flat direction is just a precision of zero.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import logsumexp

from ..forms.priors import Marginal, Normal, Prior
from ..likelihood.fast import CompressedLikelihood
from ..likelihood.simd import Shared, compile_map

MOST_SWEEPS = 40
SWEEP_TOLERANCE = 1e-3  # in ln Z
MIDPOINTS = (np.arange(2000) + 0.5) / 2000  # of equal cells between 0 and 1


@dataclass(frozen=True)
class Laplace:
    """`information` is the Hessian's spectrum, in the prior's units and largest first."""

    log_z: float
    information: np.ndarray
    directions: np.ndarray  # [parameter, direction]

    @property
    def costs(self) -> np.ndarray:
        """The Occam cost of each direction, in nats: ln(prior's width / posterior's width)."""
        # In these units the prior's precision is 1, and the posterior's is 1 + information.
        return np.asarray(0.5 * np.log1p(self.information.clip(0)))

    @property
    def constrained(self) -> int:
        """The directions in which the data say more than the prior."""
        return int((self.information > 1).sum())


class _Factor(NamedTuple):
    """exp(slope·t - t·precision·t / 2), in one parameter or in all."""

    precision: np.ndarray
    slope: np.ndarray


def _tilted_moments(
    marginal: Marginal, origin: float, sd: float, cavity: _Factor
) -> tuple[float, float, float]:
    """ln ∫, mean and variance in t of one bounded prior times a Gaussian factor."""
    prior = marginal.stated()
    low, high = prior.support()
    high = high if np.isfinite(high) else prior.isf(1e-12)  # a log-normal prior has no upper bound
    low, high = (low - origin) / sd, (high - origin) / sd
    # The mass may fill a tiny part of the prior, so each pass of the midpoint rule closes in on it.
    for _ in range(3):
        t = low + (high - low) * MIDPOINTS
        dt = (high - low) / len(MIDPOINTS)
        log_prior_mass = prior.logpdf(origin + sd * t) + np.log(sd * dt)
        log_mass = log_prior_mass + t * (cavity.slope - cavity.precision * t / 2)
        occupied = t[log_mass > log_mass.max() - 30]
        low = max(low, occupied[0] - dt)
        high = min(high, occupied[-1] + dt)
    log_integral = logsumexp(log_mass)
    mass = np.exp(log_mass - log_integral)
    mean = mass @ t
    variance = mass @ (t - mean) ** 2
    return log_integral, mean, variance


def _expectation_propagation(
    gaussian: _Factor,
    marginals: list[Marginal],
    theta: np.ndarray,
    sd: np.ndarray,
    prior_mean: np.ndarray,
) -> tuple[_Factor, float]:
    """`gaussian` times the bounded priors, as one Gaussian factor and the logarithm of its scale.

    Each bounded prior is stood in for by a Gaussian "site". Everything but that site, with the
    other parameters integrated out, is its "cavity". The site is chosen so that site × cavity has
    the integral, mean and variance of prior × cavity, and the sites are revisited until they agree.
    """
    bounded = np.array([not isinstance(marginal, Normal) for marginal in marginals])
    # A site starts with its prior's own mean and variance.
    site_precision = 1.0 * bounded
    site_slope = prior_mean * bounded
    site_log_scale = np.zeros(len(theta))
    for _ in range(MOST_SWEEPS):
        before = site_log_scale.copy()
        for i in np.flatnonzero(bounded):
            covariance = np.linalg.inv(gaussian.precision + np.diag(site_precision))
            mean = covariance[i] @ (gaussian.slope + site_slope)
            variance = covariance[i, i]
            cavity = _Factor(
                precision=1 / variance - site_precision[i],
                slope=mean / variance - site_slope[i],
            )
            log_integral, mean, variance = _tilted_moments(marginals[i], theta[i], sd[i], cavity)
            # A negative precision could leave the product without a finite integral.
            site_precision[i] = max(1 / variance - cavity.precision, 0)
            precision = site_precision[i] + cavity.precision
            site_slope[i] = mean * precision - cavity.slope
            log_unscaled = 0.5 * (np.log(2 * np.pi / precision) + mean**2 * precision)
            site_log_scale[i] = log_integral - log_unscaled
        if np.abs(site_log_scale - before).sum() < SWEEP_TOLERANCE:
            break
    product = _Factor(gaussian.precision + np.diag(site_precision), gaussian.slope + site_slope)
    return product, site_log_scale.sum()


def laplace(
    prior: Prior, theta: np.ndarray, log_l: float, gradient: np.ndarray, hessian: np.ndarray
) -> Laplace:
    """From ln L and its derivatives at theta. Directions of upward curvature count as flat."""
    marginals = list(prior.free.values())
    mean, sd = np.array([(m.stated().mean(), m.stated().std()) for m in marginals]).T
    prior_mean = (mean - theta) / sd

    information, directions = np.linalg.eigh(-hessian * np.outer(sd, sd))
    likelihood = _Factor(
        precision=(directions * information.clip(0)) @ directions.T,
        slope=gradient * sd,
    )

    # The normal priors are a Gaussian factor already. Their covariance in t is their correlation.
    normal = np.array([isinstance(marginal, Normal) for marginal in marginals])
    correlation = prior.mixing @ prior.mixing.T
    prior_precision = np.linalg.inv(correlation) * np.outer(normal, normal)
    gaussian = _Factor(
        precision=likelihood.precision + prior_precision,
        slope=likelihood.slope + prior_precision @ prior_mean,
    )
    posterior, log_scale = _expectation_propagation(gaussian, marginals, theta, sd, prior_mean)

    # A Gaussian factor has 2 ln ∫ = slope · precision⁻¹ · slope - ln det(precision / 2π).
    peak = np.linalg.solve(posterior.precision, posterior.slope)
    log_det = np.linalg.slogdet(posterior.precision / (2 * np.pi)).logabsdet
    twice_log_integral = posterior.slope @ peak - log_det
    # The same for the normal priors' factor, which must be divided by its integral.
    twice_log_norm = prior_mean @ prior_precision @ prior_mean + normal.sum() * np.log(2 * np.pi)
    twice_log_norm += 2 * np.log(np.diag(prior.mixing)).sum()  # ln det of the correlation

    log_z = log_l + log_scale + (twice_log_integral - twice_log_norm) / 2
    return Laplace(float(log_z), information[::-1], directions[:, ::-1])


def laplace_at(likelihood: CompressedLikelihood, z: np.ndarray) -> Laplace:
    """Expand about z, with JAX's derivatives. With hadronic data they are the surrogate's."""
    prior = likelihood.compiled.model.prior

    def log_l(shared: Shared, theta: jax.Array) -> jax.Array:
        named = dict(zip(prior.free, theta, strict=True)) | prior.fixed
        return likelihood.traced_log_l(shared, named)

    def product(shared: Shared, row: jax.Array) -> jax.Array:
        """The gradient at a point, and the Hessian times a direction."""
        point, direction = jnp.split(row, 2)
        gradient = jax.grad(partial(log_l, shared))
        return jnp.concatenate(jax.jvp(gradient, (point,), (direction,)))

    theta = prior.theta(z)
    d = len(theta)
    shared = likelihood.traced_arrays
    compiler = likelihood.compiler.for_brief_use()
    program = compiler.program("hessian", partial(compile_map, product, shared, 2 * d))
    # Row i asks for the direction of parameter i, so that one call gives the whole Hessian.
    rows = np.hstack([np.tile(theta, (d, 1)), np.eye(d)])
    gradients, hessian = np.hsplit(program(shared, rows), 2)
    return laplace(prior, theta, likelihood.log_l(z[None])[0], gradients[0], hessian)
