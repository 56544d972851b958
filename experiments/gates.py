"""How often the gates refuse a correct machine, and how often they catch a broken one."""

import shutil
from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from chain import Chain, compiled_once, failed_gates, first_failures
from controls import CONTROLS, spoil_runs
from failure_rate import FailureRate
from hard_cases import CASES
from partonladder.closure.l0 import l0_gates
from toys import default_config, dis648_config, tiny_project

FAULTS = [name for name in CONTROLS if name != "narrow_posterior"]


def false_alarms(seeds=None):
    """Wald's test of the first stages, with the real sampler on a small non-linear model."""
    sampler = {"live_points": 80, "steps": "auto", "search_draws": 2**12}
    config = tiny_project(Path.cwd(), models=[{"form": "forms.py:Power"}], sampler=sampler)
    rates = {"certificate": FailureRate(), "health": FailureRate()}
    gates = {name: Counter() for name in rates}
    refused = 0
    with compiled_once():
        for seed in seeds or count():
            entry = Chain(config | {"seed": seed}).entry()
            shutil.rmtree("fits")
            refused += entry.status != "ranked"
            health = [entry.health.outcome] if entry.health else []
            for name, tests in (("certificate", entry.certificate.tests), ("health", health)):
                rates[name].add(bool(first_failures(*tests)))
                gates[name].update(first_failures(*tests))
            if all(rate.verdict for rate in rates.values()):
                break
    for name, rate in rates.items():
        yield {"test": name, **vars(rate), "gates": dict(gates[name]), "models_refused": refused}


def _gates(certificate):
    for test in certificate.tests:
        for gate in test.gates:
            limits = {"low": gate.low, "high": gate.high}
            yield {"gate": gate.gate, "value": gate.value, **limits, "passed": gate.passed}


def large_ensemble(realisations=100):
    closure = {"realisations": realisations}
    yield from _gates(
        Chain(default_config(models=[{"form": "msht20"}], closure=closure)).certificate()
    )


def stock_slices():
    """dynesty's own rslice, with its default work."""
    sampler = {"kernel": "rslice", "live_points": 300}
    yield from _gates(Chain(dis648_config(sampler=sampler)).certificate())


def l0_margins(forms=("herapdf", "msht20"), fits=25):
    for form in forms:
        experiments = Chain(dis648_config(models=[{"form": form}])).experiments(steps=4)
        for index in range(fits):
            for gate in l0_gates(experiments.fit(f"l0-{index}", noise=0.0).summary):
                yield {"form": form, "gate": gate.gate, "share_of_limit": gate.value / gate.high}


def negative_controls(faults=FAULTS, seeds=range(1, 11)):
    for fault in faults:
        with pytest.MonkeyPatch.context() as patch, compiled_once():
            changes, gates = CONTROLS[fault](patch)
            caught = 0
            for seed in seeds:
                chain = Chain(dis648_config(models=[{"form": "herapdf"}], seed=seed) | changes)
                if fault in ("one_step", "wrong_transform"):
                    failed = failed_gates(chain.tuning().checks, chain.tuning().evidence)
                else:  # these faults are the ensemble's to find
                    failed = failed_gates(chain.coverage(steps=4).outcome)
                caught += bool(failed & gates)
                shutil.rmtree("fits", ignore_errors=True)  # no key knows of the fault
        yield {"fault": fault, "seeds": len(seeds), "caught": caught}


def detectable_bias(seeds=range(1, 21)):
    """Every run shares the bias, so only the second opinion can see it."""

    def health(seed):
        chain = Chain(CASES["tension"].config(seed))
        return chain.fit_as_if_certified(steps=4, kernel="reflective")[0]

    def biased(run):
        return replace(run, log_l=run.log_l + bias, log_l_birth=run.log_l_birth + bias)

    with pytest.MonkeyPatch.context() as patch, compiled_once():
        bias = health(0).fit.detectable_bias
        spoil_runs(patch, biased)
        caught = sum("health_second_opinion" in failed_gates(health(s).outcome) for s in seeds)
    yield {"bias": bias, "seeds": len(seeds), "caught": caught}


EXPERIMENTS = [
    false_alarms,
    large_ensemble,
    l0_margins,
    negative_controls,
    detectable_bias,
    stock_slices,
]
