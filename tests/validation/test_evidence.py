"""The limits on what experiments/evidence.py measures."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chain import Chain
from experiments import evidence
from hard_cases import CASES
from toys import default_config

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("here")]


def all_ranked(rows):
    table = pd.DataFrame(rows)
    assert set(table.status) == {"ranked"}, table.to_string()
    return table


def test_dis648_has_its_evidence_at_default_settings():
    table = all_ranked(evidence.dis648())
    pulls = (table.log_z - table.log_z.mean()) / table.log_z_err
    assert table.log_z.mean() == pytest.approx(-369.33, abs=0.4)
    assert 0.005 < stats.chi2.cdf((pulls**2).sum(), len(table) - 1) < 0.995
    assert table.complexity.between(11, 16).all()


@pytest.mark.parametrize("runs", [evidence.single_runs_on_dis648, evidence.single_global_runs])
def test_single_runs_of_the_map_have_their_quoted_errors(runs):
    *mapped, smc = pd.DataFrame(runs()).itertuples()
    assert {run.method for run in mapped} == {"map"}
    errors = np.array([run.log_z - smc.log_z for run in mapped])
    assert abs(errors.mean()) < 0.1
    assert (
        np.sqrt(np.mean((errors / [np.hypot(r.log_z_err, smc.log_z_err) for r in mapped]) ** 2))
        <= 1.3
    )


@pytest.mark.parametrize("seeds", [range(2, 7), range(7, 12)], ids=str)
def test_the_default_ladder_is_ranked_whatever_the_seed(seeds):
    all_ranked(evidence.default_ladder(seeds))


def test_the_network_is_ranked_at_the_paper_runs_live_points():
    config = default_config(models=[{"form": "neural"}], sampler={"live_points": 1200})
    all_ranked([evidence.ranked(Chain(config))])


def test_the_grid_has_its_closed_form_evidence():
    (row,) = all_ranked(evidence.grid()).itertuples()
    assert abs(row.log_z - row.exact) < 3 * row.log_z_err


@pytest.mark.parametrize("width", [1, 1.5, 2])
def test_with_wide_chebyshev_priors_the_evidence_is_that_of_tempered_smc(width):
    (row,) = all_ranked(evidence.wide_priors([width])).itertuples()
    assert abs(row.log_z - row.smc) < 3 * np.hypot(row.log_z_err, row.smc_err)


@pytest.mark.parametrize("names", [list(CASES)[::2], list(CASES)[1::2]], ids=["even", "odd"])
def test_ten_seeds_of_each_hard_posterior_are_ranked_and_right(names):
    table = all_ranked(evidence.hard_posteriors(names))
    assert table.pull.abs().max() < 3.5
    assert np.sqrt((table.pull**2).mean()) <= 1.3
    assert table.weight_error.max() <= 0.05
