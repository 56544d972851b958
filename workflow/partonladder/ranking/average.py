"""Any quantity's band under the evidence-weighted mixture of models.

p(f | data) = Σ p(f | data, model) p(model | data), where p(model | data) ∝ Z × the model's prior.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import softmax

from ..inference.quantiles import bands

AVERAGE = "average"


def with_log_g(log_z: np.ndarray, log_g: np.ndarray) -> np.ndarray:
    """ln Z leaves out the Gaussian's normalisation ln G, which counts where covariances differ."""
    return np.asarray(log_z + (log_g - max(log_g, default=0)))


def model_weights(log_z: np.ndarray, priors: Sequence[float]) -> np.ndarray:
    """p(model | data) from ln Z [..., model]. All are zero if no model has a prior weight."""
    if not any(priors):
        return np.zeros(log_z.shape)
    with np.errstate(divide="ignore"):
        return np.asarray(softmax(log_z + np.log(priors), axis=-1))


def mixture(draws: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> dict[str, np.ndarray]:
    """Quantiles of the pooled draws [draw, ...], and the variance within and between models."""
    names = [name for name in sorted(draws) if weights[name] > 0]
    shares = np.array([weights[name] for name in names])
    pooled = np.concatenate([draws[name] for name in names])
    # A model's draws split its weight evenly, however many they are.
    draw_weights = [np.full(len(draws[name]), weights[name] / len(draws[name])) for name in names]

    means = np.array([draws[name].mean(axis=0) for name in names])
    variances = np.array([draws[name].var(axis=0) for name in names])
    mean = np.average(means, axis=0, weights=shares)
    # By the law of total variance, the two parts add up to the mixture's. The second is the
    # uncertainty of the parametrization, which no single model's band holds.
    return bands(pooled, np.concatenate(draw_weights)) | {
        "mean": mean,
        "var_within": np.average(variances, axis=0, weights=shares),
        "var_between": np.average((means - mean) ** 2, axis=0, weights=shares),
    }


def with_average(
    draws: Mapping[str, np.ndarray], weights: Mapping[str, float]
) -> dict[str, dict[str, np.ndarray]]:
    """Each model's band, and the mixture's if any of them has weight."""
    alone = {name: mixture({name: values}, {name: 1.0}) for name, values in draws.items()}
    if not any(weights.values()):
        return alone
    return alone | {AVERAGE: mixture(draws, weights)}
