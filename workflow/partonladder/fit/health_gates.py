"""The checks that a real fit passes before it enters the ladder."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from ..closure.evidence_gates import doubled_gate, mixing_gates
from ..closure.gate import Gate, sigmas
from ..closure.recheck import recheck_gate
from ..closure.two_stage import SIGMAS_FOR_POWER
from ..forms.priors import Bounded, Prior
from ..inference.fit import Fit, Summary
from ..inference.run import Run

LEAST_ESS = 200


def pressed_bounds(prior: Prior, run: Run) -> dict[str, str]:
    """The parameters whose posterior piles up at a bound, and whether that is `low` or `high`."""
    u = ndtr(run.z @ prior.mixing.T)  # each sample's quantile of the prior
    means = run.weights @ u
    spreads = np.sqrt(run.weights @ (u - means) ** 2)
    # The mean is 1 spread from the bound for an exponential, 1.3 for a half normal and 1.7 if flat.
    return {
        name: "low" if mean < 0.5 else "high"
        for (name, marginal), mean, sd in zip(prior.free.items(), means, spreads, strict=True)
        if isinstance(marginal, Bounded) and min(mean, 1 - mean) < 1.5 * sd and sd < 0.2
    }


def detectable_bias(gates: Sequence[Gate], live_points: int) -> float:
    """The bias in ln Z that the second opinion would expose 9 times in 10, over both stages.

    It is a sensitivity, not a bound: a smaller bias can pass, and so can any from a mode too
    small for the search.
    """
    (gate,) = (gate for gate in gates if gate.gate == "health_second_opinion")
    # A fit whose ln Z is low by σ finds σ more information H. Its quoted error √(H/n) is then
    # larger by 1/2n, which moves the gate's limit away.
    limit_drift = sigmas(gate.false_alarm) / (2 * live_points)
    return (gate.high or 0) + SIGMAS_FOR_POWER * ((gate.error or 0) + limit_drift)


def health_gates(fit: Summary, runs: Sequence[Fit], budget: float) -> list[Gate]:
    """`fit` is the merger of `runs`, of which the second did doubled work."""
    return [
        Gate(
            "health_ess",
            fit.ess,
            None,
            LEAST_ESS,
            None,
            "effective sample size",
            "more sampler.live_points or health.most_runs",
        ),
        Gate(
            "health_error",
            fit.log_z_err,
            None,
            None,
            budget,
            "the error of ln Z",
            "more sampler.live_points or health.most_runs",
        ),
        doubled_gate("health", runs[0].summary, runs[1].summary),
        *mixing_gates("health", [run.diagnostics for run in runs]),
        recheck_gate([fit], "health_recheck"),
    ]
