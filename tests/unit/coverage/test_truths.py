"""The stage of foreign truths flags a band that is too narrow, and passes one that is right."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.integrate import quad

from chain import Chain
from chance import confirmed
from partonladder.coverage import scores as coverage
from partonladder.coverage.published import PUBLISHED
from partonladder.coverage.truths import (
    Proton,
    Truths,
    from_parameters,
    from_posterior,
    outside_families,
)
from partonladder.errors import InputError
from partonladder.results.messages.coverage import on_the_coverage
from partonladder.theory.lhapdf import central_member, read_member
from toys import covers, default_config, reference, tiny_project

FREE = {"name": "free", "form": "forms.py:Power"}
STIFF = {"name": "stiff", "form": "forms.py:Power", "prior": {"b": 2.7, "c": 0}}
REALISATIONS = 32


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_parameters_obey_the_sum_rules(name):
    def integral(weights, power):
        """In t = -ln x. The valence quarks' tail is long, and soon lost in the sea's rounding."""
        t, dt = np.polynomial.legendre.leggauss(400)
        x = np.exp(-35 * (t + 1))
        xf = PUBLISHED[name].xf(x)
        return sum(weights.get(k, power) * xf[k] for k in xf) * x**power @ (35 * dt)

    found = [integral({}, 1), *(integral({q: 1, f"{q}bar": -1}, 0) for q in "uds")]
    assert found == pytest.approx([1, 2, 1, 0], abs=3e-3)


def test_mstw_has_its_tables_excess_of_dbar():
    def excess(x):
        xf = PUBLISHED["MSTW2008"].xf(np.array(x))
        return (xf["dbar"] - xf["ubar"]) / x

    assert quad(excess, 0, 1)[0] == pytest.approx(0.078167, rel=1e-4)


def test_our_evolution_of_herapdf_is_xfitters():
    x = np.geomspace(1e-4, 0.6, 12)
    theirs = read_member(central_member(reference("public/HERAPDF20_NNLO")), x, 3.0)
    assert PUBLISHED["HERAPDF2.0"].at(x, 3.0) == pytest.approx(theirs, rel=0.015, abs=2e-5)


def test_no_averaged_form_gives_a_truth():
    assert outside_families(Chain(default_config()).config) == ["neural", "bernstein"]
    models = [{"form": "neural", "weight": 0}, {"form": "bernstein"}]
    assert outside_families(Chain(default_config(models=models)).config) == ["neural", "msht20"]


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("foreign")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        sampler = {"live_points": 100, "steps": 4}
        yield Chain(tiny_project(folder, models=[FREE, STIFF], sampler=sampler))


def entries(chain, **weights):
    return [chain.entry(chain.models[name], weight) for name, weight in weights.items()]


@confirmed  # three limits of 3σ, on skewed shares: 1% a stage
def test_a_stiff_model_misses_the_truth_and_the_average_does_not(chain, seed):
    model, run = chain.fitter().model, chain.real_fit()[1].run
    protons = from_posterior("free", model, run, REALISATIONS, seed=1 + seed)
    truths = Truths.plant(protons, REALISATIONS, chain.problem, seed=1 + seed)
    scores = chain.foreign_scores(truths, entries(chain, free=0.5, stiff=0.5))
    table = (
        coverage.coverage_tables(scores)["foreign_truths"]
        .query("flavour == 'all'")
        .set_index("model")
    )
    found = {name: covers(row, REALISATIONS) for name, row in table.iterrows()}
    assert found == {"free": True, "stiff": False, "average": True}


@pytest.mark.parametrize(("averaged", "flagged"), [("free", False), ("stiff", True)])
@confirmed  # the flag accuses a correct band up to 1.5% of the time
def test_only_an_average_whose_priors_lack_the_truths_is_flagged(chain, averaged, flagged, seed):
    model = chain.fitter().model
    z = np.random.default_rng(seed).standard_normal((12, model.dimension))
    truths = Truths.plant(
        from_parameters("own", model, model.prior.theta(z)), 12, chain.problem, seed
    )
    weights = {name: float(name == averaged) for name in chain.models}
    tables = coverage.coverage_tables(chain.foreign_scores(truths, entries(chain, **weights)))
    rows = tables["foreign_truths"].query("flavour == 'all'").set_index("model")
    assert rows.too_narrow.to_dict() == {"free": False, "stiff": True, "average": flagged}
    assert rows.coverage68["average"] == rows.coverage68[averaged]
    assert ("covers too little" in " ".join(on_the_coverage(tables))) == flagged


@pytest.mark.parametrize(
    ("shrunk", "said"),
    [([], []), (["g"], ["too narrow for g,"]), (["g", "all"], ["covers too little"])],
)
def test_the_verdict_names_a_flavour_whose_band_alone_is_too_narrow(shrunk, said):
    right = {"coverage68": 0.68, "coverage95": 0.95}
    right |= {"by_chance68": np.linspace(0.46, 0.9), "by_chance95": np.linspace(0.9, 1)}
    scores = pd.DataFrame(
        {"model": "average", "flavour": flavour, "truth": truth, **right}
        | ({"coverage68": 0.4} if flavour in shrunk else {})
        for flavour in ("all", "g", "u")
        for truth in "abcdef"
    ).assign(bias=0.7, half_width=0.1, weight=1.0)
    verdict = " ".join(on_the_coverage(coverage.coverage_tables(scores)))
    assert re.findall(r"too narrow for \w+,|covers too little", verdict) == said


def test_every_proton_gets_a_turn_and_each_turn_its_own_noise(chain):
    proton = Proton("a", np.zeros((9, 40)), chain.problem.data)
    protons = [proton, replace(proton, name="b"), replace(proton, name="c")]
    assert Truths.plant(protons, 1, chain.problem, seed=1).names == list("abc")
    truths = Truths.plant(protons, 400, chain.problem, seed=1)
    assert truths.names[:5] == list("abcab")
    chi2 = chain.problem.chi2(truths.data, chain.problem.data)
    assert len(set(chi2)) == 400
    assert chi2.mean() == pytest.approx(30, abs=4 * np.sqrt(60 / 400))


def summary_of(truths, coverages, by_chance=(0.46, 0.9), flavours=("all",)):
    """The last flavour's row. Its 68% band has these coverages."""
    scores = pd.DataFrame(
        {"truth": truth, "flavour": flavour, "coverage68": held, "coverage95": 0.95}
        | {"by_chance68": np.array(by_chance), "by_chance95": np.ones(1)}
        for flavour in flavours
        for truth, held in zip(truths, coverages, strict=True)
    ).assign(model="average", bias=1.0, weight=1.0, half_width=1.0)
    return coverage.coverage_tables(scores)["foreign_truths"].iloc[-1]


