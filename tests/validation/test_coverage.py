"""The limits on what experiments/coverage.py measures."""

import contextlib

import pandas as pd
import pytest
from scipy import stats

from experiments import coverage
from partonladder.coverage.scores import FALSE_ALARMS_BY_FLAVOUR, FALSE_ALARMS_OVERALL

# In one worker of pytest-xdist, so that the protons are fitted once.
pytestmark = [pytest.mark.long, pytest.mark.xdist_group("coverage")]
LEVELS = ["coverage68", "coverage95"]
LEAST = [0.6, 0.9]


@pytest.fixture(scope="module")
def protons(tmp_path_factory):
    """Over the product's own range of x, which is that of the data."""
    with contextlib.chdir(tmp_path_factory.mktemp("protons")):
        table = pd.DataFrame(coverage.published_protons())
    return table.set_index(["model", "flavour", "truth"]).sort_index()


@pytest.mark.parametrize("truth", coverage.SETS)
def test_the_default_average_holds_a_published_proton(protons, truth):
    assert (protons.loc[("average", "all", truth), LEVELS] >= LEAST).all()


def test_it_holds_every_flavour_at_a_modest_width_and_a_rigid_average_does_not(protons):
    means = protons.groupby(["model", "flavour"]).mean()
    assert (means.loc["average", LEVELS] >= [0.45, 0.85]).all(axis=None)
    assert (means.half_width["average"] / means.half_width[coverage.ALONE]).mean() <= 1.4
    assert (means.loc[("rigid", "all"), LEVELS] < LEAST).all()


def test_the_flag_is_wrong_as_seldom_as_stated_and_catches_half_a_band():
    table = pd.DataFrame(coverage.narrow_flag()).set_index("band")
    correct = table.loc["correct"]
    stated = [FALSE_ALARMS_OVERALL, FALSE_ALARMS_BY_FLAVOUR]
    allowed = stats.binom.isf(1e-4, correct.runs, stated) / correct.runs
    assert (correct[["flagged_overall", "flagged_flavour"]] <= allowed).all()
    assert table.flagged_overall["half as wide"] >= 0.9
