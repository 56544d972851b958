"""The limits on what experiments/tolerance.py measures."""

import pandas as pd
import pytest

from experiments import tolerance

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("here")]


def test_consistent_global_data_get_no_tolerance_and_a_planted_one_is_recovered():
    found = pd.DataFrame(tolerance.planted_tolerances()).set_index("planted").found
    assert (found[1.0] == 1).sum() >= 18
    assert found[2.5].mean() == pytest.approx(2.5, rel=0.15)


def test_it_at_most_doubles_the_band_however_the_data_are_grouped():
    width = pd.DataFrame(tolerance.band_widths()).set_index("errors").width
    assert 1.2 < width["by experiment"] <= 2
    assert width["by dataset"] == pytest.approx(width["by experiment"], rel=0.2)


def test_held_out_experiments_are_predicted_as_by_refits():
    table = pd.DataFrame(tolerance.held_out_refits())
    assert list(table.chi2_linear) == pytest.approx(list(table.chi2_refit), abs=0.05)
    assert list(table.pull_linear) == pytest.approx(list(table.pull_refit), abs=1)
