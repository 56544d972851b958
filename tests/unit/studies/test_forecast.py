"""Forecasts, against closed forms."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from chance import confirmed
from documents import blocks
from partonladder.config import parse_config
from partonladder.data.covariance import Covariance
from partonladder.data.table import load_table
from partonladder.errors import InputError
from partonladder.inference.quantiles import bands
from partonladder.results.formats import as_csv
from partonladder.studies.forecast import (
    REFIT,
    REWEIGHTED,
    Sample,
    band_forecast,
    half_widths,
    model_forecast,
)
from partonladder.studies.planned import read_planned
from posteriors import ladder_of
from toys import tiny_project

LIKE = SimpleNamespace(band_x=np.array([0.1]), band_q=[1.65], x_range=[0.05, 0.7])


def gaussian(precision, points=1, mean=0.0, count=4000, seed=0):
    """Standard normal flavours, of which the first `points` are measured to 1/precision."""
    curves = np.random.default_rng(seed).standard_normal((count, 1, 9, 1))
    measured = precision * (mean + curves[:, 0, [4, 6, 5, 7, 1][:points], 0])
    return Sample(np.full(count, 1 / count), measured, curves)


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
