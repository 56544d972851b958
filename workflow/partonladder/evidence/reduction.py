"""Bayesian model reduction in closed form (Friston and Penny, NeuroImage 56 (2011) 2089).

Only the candidates' marginal posterior is taken as Gaussian. Every other parameter keeps its
prior, of whatever kind, and is integrated out (their eq. 5).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

MOST_EXHAUSTIVE = 22
GREEDY_BLOCK = 8
MODEL_DRAWS = 2000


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
        """Posterior over prior, as a precision and a slope at the prior's mean."""
        precision = np.linalg.inv(self.covariance)
        return precision - np.diag(1 / self.prior_variance), precision @ (
            self.mean - self.prior_mean
        )

    def _integrate(
        self, variance: np.ndarray, offset: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        (precision, slope), sd = self._likelihood, np.sqrt(variance)
        # No inverse of the prior's variance appears, so zero is exact.
        inner = np.eye(len(sd)) + precision * np.outer(sd, sd)
        covariance, pull = np.linalg.inv(inner) * np.outer(sd, sd), slope - precision @ offset
        log_z = offset @ (slope + pull) + pull @ covariance @ pull - np.linalg.slogdet(inner)[1]
        return float(log_z / 2), self.prior_mean + offset + covariance @ pull, covariance

    @cached_property
    def _full(self) -> float:
        return self._integrate(self.prior_variance, 0 * self.mean)[0]

    def reduce(
        self, variance: np.ndarray, mean: np.ndarray | None = None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Δln Z, and the posterior's mean and covariance, under another normal prior."""
        offset = 0 * self.mean if mean is None else mean - self.prior_mean
        log_z, centre, covariance = self._integrate(variance, offset)
        return log_z - self._full, centre, covariance

    def exhaustive(self) -> np.ndarray:
        """Δln Z of every model. Bit i of the index is set if candidate i is off."""
        if len(self.mean) > MOST_EXHAUSTIVE:
            raise ValueError(f"an exhaustive search takes at most {MOST_EXHAUSTIVE} candidates")
        # Savage-Dickey, one candidate at a time: each step conditions half of the models on it.
        scores, mean, covariance = (
            np.zeros(1),
            (self.mean - self.prior_mean)[None],
            self.covariance[None],
        )
        for prior_variance in self.prior_variance:
            at, variance, column = mean[:, 0], covariance[:, 0, 0], covariance[:, 1:, 0]
            gain = 0.5 * (np.log(prior_variance / variance) - at**2 / variance)
            slope, mean, covariance = column / variance[:, None], mean[:, 1:], covariance[:, 1:, 1:]
            scores = np.concatenate([scores, scores + gain])
            mean = np.concatenate([mean, mean - slope * at[:, None]])
            covariance = np.concatenate(
                [covariance, covariance - slope[:, :, None] * column[:, None]]
            )
        return scores

    def greedy(self) -> dict[tuple[bool, ...], float]:
        """Search all subsets of the eight cheapest candidates, keep the best, and repeat.

        Returns the Δln Z of every model visited.
        """
        on = np.ones(len(self.mean), bool)
        visited: dict[tuple[bool, ...], float] = {}
        while on.any():
            base, mean, covariance = self.reduce(self.prior_variance * on)
            left = np.flatnonzero(on)
            variance = np.diag(covariance)[left]
            gain = (
                np.log(self.prior_variance[left] / variance)
                - (mean - self.prior_mean)[left] ** 2 / variance
            )
            block = left[np.argsort(-gain, kind="stable")[:GREEDY_BLOCK]]
            part = Gaussian(
                mean[block],
                covariance[np.ix_(block, block)],
                self.prior_mean[block],
                self.prior_variance[block],
            )
            scores = base + part.exhaustive()
            models = np.tile(on, (len(scores), 1))
            models[:, block] = flags(np.arange(len(scores)), len(block))
            visited |= dict(zip(map(tuple, models.tolist()), scores.tolist(), strict=True))
            if not scores.argmax():
                break
            on = models[scores.argmax()]
        return visited

    def _sweep(self, variance: np.ndarray, choose: Callable[[int, float, float], float]) -> None:
        """Give each candidate in turn the variance `choose(i, precision, slope)`, in place.

        Those are what it sees with the others integrated out (Tipping and Faul 2003).
        """
        precision, slope = self._likelihood
        shielding = precision @ self._integrate(variance, 0 * self.mean)[2]
        precision, slope = precision - shielding @ precision, slope - shielding @ slope
        for i, old in enumerate(variance.tolist()):
            own = 1 - old * precision[i, i]
            variance[i] = choose(i, precision[i, i] / own, slope[i] / own)
            if change := variance[i] - old:
                column = precision[i] * change / (1 + change * precision[i, i])
                precision, slope = (
                    precision - np.outer(column, precision[i]),
                    slope - column * slope[i],
                )

    def relevance(self) -> np.ndarray:
        """The prior variances, at most the full ones, that maximise ln Z locally (ARD)."""

        def best(i: int, precision: float, slope: float) -> float:
            widest = self.prior_variance[i]
            inner = min(max((slope**2 - precision) / (precision**2 + 1e-300), 0), widest)
            return max((0.0, inner, widest), key=lambda v: _gain(v, precision, slope))

        variance = self.prior_variance.astype(float)
        for _ in range(2000):
            before = variance.copy()
            self._sweep(variance, best)
            if (np.abs(variance - before) <= 1e-7 * self.prior_variance).all():
                break
        return variance

    def sample_models(self, rng: np.random.Generator) -> np.ndarray:
        """Draws [draw, candidate] from the posterior over models, all equally likely a priori."""
        if (size := len(self.mean)) <= 20:
            scores = self.exhaustive()
            return flags(rng.choice(len(scores), MODEL_DRAWS, p=softmax(scores)), size)

        def gibbs(i: int, precision: float, slope: float) -> float:
            full = self.prior_variance[i]
            return full * (rng.random() < expit(_gain(full, precision, slope)))

        variance, draws = self.prior_variance.astype(float), []
        for _ in range(MODEL_DRAWS + 50):
            self._sweep(variance, gibbs)
            draws.append(variance > 0)
        return np.array(draws[50:])

    def average(
        self, models: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each candidate's inclusion probability, mean and standard deviation over these models."""
        posteriors = [self.reduce(self.prior_variance * on)[1:] for on in models]
        means = np.array([mean for mean, _ in posteriors])
        mean = np.average(means, 0, weights)
        squares = (
            np.array([np.diag(covariance) for _, covariance in posteriors]) + (means - mean) ** 2
        )
        return np.average(models, 0, weights), mean, np.sqrt(np.average(squares, 0, weights))


def _gain(variance: float, precision: float, slope: float) -> float:
    """What one candidate adds to ln Z with this prior variance."""
    return (slope**2 * variance / (1 + variance * precision) - np.log1p(variance * precision)) / 2


def flags(indices: np.ndarray, size: int) -> np.ndarray:
    """The `on` flags of models as `exhaustive` numbers them."""
    return np.asarray(indices[:, None] >> np.arange(size) & 1 == 0)
