"""Merge a real fit's runs, and check the merger against a second opinion."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..closure.gate import Gate
from ..closure.recheck import summarise
from ..closure.two_stage import FIRST, settle
from ..config import Health as Limits
from ..inference.fit import Fit
from ..inference.fitter import MAP, REFLECTIVE, Fitter
from ..inference.mapped.transport import Transport
from ..inference.modes import Modes
from ..inference.run import Run
from ..inference.search import smallest_volume
from .health import Figures, Health
from .health_gates import LEAST_ESS, detectable_bias, health_gates, pressed_bounds
from .opinion import Opinion
from .opinion_gates import opinion_gates, reach_gate
from .real_fit import Search, real_run
from .second_opinion import second_opinion
from .symmetry import Symmetries

FAULTS_OF_THE_MAP = {
    f"health_{name}"
    for name in ("reach", "failed_solves", "effective_draws", "tail", "missed_mode", "mode_weights")
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checked:
    """The real fit at one stage."""

    merged: Fit
    runs: int
    opinion: Opinion
    modes: Modes  # with any that the fit or the second opinion met
    gates: list[Gate]


def _is_precise(runs: Sequence[Fit], limits: Limits) -> bool:
    """One heavy draw of the map can take most of a sample's worth. More runs dilute it."""
    merged = Run.merge([fit.run for fit in runs])
    return merged.log_z_err <= limits.error_budget and merged.ess >= LEAST_ESS


def _enough_runs(
    fitter: Fitter, limits: Limits, given: Sequence[Fit], steps: int, modes: Modes, prefix: str
) -> list[Fit]:
    """Until they are precise enough. The weights of modes need all that are allowed."""
    runs = list(given) or [real_run(fitter, 0, steps, modes, prefix)]
    first = runs[0].run
    is_shared = modes.share_weight(first.z, first.weights)
    fewest = max(limits.runs, limits.most_runs) if is_shared else limits.runs
    while len(runs) < fewest or (len(runs) < limits.most_runs and not _is_precise(runs, limits)):
        runs.append(real_run(fitter, len(runs), steps, modes, prefix))
    return runs


def _blames_the_map(gate: Gate) -> bool:
    """Chance can take a value past its limit, but not twice as far."""
    is_far = gate.high is not None and abs(gate.value) > 2 * gate.high
    return not gate.passed and (gate.gate in FAULTS_OF_THE_MAP or is_far)


def _check(
    fitter: Fitter, limits: Limits, runs: Sequence[Fit], modes: Modes, prefix: str, work: int
) -> Checked:
    likelihood = fitter.likelihood()
    prior = fitter.model.prior
    run = Run.merge([fit.run for fit in runs])
    rng = fitter.rng(f"{prefix}opinion-{len(runs)}")
    mode = modes.centres[0]
    opinion, modes = second_opinion(likelihood, modes, run, rng, work)

    symmetries = Symmetries.find(likelihood, modes, rng)
    run = replace(run, z=symmetries.spread(run.z, rng))
    opinion = replace(opinion, z=symmetries.spread(opinion.z, rng))

    summary = replace(summarise(likelihood, run), walls=pressed_bounds(prior, run))
    gates = opinion_gates(prior, run, opinion, modes)
    if run.is_mapped:
        gates.append(reach_gate(Transport.at(likelihood, mode), opinion, rng))
    gates += health_gates(summary, runs, limits.error_budget)
    return Checked(fitter.describe(run, summary, runs[0].steps), len(runs), opinion, modes, gates)


def check_up(
    fitter: Fitter, limits: Limits, search: Search, runs: Sequence[Fit]
) -> tuple[Health, Fit]:
    """The verdict, and the merged fit of the stage that decided it.

    The confirmation is a whole new fit. It does twice the work, since the certified steps were
    chosen on pseudo-data, and it knows any mode that the first stage met. If the map itself was at
    fault, it would be so again, and the chains take over.
    """
    steps = runs[0].steps
    by_chains = fitter.with_kernel(REFLECTIVE) if fitter.tries_the_map else fitter
    stages: dict[int, Checked] = {}

    def test(stage: int) -> list[Gate]:
        if stage == FIRST:
            enough = _enough_runs(fitter, limits, runs, steps, search.modes, "")
            stages[stage] = _check(fitter, limits, enough, search.modes, "", work=1)
        else:
            first = stages[FIRST]
            prefix = f"confirm{first.runs}-"
            second = by_chains if any(map(_blames_the_map, first.gates)) else fitter
            enough = _enough_runs(second, limits, [], 2 * steps, first.modes, prefix)
            stages[stage] = _check(second, limits, enough, first.modes, prefix, work=2)
        return stages[stage].gates

    outcome = settle(test)
    checked = stages[outcome.stage]
    fit = checked.merged
    allowed = fit.diagnostics.prior_fraction
    if fit.diagnostics.non_finite or allowed < 1:
        log.warning(
            "Warning: the likelihood is finite and allowed in %.1f%% of the prior; ln Z is for"
            " that part, renormalised",
            100 * allowed,
        )
    figures = Figures(
        summary=fit.summary,
        diagnostics=fit.diagnostics,
        log_g=fit.log_g,
        runs=checked.runs,
        kernel=MAP if fit.run.is_mapped else by_chains.sampler.kernel,
        steps=fit.steps,
        modes=len(checked.modes),
        smallest_mode_volume=smallest_volume(search.draws, allowed),
        detectable_bias=detectable_bias(outcome.gates, fit.diagnostics.live_points),
        second_opinion=checked.opinion.method,
        log_z_second_opinion=checked.opinion.log_z,
        log_z_second_opinion_err=checked.opinion.log_z_err,
        tolerance=fitter.model.problem.tolerance,
    )
    return Health(outcome, figures), fit
