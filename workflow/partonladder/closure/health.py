"""The checks that a real fit passes before it enters the ladder."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from ..forms.priors import Normal, Prior
from ..sampling.run import Run
from .battery import MORE_WORK, Summary, recheck_gate
from .evidence_gates import doubled_gate, mixing_gates
from .gate import Gate

LEAST_ESS = 200


def pressed_walls(prior: Prior, run: Run) -> dict[str, str]:
    """The parameters whose posterior piles up at a wall, and whether that is `low` or `high`."""
    u = ndtr(run.z @ prior.mixing.T)
    means = run.weights @ u
    spreads = np.sqrt(run.weights @ (u - means) ** 2)
    # The mean is 1 spread from the wall for an exponential, 1.3 for a half normal and 1.7 if flat.
    return {
        name: "low" if mean < 0.5 else "high"
        for (name, marginal), mean, sd in zip(prior.free.items(), means, spreads, strict=True)
        if not isinstance(marginal, Normal) and min(mean, 1 - mean) < 1.5 * sd and sd < 0.2
    }


def health_gates(fit: Summary, runs: Sequence[Summary], n_params: int, budget: float) -> list[Gate]:
    """`fit` is the merger of `runs`, of which the second did doubled work."""
    # A direction adds up to 1 and a pressed wall up to 2. A fit with every direction constrained
    # sits right at that limit, so allow for the sampling error of the mean.
    error = np.sqrt(2 * fit["dimensionality"] / fit["ess"])
    highest = n_params + len(fit["walls"]) + 10 * error
    return [
        Gate(
            "health_complexity",
            fit["complexity"],
            None,
            0,
            float(highest),
            "χ²_mean minus the best sample's χ²",
            MORE_WORK,
        ),
        Gate(
            "health_ess",
            fit["ess"],
            None,
            LEAST_ESS,
            None,
            "effective sample size",
            "more sampler.live_points",
        ),
        Gate(
            "health_error",
            fit["log_z_err"],
            None,
            None,
            budget,
            "the error of ln Z",
            "more sampler.live_points or health.most_runs",
        ),
        doubled_gate("health", runs[0], runs[1]),
        *mixing_gates("health", runs),
        recheck_gate([fit]),
    ]
