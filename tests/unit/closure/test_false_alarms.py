"""How often the gates refuse a correct machine: the real sampler, on a small non-linear model."""

import shutil
from collections import Counter

import numpy as np
import pytest

from chain import Chain, first_failures
from chance import confirmed
from failure_rate import FailureRate
from toys import tiny_project


def trial(config, seed):
    """The whole chain. Returns the status, and the first stage's failures in closure and health."""
    entry = Chain(config | {"seed": seed}).entry()
    shutil.rmtree("fits")
    health = first_failures(entry.health.outcome) if entry.health else set()
    return entry.status, [first_failures(*entry.certificate.tests), health]


@pytest.mark.long
def test_one_percent_of_first_stages_fail_and_not_two(here, compile_once):
    config = tiny_project(
        here,
        models=[{"form": "forms.py:Power"}],
        sampler={"live_points": 80, "steps": "auto", "search_draws": 2**12},
    )
    rates, gates, statuses = (FailureRate(), FailureRate()), Counter(), Counter()
    while not all(rate.verdict for rate in rates):
        status, failures = trial(config, seed=statuses.total())
        statuses[status] += 1
        for rate, failed in zip(rates, failures, strict=True):
            rate.add(bool(failed))
            gates.update(failed)
    print(f"closure: {rates[0]}", f"health: {rates[1]}", dict(gates), dict(statuses), sep="\n")
    assert [rate.verdict for rate in rates] == ["1%", "1%"]
    assert set(statuses) == {"ranked"}


@pytest.mark.parametrize(("chance", "verdict"), [(0.01, "1%"), (0.02, "2%")])
@confirmed  # 3σ below the 95% that it gets right
def test_the_count_tells_one_percent_from_two(chance, verdict, seed):
    rng, right = np.random.default_rng(seed), 0
    for _ in range(400):
        rate = FailureRate()
        while not rate.verdict:
            rate.add(rng.random() < chance)
        right += rate.verdict == verdict
    assert right > 0.92 * 400
