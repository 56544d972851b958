"""The whole chain on narrow modes, many modes, plateaus and tension, against quadrature."""

import re
from dataclasses import replace

import numpy as np
import pytest

from chain import Chain, compiled_once, failed_gates, first_failures
from chance import confirmed
from controls import spoil_runs
from hard_cases import CASES, squares
from partonladder.inference.nested.samplers import BatchSampler

QUICK = ("two_scales", "spike", "signs", "floor", "tension", "negative_gamma", "peaks")


@pytest.mark.parametrize("name", QUICK)
@confirmed  # 3.5σ, where the pulls' spread is up to 1.4: 1% a stage
def test_it_is_ranked_and_right(here, name, seed):
    entry, pull, weight_error = CASES[name].fit(1 + seed)
    assert entry.status == "ranked", entry.failures
    assert abs(pull) < 3.5
    assert weight_error < 0.05


def health_alone(case, seed=1):
    """The real fit's checks alone, since closure would catch most of these faults first."""
    chain = Chain(case.config(seed))
    outcome = chain.fit_as_if_certified(steps=4)[0].outcome
    return failed_gates(outcome), " ".join(outcome.failures())


def test_a_mode_that_the_fit_misses_is_named(here, monkeypatch):
    monkeypatch.setattr(BatchSampler, "_jump", lambda self, modes, chains, *_: chains)
    failed, message = health_alone(replace(CASES["narrow_mode"], live_points=100))
    assert {"health_missed_mode", "health_second_opinion"} <= failed
    place = re.search(r"it lies at p0 = (\S+), p1 = (\S+), p2 = (\S+) \(χ² = 0.0\)", message)
    assert list(map(float, place.groups())) == pytest.approx([1.5, -2, 1], abs=0.01)


def lopsided(run):
    z = run.z.copy()
    z[::3, 0] = np.abs(z[::3, 0] + 0.3) - 0.3  # p0 = z₀ + 0.3 becomes positive
    return replace(run, z=z)


def test_wrong_weights_between_modes_are_refused(here, monkeypatch):
    spoil_runs(monkeypatch, lopsided)
    failed, message = health_alone(squares(4, squared=1, error=0.1, mean=0.3, live_points=100))
    assert "health_mode_weights" in failed
    assert "the mode at p0 = -0.99" in message


def test_wrong_weights_between_copies_are_evened_out_to_within_the_tolerance(here, monkeypatch):
    """The four parameters can be swapped, so each is left with a quarter of p0's error of 0.12."""
    spoil_runs(monkeypatch, lopsided)
    case = CASES["signs"]
    chain = Chain(case.config(seed=1))
    _, fit = chain.fit_as_if_certified(steps=4)
    samples = chain.plan.models[0].prior.theta(fit.run.z)
    _, positive = case.exact(None)
    assert fit.weights @ (samples > 0) == pytest.approx(positive, abs=0.05)


def test_a_shifted_posterior_is_refused(here, monkeypatch):
    spoil_runs(monkeypatch, lambda run: replace(run, z=run.z + [0.35, 0, 0, 0]))
    failed, message = health_alone(CASES["tension"])
    assert "health_posterior" in failed
    assert "here p0's" in message


def raised(run, bias):
    return replace(run, log_l=run.log_l + bias, log_l_birth=run.log_l_birth + bias)


def test_a_bias_that_every_run_shares_is_seen_by_the_second_opinion(here, monkeypatch):
    """`detectable_bias` is caught 9 times in 10, so twice that is over 4σ past the gate's limit."""

    def health(seed):
        chain = Chain(CASES["tension"].config(seed))
        return chain.fit_as_if_certified(steps=4, kernel="reflective")[0]

    with compiled_once():
        bias = 2 * health(0).fit.detectable_bias
        spoil_runs(monkeypatch, lambda run: raised(run, bias))
        assert "health_second_opinion" in failed_gates(health(1).outcome)


def test_a_biased_map_is_never_ranked(here, monkeypatch):
    """It is refused, or the chains take over."""

    def health(seed):
        return Chain(CASES["tension"].config(seed)).fit_as_if_certified(steps=4)[0]

    with compiled_once():
        sound = health(0).fit
        assert sound.kernel == "map"
        bias = 2 * sound.detectable_bias
        spoil_runs(monkeypatch, lambda run: raised(run, bias * run.is_mapped))
        spoilt = health(1)
    assert "health_second_opinion" in first_failures(spoilt.outcome)
    assert not spoilt.outcome.passed or spoilt.fit.kernel == "reflective"
