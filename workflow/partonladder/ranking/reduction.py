"""Bayesian model reduction in closed form: the evidence of a model with narrower normal priors.

The candidates are the parameters whose priors may be narrowed. Only their marginal posterior is
taken as Gaussian. Every other parameter keeps its prior, of whatever kind, and is integrated out
(eq. 5). Equation numbers are those of Friston and Penny, NeuroImage 56 (2011) 2089.

With t the candidates' distance from their prior means, the likelihood is the posterior over the
prior: L ∝ exp(slope·t - t·precision·t / 2).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

MOST_EXHAUSTIVE = 22  # candidates: the memory doubles with each
MOST_DRAWN_EXACTLY = 20  # with more candidates, models are drawn by Gibbs sampling
GREEDY_BLOCK = 8  # as in Friston and Penny's greedy search
MODEL_DRAWS = 2000
BURN_IN = 50  # sweeps of the Gibbs sampler
MOST_SWEEPS = 2000  # in the search for the best prior variances


@dataclass(frozen=True)
class Gaussian:
    """The candidates' posterior under independent normal priors.

    Switching a candidate off fixes it at its prior mean. A model is an array of `on` flags.
    """

    mean: np.ndarray
    covariance: np.ndarray
    prior_mean: np.ndarray
    prior_variance: np.ndarray

    @classmethod
    def of_samples(
        cls,
        samples: np.ndarray,
        weights: np.ndarray,
        prior_mean: np.ndarray,
        prior_variance: np.ndarray,
    ) -> "Gaussian":
        """Match the samples' moments."""
        covariance = np.atleast_2d(np.cov(samples.T, aweights=weights))
        return cls(weights @ samples, covariance, prior_mean, prior_variance)

    @cached_property
    def _likelihood(self) -> tuple[np.ndarray, np.ndarray]:
        """Its precision and slope."""
        posterior_precision = np.linalg.inv(self.covariance)
        precision = posterior_precision - np.diag(1 / self.prior_variance)
        slope = posterior_precision @ (self.mean - self.prior_mean)
        return precision, slope

    def _integrate(
        self, variance: np.ndarray, offset: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """ln ∫ L × prior, and the posterior's mean and covariance, for t ~ N(offset, variance).

        This is eq. 9, rearranged so that no inverse of the prior's variance appears. A variance of
        zero, which switches a candidate off, is then exact.
        """
        precision, slope = self._likelihood
        sd = np.sqrt(variance)
        # The posterior's precision, in units of this prior's widths.
        compression = np.eye(len(sd)) + precision * np.outer(sd, sd)
        covariance = np.linalg.inv(compression) * np.outer(sd, sd)
        slope_at_offset = slope - precision @ offset
        mean = self.prior_mean + offset + covariance @ slope_at_offset
        # 2 ln Z is 2 ln L at the prior's mean, plus what the fit gains from there, less Occam's
        # cost of the compression.
        at_prior_mean = offset @ (slope + slope_at_offset)
        fit = slope_at_offset @ covariance @ slope_at_offset
        occam = np.linalg.slogdet(compression).logabsdet
        return float((at_prior_mean + fit - occam) / 2), mean, covariance

    @cached_property
    def _full_log_z(self) -> float:
        log_z, _, _ = self._integrate(self.prior_variance, offset=0 * self.mean)
        return log_z

    def reduce(
        self, variance: np.ndarray, mean: np.ndarray | None = None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Δln Z, and the posterior's mean and covariance, under another normal prior."""
        offset = 0 * self.mean if mean is None else mean - self.prior_mean
        log_z, posterior_mean, covariance = self._integrate(variance, offset)
        return log_z - self._full_log_z, posterior_mean, covariance

    def exhaustive(self) -> np.ndarray:
        """Δln Z of every model. Bit i of the index is set if candidate i is off."""
        if len(self.mean) > MOST_EXHAUSTIVE:
            raise ValueError(f"an exhaustive search takes at most {MOST_EXHAUSTIVE} candidates")
        # One row per model, with the posterior of the candidates that are still to be decided.
        # Each step decides the first of them, and doubles the rows: on, and then off.
        delta_log_z = np.zeros(1)
        mean = (self.mean - self.prior_mean)[None]
        covariance = self.covariance[None]
        for prior_variance in self.prior_variance:
            first_mean = mean[:, 0]
            first_variance = covariance[:, 0, 0]
            gain = _gain_from_fixing(first_mean, first_variance, prior_variance)

            # On, it is integrated out, which leaves the rest of a Gaussian as it is.
            mean_on = mean[:, 1:]
            covariance_on = covariance[:, 1:, 1:]
            # Off, the rest is conditioned on its being zero.
            cross_covariance = covariance[:, 1:, 0]
            regression = cross_covariance / first_variance[:, None]
            mean_off = mean_on - regression * first_mean[:, None]
            covariance_off = covariance_on - regression[:, :, None] * cross_covariance[:, None]

            delta_log_z = np.concatenate([delta_log_z, delta_log_z + gain])
            mean = np.concatenate([mean_on, mean_off])
            covariance = np.concatenate([covariance_on, covariance_off])
        return delta_log_z

    def greedy(self) -> dict[tuple[bool, ...], float]:
        """Search all subsets of the eight least needed candidates, keep the best, and repeat.

        Returns the Δln Z of every model visited.
        """
        on = np.ones(len(self.mean), bool)
        visited: dict[tuple[bool, ...], float] = {}
        while on.any():
            current, mean, covariance = self.reduce(self.prior_variance * on)
            still_on = np.flatnonzero(on)
            gain = _gain_from_fixing(
                (mean - self.prior_mean)[still_on],
                np.diag(covariance)[still_on],
                self.prior_variance[still_on],
            )
            block = still_on[np.argsort(-gain, kind="stable")[:GREEDY_BLOCK]]
            block_posterior = Gaussian(
                mean[block],
                covariance[np.ix_(block, block)],
                self.prior_mean[block],
                self.prior_variance[block],
            )
            delta_log_z = current + block_posterior.exhaustive()
            models = np.tile(on, (len(delta_log_z), 1))
            models[:, block] = flags(np.arange(len(delta_log_z)), len(block))
            visited |= dict(zip(map(tuple, models.tolist()), delta_log_z.tolist(), strict=True))
            best = delta_log_z.argmax()
            if best == 0:  # the current model: nothing in the block is worth switching off
                break
            on = models[best]
        return visited

    def _sweep(self, variance: np.ndarray, choose: Callable[[int, float, float], float]) -> None:
        """Give each candidate in turn the prior variance `choose(i, precision, slope)`, in place.

        Those two describe its likelihood with the others integrated out. They are the sparsity and
        quality factors of Tipping and Faul, "Fast marginal likelihood maximisation for sparse
        Bayesian models" (AISTATS 2003).
        """
        # First integrate out every candidate, under the present variances.
        precision, slope = self._likelihood
        _, _, covariance = self._integrate(variance, offset=0 * self.mean)
        absorbed = precision @ covariance
        precision = precision - absorbed @ precision
        slope = slope - absorbed @ slope
        for i, old in enumerate(variance.tolist()):
            # Undo that for candidate i alone.
            unabsorbed = 1 - old * precision[i, i]
            variance[i] = choose(i, precision[i, i] / unabsorbed, slope[i] / unabsorbed)
            if change := variance[i] - old:
                # A change of one variance has rank one, so it needs no new inverse.
                update = precision[i] * change / (1 + change * precision[i, i])
                precision = precision - np.outer(update, precision[i])
                slope = slope - update * slope[i]

    def relevance(self) -> np.ndarray:
        """The prior variances, at most the full ones, that maximise ln Z locally.

        This is automatic relevance determination: a candidate that is not needed gets zero.
        """

        def best(i: int, precision: float, slope: float) -> float:
            widest = self.prior_variance[i]
            stationary = (slope**2 - precision) / (precision**2 + 1e-300)
            # The samples' noise can make a precision negative, and then the best is at an end.
            trials = (0.0, min(max(stationary, 0), widest), widest)
            return max(trials, key=lambda trial: _gain_from_freeing(trial, precision, slope))

        variance = self.prior_variance.astype(float)
        for _ in range(MOST_SWEEPS):
            before = variance.copy()
            self._sweep(variance, best)
            if (np.abs(variance - before) <= 1e-7 * self.prior_variance).all():
                break
        return variance

    def sample_models(self, rng: np.random.Generator) -> np.ndarray:
        """Draws [draw, candidate] from the posterior over models, all equally likely a priori."""
        size = len(self.mean)
        if size <= MOST_DRAWN_EXACTLY:
            probabilities = softmax(self.exhaustive())
            return flags(rng.choice(len(probabilities), MODEL_DRAWS, p=probabilities), size)

        def gibbs(i: int, precision: float, slope: float) -> float:
            full = self.prior_variance[i]
            log_odds_on = _gain_from_freeing(full, precision, slope)
            return full if rng.random() < expit(log_odds_on) else 0.0

        variance = self.prior_variance.astype(float)
        draws = []
        for _ in range(BURN_IN + MODEL_DRAWS):
            self._sweep(variance, gibbs)
            draws.append(variance > 0)
        return np.array(draws[BURN_IN:])

    def average(
        self, models: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each candidate's inclusion probability, mean and standard deviation over these models."""
        posteriors = [self.reduce(self.prior_variance * on) for on in models]
        means = np.array([mean for _, mean, _ in posteriors])
        variances = np.array([np.diag(covariance) for _, _, covariance in posteriors])
        inclusion = np.average(models, axis=0, weights=weights)
        mean = np.average(means, axis=0, weights=weights)
        # The variance within each model, and that between them.
        variance = np.average(variances + (means - mean) ** 2, axis=0, weights=weights)
        return inclusion, mean, np.sqrt(variance)


def _gain_from_fixing(
    mean: np.ndarray, variance: np.ndarray, prior_variance: np.ndarray
) -> np.ndarray:
    """Δln Z from fixing a candidate at t = 0, given its posterior's mean and variance.

    It is the Savage-Dickey ratio (eq. 6): the posterior's density there over the prior's.
    """
    return 0.5 * (np.log(prior_variance / variance) - mean**2 / variance)


def _gain_from_freeing(variance: float, precision: float, slope: float) -> float:
    """Δln Z from giving a fixed candidate this prior variance: `_integrate` in one dimension."""
    fit = slope**2 * variance / (1 + variance * precision)
    occam = np.log1p(variance * precision)
    return (fit - occam) / 2


def flags(indices: np.ndarray, size: int) -> np.ndarray:
    """The `on` flags of models as `exhaustive` numbers them."""
    bits = (indices[:, None] >> np.arange(size)) & 1
    return np.asarray(bits == 0)
