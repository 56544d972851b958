"""Choose the kernel and its work, and test ln Z with them, on pseudo-data: the pilot's."""

import logging
from dataclasses import replace

import numpy as np

from ..inference.fit import Fit
from ..inference.fitter import MAP, REFLECTIVE, Fitter, summary_of
from ..inference.nested.samplers import default_steps
from ..inference.search import find_modes
from ..likelihood.agreement import prior_disagreement
from . import evidence_gates
from .certificate import Tuning
from .gate import Gate
from .pseudo_data import make_pseudo_data
from .recheck import prior_recheck_gates
from .steps import FEWEST_STEPS, Choice, choose_steps
from .twin import Twin
from .two_stage import Outcome, settle, staged

log = logging.getLogger(__name__)

# Truths from the prior now and then give a posterior that folds, so the majority decides.
TRIALS_OF_THE_MAP = 3


def _pilot(fitter: Fitter, name: str, steps: int, data: np.ndarray, keeps_run: bool = True) -> Fit:
    """Only its figures are needed, and its run if a twin may be made of it."""

    def make() -> Fit:
        run = fitter.sample(name, fitter.likelihood(data), steps)
        fit = fitter.describe(run, summary_of(run), steps)
        z = run.z[fit.first_sample :].astype(np.float32)
        return replace(fit, z=z if keeps_run else None)

    return fitter.once(name, make)


def _steps(fitter: Fitter, data: np.ndarray) -> Choice:
    sampler = fitter.sampler
    if sampler.steps != "auto":
        return Choice(sampler.steps)
    if sampler.kernel != REFLECTIVE:
        return Choice(default_steps(sampler.kernel, fitter.model.dimension))
    return choose_steps(lambda steps: _pilot(fitter, f"pilot-{steps}", steps, data))


def _prefix(fitter: Fitter) -> str:
    """The map's pilots have names of their own, since the chains' may follow them."""
    return "map-" * fitter.tries_the_map


def _twin_gate(fitter: Fitter, data: np.ndarray, steps: int, name: str) -> Gate:
    pilot = _pilot(fitter, f"{_prefix(fitter)}pilot-{steps}", steps, data)
    twin = Twin.of(fitter.likelihood(data), pilot.run, fitter.rng(name), fitter.compiler("twin"))

    def make() -> Fit:
        run = fitter.sample(name, twin, steps, twin.modes if _prefix(fitter) else None)
        fit = fitter.describe(run, summary_of(run), steps)
        # The twin's coordinates are not the model's parameters.
        return replace(fit, parameters=[], z=None)

    return evidence_gates.twin_gate(fitter.once(name, make).summary, twin.log_z)


def _evidence_test(fitter: Fitter, data: np.ndarray, steps: int, stage: int) -> list[Gate]:
    """The confirmation keeps the pilot's pseudo-data, since a fault may show on those alone."""
    prefix = _prefix(fitter)
    pilot = _pilot(fitter, staged(f"{prefix}pilot-{steps}", stage), steps, data)
    gates = evidence_gates.mixing_gates("evidence", [pilot.diagnostics])
    gates.append(_twin_gate(fitter, data, steps, staged(f"{prefix}twin", stage)))
    if all(gate.passed for gate in gates):  # the most expensive fit waits for the others to pass
        name = staged(f"{prefix}doubled-{2 * steps}", stage)
        doubled = _pilot(fitter, name, 2 * steps, data, keeps_run=False)
        gates.append(evidence_gates.doubled_gate("evidence", pilot.summary, doubled.summary))
    return gates


def _data_for_the_map(fitter: Fitter, absurd: float | None) -> np.ndarray | None:
    """Pseudo-data that the map suits, if it suits most."""
    suited = []
    for trial in range(TRIALS_OF_THE_MAP):
        rng = fitter.rng("pseudo-data", "map", trial)
        data = make_pseudo_data(fitter.compiled, rng, absurd=absurd).data
        likelihood = fitter.likelihood(data)
        if fitter.proposal(likelihood, find_modes(likelihood, rng)):
            suited.append(data)
        if 2 * len(suited) > TRIALS_OF_THE_MAP:
            return suited[0]
        if 2 * (trial + 1 - len(suited)) > TRIALS_OF_THE_MAP:
            break
    return None


def _tuned_map(fitter: Fitter, absurd: float | None, checks: Outcome) -> Tuning | None:
    """None if the model is left to the chains."""
    data = _data_for_the_map(fitter, absurd)
    if data is None:
        return None
    steps = FEWEST_STEPS if fitter.sampler.steps == "auto" else fitter.sampler.steps
    evidence = settle(lambda stage: _evidence_test(fitter, data, steps, stage))
    return Tuning(steps, checks, evidence, MAP) if evidence.passed else None


def tune(fitter: Fitter, absurd: float | None) -> Tuning:
    """`absurd` is the config's cut on pseudo-data."""
    # Is this the stated model, and one that can be sampled at all?
    checks = [evidence_gates.prior_gate(fitter.model.prior)]
    checks += prior_recheck_gates(prior_disagreement(fitter.likelihood(), fitter.rng("recheck")))
    if not Outcome(checks).passed:
        return Tuning(0, Outcome(checks))
    data = make_pseudo_data(fitter.compiled, fitter.rng("pseudo-data", "pilot"), absurd=absurd).data
    modes = find_modes(fitter.likelihood(data), fitter.rng("modes"))
    checks.append(evidence_gates.mode_count_gate("evidence", modes))
    if not Outcome(checks).passed:
        return Tuning(0, Outcome(checks))
    if fitter.tries_the_map:
        if tuning := _tuned_map(fitter, absurd, Outcome(checks)):
            return tuning
        log.info("the map does not suit this model, so the reflective kernel takes over")
        fitter = fitter.with_kernel(REFLECTIVE)
    steps, refusal = _steps(fitter, data)
    if refusal:
        return Tuning(steps, Outcome(checks), Outcome([refusal]), fitter.sampler.kernel)
    evidence = settle(lambda stage: _evidence_test(fitter, data, steps, stage))
    return Tuning(steps, Outcome(checks), evidence, fitter.sampler.kernel)
