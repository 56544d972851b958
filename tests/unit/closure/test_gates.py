"""The gates on exact linear-Gaussian posteriors: a machine that is right by construction."""

from dataclasses import fields
from types import SimpleNamespace as Figures

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chance import confirmed
from failure_rate import FailureRate
from partonladder.closure import ensemble, evidence_gates
from partonladder.closure.coverage import Ensemble
from partonladder.closure.gate import FALSE_ALARMS, null_interval
from partonladder.closure.l0 import l0_gates
from partonladder.closure.score import DRAWS, pool_statistics
from partonladder.closure.steps import choose_steps
from partonladder.inference.fit import Summary

N, D = 200, 12
_RNG = np.random.default_rng(0)
DESIGN = np.linalg.qr(_RNG.standard_normal((N, D)))[0] * np.geomspace(100, 0.1, D)
CURVES = {name: np.cumsum(_RNG.standard_normal((D, 24)), axis=1) for name in ("g", "u", "d", "s")}
VARIANCE = 1 / (1 + (DESIGN**2).sum(axis=0))


def summary_with(**figures):
    """What a test does not give is NaN, so that no gate can lean on it."""
    required = (item.name for item in fields(Summary) if item.default is item.default_factory)
    return Summary(**dict.fromkeys(required, np.nan) | figures)


def exact_fit(rng, noise=1.0, width=1.0, prior=1.0):
    truth = prior * rng.standard_normal(D)
    data = DESIGN @ truth + noise * rng.standard_normal(N)
    draws = VARIANCE * (data @ DESIGN) + width * np.sqrt(VARIANCE) * rng.standard_normal((DRAWS, D))
    z = np.vstack([truth, draws])
    chi2 = ((z @ DESIGN.T - data) ** 2).sum(axis=1)
    summary = {
        "n_data": N,
        "chi2_mean": chi2[1:].mean(),
        "chi2_min": np.linalg.lstsq(DESIGN, data)[1][0],
    }
    return summary_with(**summary), pool_statistics(
        z, chi2, {name: z @ basis for name, basis in CURVES.items()}, rng
    )


def certificate(seed, size=8, **fault):
    rng = np.random.default_rng(seed)
    summaries, pools = zip(*(exact_fit(rng, **fault) for _ in range(size)), strict=True)
    return {gate.gate: gate for gate in ensemble.l1_gates(summaries, pools)}


def failures(seeds, **options):
    return sum(not all(g.passed for g in certificate(seed, **options).values()) for seed in seeds)


def test_the_budget_of_false_alarms_is_under_one_percent():
    ensemble_share = sum(gate.false_alarm for gate in certificate(0).values())
    others = sum(rate for name, rate in FALSE_ALARMS.items() if name.startswith(("evidence", "l0")))
    health = sum(rate for name, rate in FALSE_ALARMS.items() if name.startswith("health"))
    assert ensemble_share + others + health == pytest.approx(sum(FALSE_ALARMS.values()))
    assert ensemble_share + others <= 0.01
    # Health repeats two of the certificate's gates. Each test must fail twice to refuse a model.
    health += FALSE_ALARMS["evidence_doubled"] + FALSE_ALARMS["evidence_insertion"]
    assert 20 * (ensemble_share**2 + others**2 + health**2) <= 1 / 200


@confirmed  # two false alarms in 15: 0.5% a stage
def test_a_correct_machine_passes(seed):
    assert failures(range(15 * seed, 15 * seed + 15)) <= 1


@pytest.mark.long
@pytest.mark.parametrize("size", [3, 8])
def test_a_correct_machine_fails_one_percent_of_first_stages_and_not_two(size):
    rate = FailureRate()
    while not rate.verdict:
        rate.add(failures([rate.trials], size=size))
    assert rate.verdict == "1%"


@pytest.mark.parametrize(
    ("fault", "gate"),
    [
        ({"noise": 1.3}, "l1_pull"),
        ({"noise": 0.8}, "l1_pull"),
        ({"width": 0.5}, "bias_to_variance"),
        ({"width": 0.5}, "coverage95"),
        ({"width": 0.5}, "l1_paired_mean"),
        ({"width": 0.5}, "l1_paired_spread"),
        ({"width": 0.5}, "l1_rank"),
        ({"width": 0.3}, "coverage68"),
        ({"width": 0.2}, "coverage68_g"),
        ({"prior": 3.0}, "l1_paired_prior"),
        ({"prior": 4.0}, "tarp"),
    ],
)
@confirmed  # an ensemble can miss its fault
def test_each_gate_catches_its_fault(fault, gate, seed):
    failed = certificate(1 + seed, size=12, **fault)[gate]
    assert not failed.passed
    assert gate in failed.failure()
    assert "Try:" in failed.failure()


@pytest.mark.parametrize(("memory", "said"), [(0.7, True), (0.3, False), (np.nan, False)])
def test_a_failed_ensemble_says_if_chains_stuck(memory, said):
    rng = np.random.default_rng(0)
    fits = [
        Figures(summary=summary, pool=pool, diagnostics=Figures(position_memory=its))
        for (summary, pool), its in ((exact_fit(rng, noise=2), its) for its in (memory, 0.2, 0.2))
    ]
    (gate,) = (gate for gate in Ensemble.of(fits).gates() if gate.gate == "l1_pull")
    assert not gate.passed
    assert ("closure.absurd" in gate.advice, "stuck in 1 of 3 fits" in gate.advice) == (said, said)


