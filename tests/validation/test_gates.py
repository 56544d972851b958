"""The limits on what experiments/gates.py measures."""

import pytest

from experiments import gates

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("here")]


def failed(rows):
    return {row["gate"] for row in rows if not row["passed"]}


def test_one_percent_of_first_stages_fail_and_not_two():
    found = [(row["verdict"], row["models_refused"]) for row in gates.false_alarms()]
    assert found == [("1%", 0)] * 2


def test_an_ensemble_of_100_msht20_realisations_passes():
    assert not failed(gates.large_ensemble())


@pytest.mark.parametrize("form", ["herapdf", "msht20"])
def test_the_l0_gates_pass_a_correct_machine(form):
    assert max(row["share_of_limit"] for row in gates.l0_margins([form])) <= 1


@pytest.mark.parametrize("fault", gates.FAULTS)
def test_each_negative_control_fails_nine_times_in_ten(fault):
    (row,) = gates.negative_controls([fault])
    assert row["caught"] >= 9


def test_the_detectable_bias_is_detected():
    """A power of 0.9 catches at least 16 of 20, 19 times in 20."""
    (row,) = gates.detectable_bias()
    assert row["caught"] >= 16


def test_stock_slice_sampling_is_refused_by_an_evidence_gate():
    assert "evidence_twin" in failed(gates.stock_slices())
