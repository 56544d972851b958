"""Forecasts, against a closed form and against real refits."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from chain import Chain
from chance import confirmed
from documents import blocks
from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.table import load_table
from partonladder.errors import InputError
from partonladder.inference.quantiles import bands
from partonladder.likelihood.problem import Problem
from partonladder.posterior.draws import draw
from partonladder.ranking.average import model_weights
from partonladder.results.formats import as_csv
from partonladder.studies.forecast import (
    REFIT,
    REWEIGHTED,
    Sample,
    band_forecast,
    half_widths,
    model_forecast,
)
from partonladder.studies.forecasting import Forecast
from partonladder.studies.planned import read_planned
from partonladder.theory.build import build_theory
from toys import default_config, tiny_project

LIKE = SimpleNamespace(x=np.array([0.1]), q=[1.65], x_range=[0.05, 0.7])


def gaussian(precision, points=1, mean=0.0, count=4000, seed=0):
    """Standard normal flavours, of which the first `points` are measured to 1/precision."""
    curves = np.random.default_rng(seed).standard_normal((count, 1, 9, 1))
    measured = precision * (mean + curves[:, 0, [4, 6, 5, 7, 1][:points], 0])
    return Sample(np.full(count, 1 / count), measured, curves)


def ladder_of(log_z):
    fits = {
        name: SimpleNamespace(summary=SimpleNamespace(log_z=z), log_g=0.0)
        for name, z in log_z.items()
    }
    ranked = [SimpleNamespace(model=name, fit=fit) for name, fit in fits.items()]
    weights = model_weights(np.array(list(log_z.values())), [1] * len(log_z))
    return SimpleNamespace(
        ranked=ranked, weights=dict(zip(log_z, weights, strict=True)), missing=[]
    )


@confirmed  # about 3σ
def test_a_gaussian_band_shrinks_by_the_closed_form_and_only_where_it_is_measured(seed):
    rng = np.random.default_rng([seed, 1])
    table = band_forecast(gaussian(2, seed=seed), LIKE, rng).set_index("flavour")
    figures = ["width_ratio", "sd_ratio", "sd_ratio_at_most"]
    assert set(table.status) == {REWEIGHTED}
    assert list(table.loc["g", figures]) == pytest.approx([1 / np.sqrt(5)] * 3, rel=0.04)
    assert list(table.loc["s", figures]) == pytest.approx([1] * 3, rel=0.04)


@confirmed  # about 3σ
def test_data_too_precise_to_reweight_give_only_the_bound(seed):
    rng = np.random.default_rng([seed, 1])
    table = band_forecast(gaussian(10, 5, seed=seed), LIKE, rng).set_index("flavour")
    assert set(table.status) == {REFIT}
    assert table.width_ratio.isna().all()
    assert table.sd_ratio_at_most["g"] == pytest.approx(1 / np.sqrt(101), rel=0.04)


@confirmed  # about 3σ each: 1% a stage
def test_the_gain_in_evidence_is_that_of_two_gaussians(seed):
    means = {"a": 0, "b": 2, "twin": 0}
    samples = {
        name: gaussian(1, mean=mean, seed=[seed, i]) for i, (name, mean) in enumerate(means.items())
    }
    _, gain = samples["b"].reweighted(np.array([[1.0]]))
    assert gain == pytest.approx(stats.norm(2, 2**0.5).logpdf(1) + np.log(2 * np.pi) / 2, abs=0.04)
    ladder = ladder_of({"a": 0.0, "b": -1.0, "twin": 0.0})
    table = model_forecast(samples, ladder, np.random.default_rng([seed, 3])).set_index(
        ["truth", "other"]
    )
    # The gain is normal, with a mean of 1 and a variance of 2, over 100 outcomes.
    assert table.gain["a", "b"] == pytest.approx(1, abs=0.5)
    assert table.chance_moderate["a", "b"] == pytest.approx(stats.norm(2, 2**0.5).sf(2.5), abs=0.15)
    assert table.gain["a", "twin"] == pytest.approx(0, abs=0.05)


@given(st.integers(0, 1000), st.integers(3, 60))
def test_one_sort_gives_the_published_bands_for_any_weights(seed, count):
    rng = np.random.default_rng(seed)
    values, weights = rng.standard_normal((count, 3)), rng.dirichlet(np.ones(count), 2)
    expected = [(band["hi68"] - band["lo68"]) / 2 for band in (bands(values, w) for w in weights)]
    assert half_widths(values, weights) == pytest.approx(np.array(expected))


def test_per_cent_is_of_the_expected_value_and_the_simulated_table_keeps_the_covariance(here):
    text = blocks("docs/quantities.md", "csv")[0] + "0.9,4,1,1\n"  # which is cut
    (here / "planned.csv").write_text(text)
    studies = {"forecast": {"table": "planned.csv", "observable": "f2_proton"}}
    (planned,) = read_planned(parse_config(tiny_project(here, studies=studies)))
    expected = np.array([0.5, 0.4, 0.2])
    planned = planned.expecting(expected)
    sigma = expected * np.hypot([0.02, 0.02, 0.03], 0.01)
    assert Covariance([planned.dataset]).sigma == pytest.approx(sigma)
    (here / "outcome.csv").write_text(as_csv(planned.as_table(1.1 * expected)))
    fitted = load_table("outcome", here / "outcome.csv").cut(3.49, 12.5)
    assert fitted.value == pytest.approx(1.1 * expected)
    assert Covariance([fitted], t0=2 * expected).sigma == pytest.approx(sigma)


@pytest.mark.parametrize(
    ("text", "entry", "message"),
    [
        ("x,q2\n0.1,10", {}, "neither uncertainty columns"),
        ("x,q2,stat\n0.1,10,0", {}, "line 2"),
        ("x,q2,stat\n0.1,10,1", {"observable": "nc_positron"}, "needs a column y"),
        ("x,q2,stat\n0.1,2,1", {"cuts": {"q2_min": 1}}, "below theory.q0"),
        ("x,q2,stat,add_norm\n0.1,10,1,1", {"shared": "Add_Norm"}, "shared with fitted data"),
        ("", {"table": None, "observable": None, "nnpdf": "NMC"}, "each needs a `table`"),
    ],
)
def test_a_bad_plan_is_refused(here, text, entry, message):
    (here / "planned.csv").write_text(text)
    entry = {"table": "planned.csv", "observable": "f2_proton"} | entry
    config = tiny_project(here, studies={"forecast": [entry]})
    config["datasets"][0]["shared"] = "add_norm"
    with pytest.raises(InputError, match=message):
        read_planned(parse_config(config))


@pytest.mark.long
def test_a_forecast_is_confirmed_by_refits(here):
    """F2 of the proton below the default data's reach, for two of the default's averaged models."""
    (here / "planned.csv").write_text("x,q2,stat (%)\n0.01,5,3\n0.02,10,3\n0.04,15,3\n")
    planned = {"table": "planned.csv", "observable": "f2_proton"}
    models = default_config()["models"][:2]
    chain = Chain(
        default_config(models=models, studies={"forecast": planned}, sampler={"live_points": 200})
    )
    config, problem = chain.config, chain.problem
    fitters = {name: chain.fitter(model) for name, model in chain.models.items()}
    steps = 4  # as both are certified with

    def average(runs):
        drawn = {n: draw(fitters[n], run, config) for n, run in runs.items()}
        return ladder_of({name: run.log_z for name, run in runs.items()}), drawn

    before = {name: fitter.fit("before", steps).run for name, fitter in fitters.items()}
    ladder, drawn = average(before)
    forecast = Forecast.of(config, ladder, drawn)
    new = forecast.planned[0].dataset
    covariance = Covariance([new])
    mixed = Sample.mixed(forecast.samples, ladder.weights)
    truths, whitened = mixed.simulate(3, np.random.default_rng(0))
    outcomes = whitened * covariance.sigma  # its points are independent

    more = config.model_copy(update={"datasets": [*config.datasets, *config.studies.forecast]})
    datasets = [*problem.datasets, new]
    larger = Problem(datasets, build_theory(more, datasets), np.r_[problem.t0, new.value])
    refitters = {
        name: replace(chain.fitter(chain.models[name]), model=replace(fitter.model, problem=larger))
        for name, fitter in fitters.items()
    }
    x = drawn["herapdf_free"].band_x
    chosen = {"u": (6, 0.01), "ubar": (2, 0.01), "g": (4, 0.01), "d": (5, 0.3)}
    at = np.array(
        [(flavour, np.flatnonzero(x == value)[0]) for flavour, value in chosen.values()]
    ).T
    now = half_widths(mixed.curves[:, 0, *at], mixed.weights[None])[0]
    ratios, errors = [], []
    for i, outcome in enumerate(outcomes):
        data = np.r_[problem.data, outcome]
        runs = {name: each.fit(f"after-{i}", steps, data).run for name, each in refitters.items()}
        shares = ladder_of({name: run.log_z for name, run in runs.items()}).weights
        curves, weights = [], []
        for name, run in runs.items():
            model = fitters[name].model
            theta = model.prior.theta(run.z[run.draws(2000, np.random.default_rng(i))])
            curves.append(model.curves(x, theta)[:, *at])
            weights.append(np.full(2000, shares[name] / 2000))
            predicted = forecast.samples[name].reweighted(whitened[[i]])[1][0]
            error = np.hypot(run.log_z_err, before[name].log_z_err)
            errors.append((run.log_z - before[name].log_z - predicted, error, predicted))
        ratios.append(half_widths(np.vstack(curves), np.concatenate(weights)[None])[0] / now)
    same_outcomes = (
        half_widths(mixed.curves[:, 0, *at], mixed.reweighted(whitened, truths)[0]) / now
    )
    table = forecast.bands.set_index(["flavour", "x"])
    print(table.loc[[(name, value) for name, (_, value) in chosen.items()]].round(3).to_string())
    print(forecast.models.round(2).to_string(), np.round(errors, 2), sep="\n")
    print("refitted", np.round(ratios, 3), "reweighted", same_outcomes.round(3), sep="\n")
    assert np.mean(ratios, axis=0) == pytest.approx(same_outcomes.mean(axis=0), rel=0.15)
    assert np.mean(ratios, axis=0)[0] < 0.85  # or no change at all would pass too
    assert all(abs(difference) < 3 * error for difference, error, _ in errors)