def test_errors_come_from_the_scatter_between_truths_which_count_alike():
    row = summary_of("aaab", [0.7, 0.8, 0.9, 0.4])
    assert (row.coverage68, row.coverage68_err) == pytest.approx((0.6, 0.2))
    assert (row.worst_truth, row.worst_coverage68, row.too_narrow) == ("b", 0.4, False)


def test_chance_can_excuse_a_low_coverage_but_its_own_scatter_cannot():
    coverages = [0.05, 0.2, 0.4, 0.7, 0.8, 0.95]
    assert summary_of("abcdef", coverages, by_chance=np.linspace(0.46, 0.9)).too_narrow
    assert not summary_of("abcdef", coverages, by_chance=np.linspace(0.2, 1)).too_narrow


@pytest.mark.parametrize(
    ("flavours", "allowed"), [(["all"], 0.015 / 2), (list("guvdwsxyz"), 0.01 / 9 / 2)]
)
def test_a_band_that_holds_a_truth_everywhere_or_nowhere_is_accused_as_seldom_as_stated(
    flavours, allowed
):
    """The truths that it holds are then binomial. Two σ would accuse it 1.4% of the time."""
    truths, by_chance = "abcdefghijkl", np.arange(100) < 68
    held = np.arange(1, 7)
    rows = [summary_of(truths, 1.0 * (np.arange(12) < n), 1.0 * by_chance, flavours) for n in held]
    assert [row.too_narrow for row in rows] == list(stats.binom.cdf(held, 12, 0.68) < allowed)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"foreign_truths": {"built_in": False}}, "must name a set"),
        (
            {"foreign_truths": {"lhapdf": "absent"}},
            "foreign_truths.lhapdf: absent is not the folder",
        ),
        ({"models": [{"form": "grid", "weight": 0}]}, "nothing to average"),
    ],
)
def test_a_config_that_cannot_be_measured_or_averaged_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        Chain(default_config(**changes))
