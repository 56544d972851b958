"""One confirmation, fixed in advance, and no third try."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chain import Chain, said
from chance import confirmed
from partonladder.closure import ensemble, l0
from partonladder.closure.gate import Gate
from partonladder.closure.two_stage import settle
from partonladder.fit import checkup
from partonladder.inference.fitter import Fitter
from toys import tiny_project

ONE = [{"name": "free", "form": "forms.py:Power"}]
VALUES = st.lists(st.sampled_from([0.5, 2.0, float("nan")]), min_size=3, max_size=3)


def gates(values, final=False):
    return [
        Gate(f"gate{i}", value, 0, None, 1, "a number", "luck", final=final)
        for i, value in enumerate(values)
    ]


@given(VALUES, VALUES, st.booleans())
def test_a_test_passes_if_one_whole_stage_does(first, second, final):
    asked = []

    def test(stage):
        asked.append(stage)
        return gates([first, second][stage - 1], final)

    outcome = settle(test)
    first_passes, second_passes = (values == [0.5] * 3 for values in (first, second))
    assert asked == ([1] if first_passes or final else [1, 2])
    assert outcome.passed == (first_passes or (second_passes and not final))
    assert outcome.passed == (not outcome.failures())
    assert [row["gate"] for row in outcome.rows()] == ["gate0", "gate1", "gate2"]
    if len(asked) == 2:
        assert [row["first_passed"] for row in outcome.rows()] == [v == 0.5 for v in first]
        assert [row["passed"] for row in outcome.rows()] == [v == 0.5 for v in second]


def test_a_gate_that_the_confirmation_did_not_reach_keeps_its_first_row():
    outcome = settle(lambda stage: gates([0.5, 2.0] if stage == 1 else [3.0]))
    assert [(row["value"], row["stage"]) for row in outcome.rows()] == [(3.0, 2), (2.0, 1)]
    assert "after a first failure of gate1" in outcome.failures()[0]


def bad_luck(monkeypatch, module, function, gate, times):
    """One gate fails the first `times` that it is judged."""
    judge, left = getattr(module, function), [times]

    def unlucky(*arguments):
        left[0] -= 1
        spoiled = {"value": 1e9} if left[0] >= 0 else {}
        return [replace(g, **spoiled) if g.gate == gate else g for g in judge(*arguments)]

    monkeypatch.setattr(module, function, unlucky)


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize(
    ("module", "function", "gate", "fresh_fit", "refusal"),
    [
        (l0, "l0_gates", "l0_polished", "confirm-l0", "uncertified"),
        (ensemble, "l1_gates", "l1_pull", "confirm-l1-15", "uncertified"),
        (checkup, "health_gates", "health_doubled", "confirm2-real-1", "unhealthy"),
    ],
)
@confirmed  # the model's own confirmation has up to 0.7% of false alarms
def test_both_stages_are_published(
    here, monkeypatch, module, function, gate, fresh_fit, refusal, times, seed
):
    bad_luck(monkeypatch, module, function, gate, times)
    evidences, sample = {}, Fitter.sample

    def watched(fitter, name, *arguments):
        evidences[name] = (run := sample(fitter, name, *arguments)).log_z
        return run

    monkeypatch.setattr(Fitter, "sample", watched)
    found = Chain(tiny_project(here, models=ONE, seed=1 + seed)).results()
    (row,) = found.table("certificates").query("gate == @gate").itertuples()
    assert (row.stage, row.first_value, row.first_passed) == (2, 1e9, False)
    assert row.passed == (times == 1)
    assert list(found.table("ladder").status) == ["ranked" if times == 1 else refusal]
    assert (f"free failed {gate} once" in said(found)) == (times == 1)
    assert fresh_fit in evidences
    assert len(set(evidences.values())) == len(evidences)  # no random numbers are used twice
