"""Weighted samples: how many independent draws they are worth, and how to draw from them."""

import numpy as np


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
