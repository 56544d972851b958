"""The tolerance, against dense closed forms and planted disagreement."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from chain import Chain
from chance import confirmed
from disagreement import (
    agreeing,
    cubic,
    dense,
    linear_parts,
    noisy,
    tolerance_of,
    with_data,
    with_its_tolerance,
)
from hadronic_toy import toy_model
from partonladder.closure.ensemble import l1_pull
from partonladder.closure.recheck import summarise
from partonladder.config import SamplerConfig, parse_config
from partonladder.data.experiments import experiments
from partonladder.errors import InputError
from partonladder.inference.fitter import Fitter
from partonladder.likelihood.tolerance import flexible_fit
from partonladder.provenance.plan import Plan
from partonladder.results.messages.held_out import wanted_tolerance
from toys import default_config, second_dataset, tiny_project


@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), tolerance=st.floats(1, 10))
def test_its_evidence_is_that_of_the_dense_gaussian(seed, tolerance):
    problem = noisy(agreeing(3), np.random.default_rng(seed), 2.0)
    fit = flexible_fit(problem)

    def log_z(factor):
        total = dense(with_its_tolerance(problem, factor)) + fit.slopes @ fit.slopes.T
        return stats.multivariate_normal(cov=total).logpdf(fit.residual)

    expected = log_z(tolerance) - log_z(1.0)
    assert tolerance_of(problem).delta_log_z(tolerance) == pytest.approx(expected, abs=1e-4)


def test_it_widens_what_a_pdf_can_follow_and_nothing_else():
    problem = agreeing(1)
    widened = with_its_tolerance(problem, 3.0)
    smooth = problem.data * np.linspace(0.9, 1.1, len(problem.data))
    zigzag = problem.data * (-1) ** np.arange(len(problem.data))
    zero = 0 * smooth
    ratios = [problem.chi2(r, zero) / widened.chi2(r, zero) for r in (smooth, zigzag)]
    assert ratios == pytest.approx([9, 1], rel=0.1)


def test_consistent_data_get_none():
    """One in 140 gets one by chance, so three of 20 do under once in 1000 runs."""
    rng = np.random.default_rng(0)
    found = [tolerance_of(noisy(agreeing(), rng)).chosen("auto") for _ in range(20)]
    assert found.count(1.0) >= 18


@pytest.mark.parametrize("planted", [2.0, 4.0])
def test_a_planted_one_is_recovered(planted):
    """About 50 directions disagree, so one try gives T to 10%, and the mean of ten to 3%."""
    rng = np.random.default_rng(0)
    found = [tolerance_of(noisy(agreeing(), rng, planted)).chosen("auto") for _ in range(10)]
    assert np.mean(found) == pytest.approx(planted, rel=0.13)


def test_one_experiment_gets_none_unless_it_is_given():
    problem = noisy(agreeing(), np.random.default_rng(0), 4.0)
    found = tolerance_of(replace(problem, experiments=[0] * 8))
    assert (found.chosen("auto"), found.chosen(2.5)) == (1.0, 2.5)


def test_ratios_and_hadronic_points_are_followed_too():
    problem = toy_model().problem
    fit = flexible_fit(problem)
    slopes, residual = map(problem.covariance.whiten, (fit.slopes, fit.residual))
    left = residual - slopes @ np.linalg.lstsq(slopes, residual)[0]
    assert left @ left < 0.1  # of these data without noise
    assert tolerance_of(problem).chosen("auto") == 1


def fitted(model, folder, seed=0):
    fitter = Fitter(model, SamplerConfig(live_points=100), str(seed), {}, {}, folder)
    run = fitter.sample("real", fitter.likelihood(), 4)
    return run, summarise(fitter.likelihood(), run)


@confirmed  # 3.5σ, twice
def test_a_linear_model_has_the_closed_forms_evidence_and_band(tmp_path, seed):
    problem = with_its_tolerance(noisy(agreeing(4), np.random.default_rng(0), 3.0))
    assert problem.tolerance > 2
    model = cubic(problem)
    run, summary = fitted(model, tmp_path, seed)
    centre, slopes = linear_parts(model)
    total = dense(problem) + slopes @ slopes.T
    exact = stats.multivariate_normal(centre, total).logpdf(problem.data)
    assert abs(run.log_z + problem.log_g - exact) < 3.5 * run.log_z_err
    gain = np.linalg.solve(total, slopes).T
    mean, variance = gain @ (problem.data - centre), 1 - np.diag(gain @ slopes)
    spread = run.weights @ (run.z - mean) ** 2 / variance
    assert np.abs(spread - 1).max() < 4 * np.sqrt(2 / run.ess)
    best = np.linalg.lstsq(*map(problem.covariance.whiten, (slopes, problem.data - centre)))[0]
    left = problem.data - centre - slopes @ best
    assert summary.stated_min == pytest.approx(
        left @ np.linalg.solve(dense(problem.stated), left), rel=1e-2
    )


def test_it_does_not_excuse_a_form_that_cannot_fit(tmp_path):
    problem = noisy(agreeing(4), np.random.default_rng(0))
    bent = with_its_tolerance(
        with_data(problem, problem.data * (1 + np.sin(9 * problem.column("x")) / 4))
    )
    _, summary = fitted(cubic(bent, a2=0, a3=0), tmp_path)
    assert bent.tolerance == 1
    assert l1_pull(summary.chi2_min, summary.n_data, summary.d_eff) > 10


def test_the_noise_of_pseudo_data_has_it():
    problem = with_its_tolerance(agreeing(2), 3.0)
    rng = np.random.default_rng(0)
    noise = np.array([problem.covariance.noise(rng) for _ in range(500)]).T

    def chi2_per_point(matrix):
        return (noise * np.linalg.solve(matrix, noise)).mean()

    assert chi2_per_point(dense(problem)) == pytest.approx(1, abs=0.04)  # 5σ
    assert chi2_per_point(dense(problem.stated)) > 2


def test_an_experiment_is_a_prefix_a_stated_name_or_a_table():
    table = {"observable": "f2_proton"}
    datasets = [
        {"nnpdf": "SLAC_NC_NOTFIXED_P_EM-F2"},
        {"nnpdf": "DYE866_Z0_800GEV_PXSEC"},
        {"table": "a.csv", "experiment": " slac", **table},
        {"table": "b.csv", "name": "E866", **table},
        {"table": "c.csv", **table},
        {"nnpdf": "SLAC_NC_NOTFIXED_D_EM-F2", "experiment": "E140"},
    ]
    found = experiments(parse_config(default_config(datasets=datasets)).datasets)
    assert found == {"SLAC": [0, 2], "E866": [1], "E866 (table)": [3], "c.csv": [4], "E140": [5]}


@pytest.mark.parametrize("value", [0.5, 0, -2, 1000, "big", True, [2], float("nan")])
def test_a_wrong_value_is_refused(value):
    with pytest.raises(InputError, match=r"theory.tolerance.*auto, or a number from 1"):
        parse_config(default_config(theory={"tolerance": value}))


def test_it_and_the_grouping_are_in_the_keys_and_no_name_is(here):
    config = tiny_project(here)
    config["models"][1]["theory"] = {"tolerance": 1}
    second = second_dataset(here)

    def keys(first, other, **changes):
        datasets = [config["datasets"][0] | first, second | other]
        return [m.key for m in Plan(parse_config(config | {"datasets": datasets} | changes)).models]

    tolerant, stated = keys({}, {})
    assert keys({"experiment": "A"}, {"experiment": "B", "name": "A"}) == [tolerant, stated]
    for other in (keys(*[{"experiment": "A"}] * 2), keys({}, {}, theory={"tolerance": 2})):
        assert (other[0] != tolerant, other[1]) == (True, stated)


def test_a_run_on_experiments_that_disagree_shows_it_all(here):
    config = tiny_project(here)
    config["models"][1] = config["models"][0] | {"name": "stated", "theory": {"tolerance": 1}}
    config["datasets"].append(second_dataset(here, scale=1.25) | {"name": "high"})
    results = Chain(config).results()
    (chosen,) = results.rows("tolerance", chosen=True).itertuples()
    assert chosen.tolerance > 2
    tolerant, stated = results.ranked.itertuples()
    assert (tolerant.model, tolerant.tolerance, stated.tolerance) == ("free", chosen.tolerance, 1)
    assert tolerant.tolerance_delta_log_z == chosen.delta_log_z
    assert tolerant.chi2_judged < stated.chi2_judged == stated.chi2_min <= tolerant.chi2_min
    assert list(results.table("held_out").experiment) == ["toy", "high"]
    assert not results.has("theories")
    first, second, third = [m.text for m in results.messages if m.section == "verdict"][:3]
    assert "Each of the 2 experiments was predicted" in first
    assert "disagrees most" in second
    assert f"T = {chosen.tolerance:g}" in third
    # Were the errors left as stated, the verdict would object.
    scan = results.table("tolerance")
    assert [wanted_tolerance(scan, t) for t in (1, chosen.tolerance)] == [chosen.tolerance, None]
