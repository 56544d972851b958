"""The stages on a tiny project, in one process."""

from dataclasses import replace

import h5py
import numpy as np
import pytest

from chain import Chain, failed_gates, first_failures, said
from chance import confirmed
from controls import CONTROLS
from partonladder.api import load_fit
from partonladder.report.page import write_report
from partonladder.results.terminal import in_words
from toys import reference, tiny_project, write_fk

ONE = [{"name": "free", "form": "forms.py:Power"}]


@pytest.mark.parametrize("control", CONTROLS)
@confirmed  # an ensemble can miss its fault
def test_each_negative_control_is_refused_a_certificate(here, monkeypatch, control, seed):
    config = tiny_project(
        here, models=ONE, closure={"realisations": 24}, sampler={"live_points": 150, "steps": 4}
    )
    changes, gates = CONTROLS[control](monkeypatch)
    entry = Chain(config | changes | {"seed": 1 + seed}).entry()
    assert failed_gates(*entry.tests) & gates
    assert entry.status == "uncertified"


@pytest.mark.parametrize(("most", "status"), [(8, "ranked"), (2, "unhealthy")])
def test_a_fit_grows_until_its_error_is_within_budget_or_it_is_unhealthy(here, most, status):
    chains = {"kernel": "reflective", "live_points": 80, "steps": 4}  # the map needs no third run
    health = {"error_budget": 0.13, "most_runs": most}
    chain = Chain(tiny_project(here, models=ONE, health=health, sampler=chains))
    entry = chain.entry()
    fit = entry.health.fit
    assert entry.status == status
    assert (fit.summary.log_z_err <= 0.13) == (fit.runs > 2) == (status == "ranked")


@pytest.mark.parametrize("most", [8, 2])
def test_a_fit_grows_until_it_has_enough_effective_samples_or_it_is_unhealthy(here, most):
    chain = Chain(
        tiny_project(here, models=ONE, health={"most_runs": most}, sampler={"live_points": 25})
    )
    health, _ = chain.fit_as_if_certified(steps=4, kernel="map")
    has_grown = health.fit.runs > 2
    assert has_grown == ("health_ess" not in first_failures(health.outcome)) == (most > 2)


@confirmed  # the allowed share of the prior is held to about 3σ
def test_the_optional_parts_work_together(here, seed):
    np.save("theory.npy", np.full((30, 30), 1e-4))
    config = tiny_project(
        here,
        models=[ONE[0] | {"truth": {"a": 1.1}, "prior": {"c": {"normal": [0, 2]}}}],
        theory={"covariance": "theory.npy", "higher_twist": {"nodes": [0.2, 0.6]}},
        positivity={"flavours": ["g"], "structure_functions": ["f2_proton"], "x": [0.5]},
        closure={"realisations": 3, "absurd": 1.0},
        bands={"draws": 100, "q": 10},
        seed=1 + seed,
    )
    config["datasets"][0]["observable"] = "f2_proton"
    found = Chain(config).results()
    (row,) = found.table("ladder").itertuples()
    assert (row.status, row.n_params) == ("ranked", 7)
    assert row.prior_fraction == pytest.approx(0.76, abs=0.04)  # P(1 + c √0.5 > 0)
    assert "renormalised" in said(found)
    assert "planted_coverage68" in set(found.table("certificates").gate)
    gluon = found.table("bands").query("model == 'free' and flavour == 'g' and x == 0.5")
    assert list(gluon.q) == [1.65, 10]
    assert gluon["median"].is_monotonic_decreasing
    measured = np.loadtxt("data.csv", delimiter=",", skiprows=1)[:, 2]
    for path in here.rglob("l1-*.h5"):
        assert np.linalg.norm(load_fit(path).data - measured) <= np.linalg.norm(measured)
    assert load_fit(next(here.rglob("planted-*.h5"))).truth == pytest.approx(
        [1.1, 3, 0, 0, 0, 0, 0]
    )


def test_a_form_without_charm_says_so_when_the_table_has_it(here):

    config = tiny_project(here, models=ONE)
    fk, _ = write_fk("fk.h5", np.linspace(0.05, 0.7, 30))
    with h5py.File("fk.h5", "r+") as file:
        del file["fk"], file["pids"]
        file["fk"], file["pids"] = np.stack([fk, fk], axis=1), [21, 4]
    assert "there is no charm in free" in said(Chain(config).results())


def test_the_report_stands_when_only_a_model_of_weight_zero_is_ranked(here):
    models = [ONE[0] | {"weight": 0}, {"name": "b", "form": "forms.py:Power", "prior": {"c": 0}}]
    chain = Chain(tiny_project(here, models=models))
    certificate = chain.certificate
    chain.certificate = lambda m: replace(certificate(m), passed=m.name == "free")
    found = chain.results()
    assert set(found.table("bands").model) == {"free"}
    assert "There is no average: it lacks b." in in_words(found)
    write_report(here, found)
    assert "There is no average" in (here / "report.html").read_text(encoding="utf-8")


def test_the_chain_runs_on_nnpdfs_tables_with_an_lhapdf_set_as_t0_truth_and_comparison(here):
    nnpdf40 = str(reference("public/NNPDF40_nnlo_as_01180"))
    datasets = [
        {
            "nnpdf": f"SLAC_NC_NOTFIXED_{t}_EM-F2",
            "variant": "legacy_dw",
            "fk": str(reference(f"public/SLAC_NC_EM_{t}_F2.pineappl.lz4")),
        }
        for t in "PD"
    ]
    chain = Chain(
        {
            "datasets": datasets,
            "models": [{"form": "herapdf"}],
            "t0": {"lhapdf": nnpdf40},
            "sampler": {"live_points": 100},
            "closure": {"realisations": 3},
            "bands": {"draws": 100, "compare": nnpdf40},
            "foreign_truths": {"realisations": 1, "lhapdf": nnpdf40, "built_in": False},
        }
    )
    found = chain.results()
    assert found.table("ladder")[["status", "n_data", "adequate"]].values.tolist() == [
        ["ranked", 67, True]
    ]
    assert chain.problem.t0 == pytest.approx(chain.problem.data, rel=0.25)
    ours, theirs = (
        found.table(name).query("flavour == 'u' and x == 0.3") for name in ("bands", "comparison")
    )
    assert ours["median"].iloc[0] == pytest.approx(theirs.value.iloc[0], rel=0.1)
    (scores,) = (
        found.table("foreign_truths").query("flavour == 'all' and model == 'average'").itertuples()
    )
    assert scores.worst_truth == "NNPDF40_nnlo_as_01180"
    assert 0 < scores.coverage95 <= 1
