"""Rungs with theories of their own: the config, the keys, the ranking and what is published."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from legibility import faults
from partonladder import figures
from partonladder.config import parse_config
from partonladder.config.files import read_files
from partonladder.errors import InputError
from partonladder.provenance.plan import Plan
from partonladder.report.exhibits import Exhibits
from partonladder.report.theory import questions
from partonladder.results.messages.message import THEORY, by_topic
from partonladder.results.messages.reservations import _on_mixed_orders
from partonladder.results.messages.theory import QUESTIONS, WHICH_THEORY
from partonladder.theory import evolution
from partonladder.theory.cross_sections import F2, PHOTON
from partonladder.theory.fk import Theory
from partonladder.theory.providers.dis.provider import Points, compute_observables
from partonladder.theory.providers.dis.structure_functions import structure_functions_by_order
from partonladder.theory.reactions import REACTIONS
from partonladder.theory.settings import Settings
from theories import exact_log_z, project
from toys import ROOT, benchmark_pdf, default_config, tiny_project

ALPHA_S = {"alpha_s": [0.105, 0.130]}
TWIST = {"higher_twist": {"nodes": [0.3]}}


def plan(**changes):
    return Plan(parse_config(default_config(**{"models": [{"form": "herapdf"}]} | changes)))


def test_forms_are_crossed_with_theories_and_the_manifests_config_means_the_same():
    models = [
        {"form": "msht20", "order": [2, 3]},
        {"form": "herapdf", "theory": ["nlo"]},
        {"name": "own", "form": "herapdf", "theory": {"alpha_s": 0.114}},
    ]
    config = parse_config(
        default_config(theories={"a": None, "nlo": {"order": "NLO"}}, models=models)
    )
    names = [f"msht20_order{n}_{theory}" for n in (2, 3) for theory in ("a", "nlo")]
    assert [model.name for model in config.models] == [*names, "herapdf_nlo", "own"]
    orders = [config.under(model.theory).theory.order for model in config.models]
    assert orders == ["nnlo", "nlo", "nnlo", "nlo", "nlo", "nnlo"]
    assert parse_config(config.model_dump(mode="json")) == config


def test_tables_are_shared_and_a_rung_leaves_the_others_keys_alone():
    config = read_files([ROOT / "config/config.yaml", ROOT / "config/theory.yaml"])
    full = Plan(parse_config(config))
    keys = [model.theory.keys for model in full.models]
    # The standard tables, those at the middle of αs's prior, without a target mass, and at NLO.
    assert len({each["theory"] for each in keys} | {full.keys["theory"]}) == 4
    assert len({each["coupling"] for each in keys if "coupling" in each}) == 1
    assert len({model.key for model in full.models}) == len(full.models)
    assert len({model.form_key for model in full.models}) == 2
    alone = plan(sampler=config["sampler"], theory=config["theory"])
    assert (alone.models[0].key, alone.models[0].seed) == (full.models[0].key, full.models[0].seed)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"theory": {"q0": 2}}, "model herapdf: every model has the same q0"),
        ({"theory": {"alphas": 0.1}}, "Did you mean 'alpha_s'"),
        ({"theory": "nlo"}, "unknown theory 'nlo'"),
        ({"theory": []}, "theory"),
        ({"theory": {"alpha_s": [0.13, 0.11]}}, "reversed"),
        ({"theory": {"alpha_s": [0.11, 0.7]}}, "less than 0.5"),
        ({"theory": {"alpha_s": {"normal": [0.118, 0.001]}}}, "truncated_normal"),
        ({"theory": {"alpha_s": [0.11, 0.2]}}, "runs to more than 1"),
        ({"theory": ALPHA_S, "prior": {"alpha_s": [0.1, 0.12]}}, "must stay between"),
        ({"theory": {"error_scale": "overall"}, "prior": {"error_scale": [0, 2]}}, "positive"),
        ({"theory": {"error_scale": "by_dataset", "covariance": "c.npy"}}, "ties the datasets"),
    ],
)
def test_a_wrong_theory_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        plan(models=[{"form": "herapdf", **model}])


def test_what_cannot_follow_a_theory_is_refused(here):
    with pytest.raises(InputError, match="t0 PDFs"):
        plan(theory=ALPHA_S, t0={"form": "none"})
    with pytest.raises(InputError, match="on a deuteron"):
        plan(theory={"deuteron": {"nodes": [0.3]}}, datasets=default_config()["datasets"][:1])
    for theory in (ALPHA_S, {"alpha_s": 0.114}):
        config = tiny_project(here, models=[{"form": "herapdf", "theory": theory}])
        with pytest.raises(InputError, match="toy has FK tables, which were made for one αs"):
            Plan(parse_config(config))


@pytest.mark.long
def test_the_ladder_weighs_another_covariance_by_its_whole_likelihood(here, monkeypatch):
    np.save("wide.npy", 0.01**2 * np.eye(60))
    theories = {"standard": {}, "wide": {"covariance": "wide.npy"}}
    sampler = {"live_points": 100, "steps": 4, "search_draws": 2**12}
    chain = project(monkeypatch, theory={"alpha_s": 0.114}, theories=theories, sampler=sampler)
    results = chain.results()
    standard, wide = (exact_log_z(chain.problem_of(m), 0.114) for m in chain.plan.models)
    ladder = results.table("ladder").set_index("model")
    # ln Z alone would prefer the wider covariance.
    assert ladder.log_z["line_wide"] > ladder.log_z["line_standard"] + 5
    gap = pytest.approx(wide - standard, abs=3 * ladder.delta_log_z_err["line_wide"])
    assert ladder.delta_log_z["line_wide"] == gap
    assert list(results.table("theories").delta_log_z) == [gap, gap]
    assert -results.table("pairs").delta_log_z[0] == gap
    assert abs(results.table("pairs").occam_term[0]) < 3
    assert ladder.weight["line_standard"] > 0.99
    assert (
        "for standard over wide is strong"
        in by_topic(results.messages, THEORY)[WHICH_THEORY][0].text
    )


@pytest.mark.parametrize(("nlo", "is_told"), [(0.3, True), (0.001, False), (1, False)])
def test_an_average_of_two_orders_is_announced(nlo, is_told):
    config = plan(theories={"nnlo": {}, "nlo": {"order": "nlo"}}).config
    ladder = SimpleNamespace(weights={"herapdf_nlo": nlo, "herapdf_nnlo": 1 - nlo})
    told = [note.partition(" and ")[0] for note in _on_mixed_orders(ladder, config)]
    assert told == ["Caution: 30% of the average is NLO"] * is_told


@pytest.fixture(scope="module")
def factorial(tmp_path_factory):
    """Two forms under four theories, on data with αs = 0.114 and a higher twist."""
    theories = {
        "standard": {},
        "both": ALPHA_S | TWIST | {"error_scale": "by_dataset"},
        "other": ALPHA_S | TWIST | {"order": "nlo", "masses": [1.51, 4.5, 172.5]},
        "deuteron": {"deuteron": {"nodes": [0.2, 0.5]}},
    }
    models = [
        {"name": "line", "form": "forms.py:Line"},
        {
            "name": "flat",
            "form": "forms.py:Line",
            "prior": {"b": 0},
            "theory": ["standard", "both"],
        },
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("factorial"))
        changes = {"bands": {"draws": 200, "q": [50]}}
        chain = project(patch, twist=0.3, theories=theories, models=models, **changes)
        yield chain, chain.results()


@pytest.mark.long
def test_each_question_has_its_answer_and_its_figure(factorial, tmp_path):
    _, results = factorial
    ladder = results.table("ladder").set_index("model")
    assert ladder.certified.all()
    summed = results.table("theories").query("model == 'average'").set_index("theory")
    by_hand = [
        np.logaddexp(*ladder.log_z[[f"line_{t}", f"flat_{t}"]]) for t in ("standard", "both")
    ]
    assert summed.delta_log_z["both"] == pytest.approx(np.diff(by_hand)[0])
    assert list(summed.forms) == [2, 1, 1]
    assert summed.delta_log_z["both"] > 5 > summed.delta_log_z["deuteron"]
    found = results.table("theory_parameters").query("model == 'average' and theory == 'all'")
    for quantity, truth in (("alpha_s", 0.114), ("higher twist, proton", 0.3)):
        row = found[found.quantity == quantity].iloc[0]
        assert abs(row["mean"] - truth) < 3 * row.sd
        assert 0 <= row.form_share < 1

    asked = questions(results, Exhibits(tmp_path, set()))
    assert len(asked) == len(list(tmp_path.glob("figures/*.png"))) == 5
    assert all(question.answer for question in asked)
    drawn = [figures.theories(results)]
    drawn += [figures.theory_parameter(results, name)[0] for name in QUESTIONS]
    assert [faults(ax.figure) for ax in drawn] == [[]] * 5


def evolved_alone(settings, xf_at, x, q):
    """The gluon, by one run of hoppet with these settings."""
    evolution.start(settings, 1e-3, 2 * q, exact=False)
    nodes = evolution.input_x()
    evolution.evolve(nodes, xf_at(nodes))
    return evolution.evolved(np.array([x]), np.array([q]))[6, 0, 0]


@pytest.mark.long
def test_bands_and_notebooks_carry_each_draws_own_theory(factorial):
    chain, results = factorial
    planned = chain.models["line_other"]
    config = planned.theory.config
    fitter = chain.fitter(planned)
    run = chain.real_fit(planned)[1].run
    posterior = results.posterior("line_other")
    pdf = results.pdf("line_other")
    theta = fitter.model.prior.theta(run.z[run.draws(200, fitter.rng("bands"))])
    i = pdf.alpha_s.argsort()[10]
    own = replace(Settings.of(config.theory), alpha_s=pdf.alpha_s[i])
    assert own.order == "nlo"

    def gluon(settings, theta):
        return evolved_alone(settings, lambda x: fitter.model.curves(x, theta[None])[0], 0.3, 50.0)

    expected = gluon(own, theta[i])
    assert posterior.band_xf[i, 1, 4, list(posterior.band_x).index(0.3)] == pytest.approx(
        expected, rel=2e-4
    )
    assert pdf.xf("g", 0.3, 50)[i, 0] == pytest.approx(expected, rel=2e-4)
    assert gluon(Settings.of(config.theory), theta[i]) != pytest.approx(expected, rel=1e-2)


@pytest.mark.long
def test_the_nlo_tables_hold_two_orders_on_the_two_loop_evolution():
    x = np.array([0.01, 0.1, 0.5])
    q = np.full(3, 8.0)
    points = [Points("F2", REACTIONS["f2_proton"], x, q**2, 0 * x)]

    def f2(**changes):
        (observable,) = compute_observables(points, Settings(target_mass=0, **changes))
        theory = Theory.join([observable.as_fraction()])
        return theory.predict(benchmark_pdf(theory.x))

    nlo = f2(order="nlo", heavy_quarks="massless")
    assert f2(order="nlo") == pytest.approx(nlo, rel=0.05)
    evolution.start(Settings(), 1e-3, 20, structure_functions=True, loops=2)
    evolution.evolve(evolution.input_x(), benchmark_pdf(evolution.input_x()))
    terms = structure_functions_by_order(x, q)[:, :, PHOTON, F2]
    assert nlo == pytest.approx(terms[:2].sum(axis=0), rel=2e-4)
    assert nlo != pytest.approx(terms.sum(axis=0), rel=2e-3)
