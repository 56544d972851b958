"""The stages that certify a model and then fit it: tune, battery, certify, fit and health."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from ..closure import battery
from ..closure import evidence_gates as evidence
from ..closure.gate import Gate
from ..closure.health import health_gates, pressed_walls
from ..closure.score import summarise
from ..sampling.run import Run
from ..sampling.samplers import default_steps
from .fits import Fits, as_run, numbers
from .store import Record

log = logging.getLogger(__name__)


def _verdict(gates: Sequence[Gate]) -> Record:
    return {
        "passed": all(gate.passed for gate in gates),
        "gates": [asdict(gate) | {"passed": gate.passed} for gate in gates],
        "complaints": [gate.complaint() for gate in gates if not gate.passed],
    }


def _gates(record: Record) -> list[Gate]:
    return [Gate(**{f.name: gate[f.name] for f in fields(Gate)}) for gate in record["gates"]]


def tune(fits: Fits) -> Record:
    """Choose the kernel's work, and gate on ln Z and on L0. Each gate costs more than the last."""
    sampler, gates = fits.config.sampler, [evidence.prior_gate(fits.plan.prior)]
    if sampler.steps != "auto":
        steps = sampler.steps
    elif sampler.kernel == "reflective":
        steps = evidence.choose_steps(lambda work: numbers(fits.pilot(work)))
    else:
        steps = default_steps(sampler.kernel, fits.model.dimension)
    pilot = numbers(fits.pilot(steps))
    gates += [
        *evidence.mixing_gates("evidence", [pilot]),
        evidence.twin_gate(numbers(fits.twin(steps))),
    ]
    if all(gate.passed for gate in gates):
        gates.append(
            evidence.doubled_gate("evidence", pilot, numbers(fits.pilot(2 * steps, "doubled")))
        )
        gates += battery.l0_gates(numbers(fits.closure("l0", steps, noise=0.0)))
    return {"steps": steps, **_verdict(gates)}


def run_battery(fits: Fits, tuned: Record, planted: Any, first: int, last: int) -> Record:
    """Some of the L1 fits. A model that has failed already is spared them."""
    for index in range(first, last) if tuned["passed"] else ():
        fits.realisation(index, tuned["steps"], planted)
    return {}


def _battery(fits: Fits, steps: int, planted: Any) -> tuple[list[Record], list[Record]]:
    summaries, pools = [], []
    for index in range(fits.config.closure.realisations):
        fit = fits.realisation(index, steps, planted)
        summaries.append(numbers(fit))
        pools.append({key[5:]: value for key, value in fit.items() if key.startswith("pool.")})
    return summaries, pools


def certify(fits: Fits, tuned: Record) -> Record:
    """The certificate: every gate, and what its calibration curves need."""
    gates, curves = _gates(tuned), {}
    if tuned["passed"]:
        summaries, pools = _battery(fits, tuned["steps"], None)
        gates += [battery.recheck_gate(summaries), *battery.l1_gates(summaries, pools)]
        if fits.plan.config.truth:
            gates += battery.planted_records(
                *_battery(fits, tuned["steps"], fits.plan.config.truth)
            )
        curves = {
            "pulls": [
                battery.l1_pull(s["chi2_min"], s["n_data"], s["chi2_mean"] - s["chi2_min"])
                for s in summaries
            ],
            "ranks": battery.ranks(pools, "chi2").tolist(),
            "tarp": battery.ranks(pools, "distance").tolist(),
            "non_finite": sum(summary["non_finite"] for summary in summaries),
        }
    return {"steps": tuned["steps"], **_verdict(gates), **curves}


def fit(fits: Fits, certificate: Record, index: int) -> Record:
    """One run on the real data, for a certified model only."""
    if certificate["passed"]:
        fits.real(index, certificate["steps"])
    return {}


def merged(fits: Fits, steps: int, runs: int) -> Record:
    """The real fit: this many independent runs as one."""

    def make() -> Record:
        run = Run.merge([as_run(fits.real(index, steps)) for index in range(runs)])
        summary = summarise(fits.likelihood(), fits.model.problem.data, run)
        return fits.record(run, summary | {"walls": pressed_walls(fits.plan.prior, run)}, steps)

    return fits.stored(f"merged-{runs}", make)


def health(fits: Fits, certificate: Record) -> Record:
    """Merge runs until the error is within its budget, and check the result."""
    if not certificate["passed"]:
        return {"status": "uncertified", "gates": [], "complaints": certificate["complaints"]}
    limits, steps = fits.config.health, certificate["steps"]
    runs = [as_run(fits.real(index, steps)) for index in range(limits.runs)]
    while Run.merge(runs).log_z_err > limits.error_budget and len(runs) < limits.most_runs:
        runs.append(as_run(fits.real(len(runs), steps)))
    whole = merged(fits, steps, len(runs))
    each = [run.diagnostics | run.summary() for run in runs]
    gates = health_gates(numbers(whole), each, fits.model.dimension, limits.error_budget)
    gates = [
        replace(gate, gate="health_recheck") if gate.gate == "recheck" else gate for gate in gates
    ]
    if whole["diagnostics"]["non_finite"] or whole["diagnostics"]["prior_fraction"] < 1:
        log.warning(
            "the likelihood is finite and allowed in %.1f%% of the prior; ln Z is for that part,"
            " renormalised",
            100 * whole["diagnostics"]["prior_fraction"],
        )
    verdict = _verdict(gates)
    return verdict | {
        "status": "ranked" if verdict["passed"] else "unhealthy",
        "runs": len(runs),
        "fit": numbers(whole)
        | {
            "steps": steps,
            "log_g": whole["log_g"],
            "detectable_bias": evidence.detectable_bias([*_gates(certificate), *gates]),
        },
    }
