"""What a global run must reach. PARTONLADDER_RESULTS holds the full path of its results."""

import pandas as pd
import pytest

from experiments import global_set
from experiments.tolerance import published_run

pytestmark = [
    pytest.mark.long,
    pytest.mark.usefixtures("here"),
    pytest.mark.filterwarnings("ignore::UserWarning"),  # of x beyond the data
]


@pytest.fixture
def results():
    return published_run()


def test_three_adequate_forms_share_the_weight_and_no_bound_holds_them(results):
    ladder = results.ranked.query("weight > 0")
    assert ladder.adequate.sum() >= 3
    assert ladder.weight.max() <= 0.95
    assert not results.table("audit").set_index("model").parameters_on_wall[ladder.model].any()


def test_planted_protons_are_covered_in_every_flavour(results):
    planted = results.rows("foreign_truths", model="average").set_index("flavour")
    planted = planted[["coverage68", "coverage95"]]
    assert (planted.loc["all"] >= [0.66, 0.92]).all()
    assert (planted >= [0.60, 0.87]).all(axis=None)


def test_the_lhc_fit_holds_nnpdf_and_knows_the_higgs_luminosity(results):
    if not any("ATLAS" in name for name in results.titles):
        pytest.skip("this run has no LHC data")
    assert pd.DataFrame(global_set.beside_nnpdf(results)).held95.mean() >= 0.9
    errors = pd.DataFrame(global_set.luminosities(results)).set_index(["channel", "mass"]).error
    assert errors["gg", 125] <= 0.04


def test_lhapdf_reads_four_sets_that_are_positive_and_have_our_errors(results):
    sets = pd.DataFrame(global_set.exported_sets(results)).set_index("error_type")
    assert sets.negative["replicas"] <= 0.01
    assert 0.97 < sets.least["symmhessian"] < sets.most["symmhessian"] < 1.01
    assert sets["median"]["replicas"] == pytest.approx(1, abs=0.15)  # 100 of them give 7%
    for kind in ("replicas", "symmhessian"):
        assert sets.members[f"{kind}+as"] == sets.members[kind] + 2
        assert sets["median"][f"{kind}+as"] > sets["median"][kind]