def test_wide_bands_are_called_conservative_and_pass_coverage():
    gate = certificate(2, size=20, width=3)["coverage68"]
    assert (gate.label, gate.passed) == ("conservative", True)


@confirmed  # an ensemble can miss its fault
def test_the_detectable_shrinkage_is_detected_and_falls_with_the_ensemble(seed):
    small, large = (
        certificate(3 + seed, size=size)["detectable_shrinkage"].value for size in (8, 40)
    )
    assert large < small < 0.5
    assert failures(range(10 * seed, 10 * seed + 10), width=1 - small) >= 8


@given(st.integers(0, 1000), st.integers(1, 12))
def test_the_null_interval_holds_its_stated_share(seed, size):
    rng = np.random.default_rng(seed)
    pools = [rng.exponential(rng.uniform(0.5, 2), 300) for _ in range(size)]
    low, high = null_interval(pools, 0.05)
    means = np.mean([rng.choice(pool, 20_000) for pool in pools], axis=0)
    assert 0.025 < (means < low).mean() < 0.057
    assert 0.025 < (means > high).mean() < 0.057


def test_the_worked_examples():
    assert ensemble.l1_pull(634.4, 648, 11) == pytest.approx(-0.07, abs=0.005)
    assert ensemble.coverage_error(0.68, 120) == pytest.approx(0.043, abs=5e-4)
    assert ensemble.coverage_error(0.68, 10) == pytest.approx(0.148, abs=5e-4)


@pytest.mark.parametrize(
    ("best", "polished", "passed"),
    [(4.8, 1e-8, [False, True]), (2.5, 1e-8, [True, True]), (2.5, 2.0, [True, False])],
)
def test_l0_is_judged_by_its_effective_sample_size(best, polished, passed):
    fit = {"chi2_mean": 13.7, "dimensionality": 13.7, "ess": 10_000, "n_data": 648}
    gates = l0_gates(summary_with(**fit, chi2_best_sample=best, chi2_min=polished))
    assert [gate.passed for gate in gates] == passed
    assert l0_gates(summary_with(**fit | {"ess": 100}, chi2_best_sample=4.8, chi2_min=0))[0].passed


def choice(autocorrelation, log_z=lambda steps: 0.0):
    """What `steps: auto` makes of these pilots, and the work of each that it asked for."""
    asked = []

    def pilot(steps):
        asked.append(steps)
        diagnostics = Figures(position_memory=autocorrelation(steps), rank_memory=0, never_moved=0)
        summary = Figures(log_z=log_z(steps), log_z_err=0.4)
        return Figures(steps=steps, diagnostics=diagnostics, summary=summary)

    return choose_steps(pilot), asked


@pytest.mark.parametrize(
    ("decay", "floor", "lowest", "highest"),
    [(1, 0, 4, 4), (10, 0, 13, 20), (70, 0, 64, 64), (0.1, 0.32, 4, 8)],
)
def test_auto_steps_follow_the_autocorrelation(decay, floor, lowest, highest):
    (steps, refusal), _ = choice(lambda steps: floor + np.exp(-steps / decay))
    assert lowest <= steps <= highest
    assert refusal is None


@pytest.mark.parametrize(("decay", "floor", "most_work"), [(1000, 0, 4), (1, 0.6, 17)])
def test_a_autocorrelation_that_would_not_fall_in_time_is_refused_early(decay, floor, most_work):
    (_, refusal), asked = choice(lambda steps: floor + np.exp(-steps / decay))
    assert sum(asked) <= most_work
    assert refusal.final
    assert not refusal.passed
    assert "at 4 steps" in refusal.failure()
    assert "narrower priors" in refusal.failure()


def test_an_evidence_that_drifts_with_the_work_gets_more_work_and_then_is_refused():
    def autocorrelation(steps):
        return np.exp(-steps / 5)

    (steady, _), _ = choice(autocorrelation)
    (steps, refusal), _ = choice(autocorrelation, lambda steps: -419 if steps == 4 else -412)
    assert (steps, refusal) == (2 * steady, None)
    (steps, refusal), _ = choice(autocorrelation, lambda steps: -430 + 5 * np.log(steps))
    assert (steps, refusal.gate, refusal.passed) == (2 * steady, "evidence_drift", False)


@given(st.floats(0.1, 79))
def test_no_autocorrelation_that_meets_its_limit_in_time_is_refused(decay):
    assert choice(lambda steps: np.exp(-steps / decay))[0].refusal is None


def test_a_biased_evidence_fails_its_gates():
    biased, exact, near = (Figures(log_z=z, log_z_err=0.31) for z in (-366.3, -369.3, -369.0))
    assert not evidence_gates.twin_gate(biased, exact.log_z).passed
    assert not evidence_gates.doubled_gate("evidence", biased, exact).passed
    assert evidence_gates.twin_gate(near, exact.log_z).passed
