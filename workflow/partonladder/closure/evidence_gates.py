"""The gates on ln Z itself.

Nested sampling needs each new point to be independent of the live point that its chain started
from. So a chain's autocorrelation from first step to last should be near zero.
"""

import math
from collections.abc import Sequence

import jax
import numpy as np

from ..forms.priors import Prior
from ..inference.fit import Diagnostics, Summary
from ..inference.modes import Modes
from ..inference.search import MOST_MODES
from ..xla_options import QUICK
from .gate import FALSE_ALARMS, MORE_WORK, Gate, agreement_gate

AUTOCORRELATION_LIMITS = {"position_memory": 0.45, "rank_memory": 0.15, "never_moved": 0.04}
AUTOCORRELATION_MEANINGS = {
    "position_memory": "correlation between a chain's first and last position",
    "rank_memory": "correlation between a chain's first and last rank in ln L",
    "never_moved": "share of chains that end where they started",
}
TAMER_PRIOR = (
    "narrower priors, above all where a sum rule's integral or a denominator can pass through"
    " zero; closure.absurd, if the prior allows protons unlike any data"
)
# Of a run in the map's coordinates. Each is looser than the trial that chose the map, so that one
# heavy draw or the noise in k, about 0.13, does not refuse a fit that stays within its error.
MOST_FAILED_SOLVES = 0.15
FEWEST_EFFECTIVE_DRAWS = 25  # which give ln Z to 0.2
HEAVIEST_TAIL = 1.0  # the weights would have no mean


def prior_gate(prior: Prior) -> Gate:
    """The sampler's map and the stored samples', against scipy's version of the stated prior."""
    z = np.random.default_rng(0).standard_normal((256, len(prior.free)))
    mapped = jax.jit(jax.vmap(prior), compiler_options=QUICK)(z)
    stated = prior.theta(z, by_scipy=True)
    difference = [np.column_stack([mapped[name] for name in prior.free]), prior.theta(z)] - stated
    meaning = "largest difference between the prior transform and the stated prior, in widths"
    worst = float((np.abs(difference) / stated.std(axis=0)).max())
    return Gate(
        "prior_transform", worst, 0, None, 1e-6, meaning, "report this as a bug", final=True
    )


def _weight_gates(prefix: str, runs: Sequence[Diagnostics]) -> list[Gate]:
    """Independent draws need no mixing, but their weights must be even enough."""
    advice = "sampler.kernel: reflective"
    failed = max(run.failed_solves for run in runs)
    effective = min(run.efficiency * run.calls for run in runs)
    tail = max(run.tail for run in runs)
    meanings = {
        "failed_solves": "share of the map's draws for which no parameters were found",
        "effective_draws": "effective number of the map's draws in one run",
        "tail": "Pareto k of the map's weights",
    }
    limits = [
        (failed, 0, None, MOST_FAILED_SOLVES),
        (effective, None, FEWEST_EFFECTIVE_DRAWS, None),
        (tail, None, None, HEAVIEST_TAIL),
    ]
    return [
        Gate(f"{prefix}_{name}", *figures, meaning, advice)
        for (name, meaning), figures in zip(meanings.items(), limits, strict=True)
    ]


def mixing_gates(prefix: str, runs: Sequence[Diagnostics]) -> list[Gate]:
    """The worst autocorrelation and insertion-index test among these runs of one kernel."""
    if not math.isnan(runs[0].tail):
        return _weight_gates(prefix, runs)
    rate = FALSE_ALARMS["evidence_insertion"]
    p_value = min(1.0, len(runs) * min(run.insertion_p for run in runs))  # Bonferroni
    meaning = "p-value for new points' ranks among the live ones being uniform"
    gates = [Gate(f"{prefix}_insertion", p_value, 0.5, rate, None, meaning, MORE_WORK, rate)]
    for key, limit in AUTOCORRELATION_LIMITS.items():
        meaning = AUTOCORRELATION_MEANINGS[key]
        worst = max(getattr(run, key) for run in runs)
        gates.append(Gate(f"{prefix}_{key}", worst, 0, None, limit, meaning, "more sampler.steps"))
    return gates


def doubled_gate(prefix: str, fit: Summary, doubled: Summary) -> Gate:
    """A run against an independent one with twice the kernel's work."""
    return agreement_gate(
        f"{prefix}_doubled",
        fit.log_z - doubled.log_z,
        math.hypot(fit.log_z_err, doubled.log_z_err),
        FALSE_ALARMS["evidence_doubled"],
        "ln Z minus that of an independent run at doubled work",
    )


def twin_gate(twin: Summary, exact_log_z: float) -> Gate:
    """The sampled evidence of the model's twin (see twin.py) against its exact one."""
    return agreement_gate(
        "evidence_twin",
        twin.log_z - exact_log_z,
        twin.log_z_err,
        FALSE_ALARMS["evidence_twin"],
        "sampled minus exact ln Z of a curved problem with the same dimension and spectrum",
    )


def mode_count_gate(prefix: str, modes: Modes) -> Gate:
    """Modes that cannot all be listed cannot be weighed."""
    meaning = "separate modes that the search found"
    advice = "a prior that removes the form's symmetries, such as positive square roots"
    return Gate(f"{prefix}_modes", len(modes), None, None, MOST_MODES, meaning, advice, final=True)
