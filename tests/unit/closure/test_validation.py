"""Long statistical checks on the real problems, for `make validate`."""

import shutil

import numpy as np
import pytest
from scipy import stats

from chain import Chain, failed_gates, first_failures
from controls import CONTROLS
from partonladder.closure.l0 import l0_gates
from partonladder.coverage.scores import coverage_tables
from partonladder.coverage.truths import foreign_truths
from partonladder.fit.smc import tempered_evidence
from toys import closed_form, default_config, dis648_config, reference

pytestmark = pytest.mark.long
DIS648 = -369.33


def on_dis648(**entry):
    return dis648_config(models=[entry])


def ranked_fit(chain, model=None):
    entry = chain.entry(model)
    assert entry.status == "ranked", entry.failures
    return entry.fit


def test_dis648_has_its_evidence_at_default_settings(here, compile_once):
    fits = [ranked_fit(Chain(dis648_config(seed=seed))).summary for seed in range(1, 6)]
    log_z, error, complexity = np.transpose([(f.log_z, f.log_z_err, f.complexity) for f in fits])
    print(log_z.round(2), error.round(2), complexity.round(1))
    assert log_z.mean() == pytest.approx(DIS648, abs=0.4)
    assert 0.005 < stats.chi2.cdf((((log_z - log_z.mean()) / error) ** 2).sum(), 4) < 0.995
    assert ((complexity > 11) & (complexity < 16)).all()


@pytest.mark.parametrize("seeds", [range(2, 7), range(7, 12)], ids=str)
def test_the_default_ladder_is_ranked_whatever_the_seed(here, compile_once, seeds):
    for seed in seeds:
        chain = Chain(default_config(seed=seed))
        for model in chain.plan.models:
            fit = ranked_fit(chain, model)
            ours = f"{fit.summary.log_z:.2f} ± {fit.summary.log_z_err:.2f}"
            theirs = f"{fit.log_z_second_opinion:.2f} ± {fit.log_z_second_opinion_err:.2f}"
            print(seed, model.name, ours, theirs, *first_failures(*chain.entry(model).tests))
        shutil.rmtree("fits")


def test_the_default_average_holds_three_protons_and_a_rigid_one_does_not(here, monkeypatch):
    # Up to x = 0.7. Up to 0.75, NNPDF4.0 misses the 95% band's limit: see docs/results.md.
    for module in ("truths", "fits"):
        x = np.geomspace(0.07, 0.7, 40)
        monkeypatch.setattr(f"partonladder.coverage.{module}.probe_x", lambda problem, x=x: x)
    names = ("NNPDF40_nnlo_as_01180", "MSTW2008nlo90cl", "HERAPDF20_NNLO")
    sets = [str(reference(f"public/{name}")) for name in names]
    wanted = {"realisations": 24, "lhapdf": sets, "built_in": False}
    chain = Chain(default_config(foreign_truths=wanted))
    rigid = ("herapdf", "msht20_order2", "msht20_order4", "msht20")
    flexible = [model.name for model in chain.plan.models if model.config.weight]
    truths = foreign_truths(chain.config, chain.problem, {})

    def measured(averaged):
        entries = [chain.entry(chain.models[name]) for name in averaged]
        tables = coverage_tables(chain.foreign_scores(truths, entries))
        table = tables["foreign_truths"].set_index(["model", "flavour"])
        print(table.loc["average"].round(2).to_string())
        return table, tables["foreign_truths_each"]

    (table, each), (control, _) = measured(flexible), measured(rigid)
    levels = ["coverage68", "coverage95"]
    by_truth = each.query("model == 'average' and flavour == 'all'")
    width = (table.half_width["average"] / control.half_width["msht20"]).mean()
    print(by_truth.to_string(), f"width: {width:.3f}", sep="\n")
    assert (by_truth[levels] >= [0.6, 0.9]).all(axis=None)
    assert (table.loc["average", levels] >= [0.45, 0.85]).all(axis=None)
    assert width <= 1.4
    assert control.too_narrow["average", "all"]


def test_the_grid_has_its_closed_form_evidence(here):
    chain = Chain(default_config(models=[{"form": "grid"}]))
    fit, exact = ranked_fit(chain).summary, closed_form(chain.fitter().likelihood())[0]
    print(f"{fit.log_z:.2f} ± {fit.log_z_err:.2f} against {exact:.2f}")
    assert abs(fit.log_z - exact) < 3 * fit.log_z_err


@pytest.mark.parametrize("control", [name for name in CONTROLS if name != "narrow_posterior"])
def test_each_negative_control_fails_nine_times_in_ten(here, compile_once, monkeypatch, control):
    changes, gates = CONTROLS[control](monkeypatch)
    caught = 0
    for seed in range(1, 11):
        chain = Chain(on_dis648(form="herapdf") | changes | {"seed": seed})
        if control in ("one_step", "wrong_transform"):
            failed = failed_gates(chain.tuning().checks, chain.tuning().evidence)
        else:  # these faults are the ensemble's to find
            failed = failed_gates(chain.coverage(steps=4).outcome)
        caught += bool(failed & gates)
    print(f"caught {caught} of 10")
    assert caught >= 9


def test_stock_slice_sampling_is_refused_by_an_evidence_gate(here):
    chain = Chain(dis648_config(sampler={"kernel": "rslice", "live_points": 300}))
    certificate = chain.certificate()
    print(certificate.steps, *certificate.failures, sep="\n")
    assert "evidence_twin" in failed_gates(*certificate.tests)


def test_an_ensemble_of_100_msht20_realisations_passes(here):
    config = default_config(models=[{"form": "msht20"}], closure={"realisations": 100})
    certificate = Chain(config).certificate()
    print({gate.gate: round(gate.value, 3) for test in certificate.tests for gate in test.gates})
    assert certificate.passed, certificate.failures


@pytest.mark.parametrize("form", ["herapdf", "msht20"])
def test_the_l0_gates_pass_a_correct_machine(here, form):
    experiments = Chain(on_dis648(form=form)).experiments(steps=4)
    fits = [experiments.fit(f"l0-{i}", noise=0.0).summary for i in range(25)]
    ratios = np.array([[gate.value / gate.high for gate in l0_gates(fit)] for fit in fits])
    print("largest value over threshold:", ratios.max(axis=0).round(2))
    assert ratios.max() <= 1


@pytest.mark.parametrize("width", [1, 2])
def test_with_wide_chebyshev_priors_the_evidence_is_that_of_tempered_smc(here, width):
    chain = Chain(on_dis648(form="msht20", prior={"*_a?": [-width, width]}))
    fit, fitter = ranked_fit(chain).summary, chain.fitter()
    opinion = tempered_evidence(fitter.likelihood(), fitter.rng("smc"), 1500)
    log_z, error = opinion.log_z, opinion.log_z_err
    print(chain.certificate().steps, "steps")
    print(f"{fit.log_z:.2f} ± {fit.log_z_err:.2f} against {log_z:.2f} ± {error:.2f}")
    assert abs(fit.log_z - log_z) < 3 * np.hypot(fit.log_z_err, error)
