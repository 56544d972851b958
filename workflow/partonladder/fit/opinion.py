"""A posterior and its evidence from an algorithm other than nested sampling."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from ..inference.weights import effective_sample_size


@dataclass(frozen=True)
class Opinion:
    """Independent repeats of weighted points. Each repeat's mean weight is an unbiased Z."""

    method: str
    z: np.ndarray  # [repeat, point, d]
    log_weights: np.ndarray  # [repeat, point]
    knows_modes: bool = False  # whether it was shown where the search's modes lie

    @property
    def log_z(self) -> float:
        """The evidence: ln of the mean weight."""
        return float(logsumexp(self.log_weights) - np.log(self.log_weights.size))

    @property
    def weights(self) -> np.ndarray:
        """[repeat, point], summing to one."""
        return np.asarray(softmax(self.log_weights))

    @property
    def log_z_err(self) -> float:
        """The standard error of the repeats' ln Z. Points within one repeat may be correlated."""
        log_sums = logsumexp(self.log_weights, axis=1)
        return float(log_sums.std(ddof=1) / np.sqrt(len(log_sums)))

    @property
    def ess(self) -> float:
        """The effective sample size."""
        return effective_sample_size(self.weights)

    @property
    def efficiency(self) -> float:
        """The effective share of the points."""
        return self.ess / self.log_weights.size

    @property
    def points(self) -> np.ndarray:
        """The points of all the repeats, in the order of `weights.ravel()`."""
        return self.z.reshape(-1, self.z.shape[-1])
