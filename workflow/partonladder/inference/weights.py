"""Weighted samples: how many independent draws they are worth, and how to draw from them."""

import numpy as np
from scipy.special import softmax


def effective_sample_size(weights: np.ndarray) -> float:
    """1/Σw² for weights that sum to one (Kish 1965, Survey Sampling)."""
    return float(1 / (weights**2).sum())


def systematic_resample(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices of equally weighted draws, in rising order, for weights that sum to one.

    An evenly spaced comb with one random offset is laid over the cumulative weights. Each point
    then gets its expected number of copies to within one, which independent draws would not give.
    """
    comb = (np.arange(count) + rng.random()) / count
    chosen = np.searchsorted(np.cumsum(weights), comb)
    return chosen.clip(max=len(weights) - 1)  # the weights' sum may round to just below one


def apportion(weights: np.ndarray, total: int) -> np.ndarray:
    """Whole numbers in proportion to the weights, by largest remainder."""
    exact = weights / weights.sum() * total
    counts = np.floor(exact).astype(int)
    left_over = total - counts.sum()
    by_remainder = np.argsort(counts - exact, kind="stable")
    counts[by_remainder[:left_over]] += 1
    return np.asarray(counts)


def pareto_k(log_weights: np.ndarray) -> float:
    """The shape of the weights' tail: their variance is finite below 1/2, and their mean below 1.

    A generalised Pareto law is fitted to the 3√N largest (Vehtari et al., arXiv:1507.02646), by the
    mean over a grid of its scales (Zhang and Stephens, Technometrics 51 (2009) 316).
    """
    count = int(min(len(log_weights) / 5, 3 * np.sqrt(len(log_weights))))
    largest = np.exp(np.sort(log_weights)[-count - 1 :] - log_weights.max())
    excess = largest[1:] - largest[0]
    quartile = excess[count // 4]
    if not quartile > 0:
        return 0.0 if largest[0] > 0 else np.inf  # all are equal, or a few have all the weight
    grid = 30 + int(np.sqrt(count))
    rates = 1 / excess[-1] + (1 - np.sqrt(grid / (np.arange(grid) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-np.outer(rates, excess)).mean(axis=1)
    log_l = count * (np.log(-rates / shapes) - shapes - 1)
    return float(np.log1p(-(softmax(log_l) @ rates) * excess).mean())
