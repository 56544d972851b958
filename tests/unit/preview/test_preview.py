"""The preview of a form: its numbers against closed forms, its page, and its blindness to data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from browser import check_report
from chain import Chain
from chance import confirmed
from partonladder import cli
from partonladder.commands import previewing
from partonladder.commands.previewing import one_model_config
from partonladder.coverage.published import PUBLISHED
from partonladder.coverage.truths import from_parameters
from partonladder.preview import tables
from partonladder.preview.trial import CURVES, QUANTILES, try_form
from partonladder.theory import evolution
from partonladder.theory.settings import Settings
from toys import default_config, tiny_project

ONLY_A = {"form": "forms.py:Power", "prior": {"b": 3, "c": 0}}  # x·g = a (1 - x)³


@confirmed  # 3σ for five quantiles of 1024 draws: 1% a stage
def test_a_linear_form_gives_the_closed_forms_whatever_was_measured(here, seed):
    chain = Chain(tiny_project(here, models=[ONLY_A]))
    model = chain.model(chain.plan.models[0])
    # One that its prior of [0.5, 1.5] holds, and one that it cannot reach.
    protons = from_parameters("own", model, np.array([[1.0], [1.8]]))
    # Other values, with the same uncertainties.
    other = [replace(dataset, value=-dataset.value[::-1]) for dataset in model.problem.datasets]
    trial = try_form(
        replace(model, problem=replace(model.problem, datasets=other)), protons, 1 + seed
    )

    a = stats.uniform(0.5, 1).ppf(QUANTILES)[:, None]
    gluon = CURVES.index("g")
    assert trial.bands[:, gluon] == pytest.approx(a * (1 - trial.x) ** 3, rel=0.05)
    assert trial.predictions == pytest.approx(a * protons[0].prediction, rel=0.05)
    assert tables.predictions(trial).inside.tolist() == [50]

    reached, missed = trial.followed
    assert (reached.at_edges, missed.at_edges) == ([], ["a"])
    assert reached.chi2 < 1e-3
    assert np.abs(reached.deviation).max() < 1e-4
    at_the_wall = model.problem.chi2(1.5 * protons[0].prediction, protons[1].prediction)
    assert missed.chi2 == pytest.approx(at_the_wall, rel=0.02)
    assert missed.deviation[gluon, 0] == pytest.approx((1.5 - 1.8) / 1.4, rel=0.01)


def test_the_page_is_marked_and_a_second_preview_reuses_the_tables(here, monkeypatch, capsys):
    models = [ONLY_A | {"name": "<b>mine</b>"}]
    config = tiny_project(here, models=models, positivity={"flavours": ["g"]})
    assert cli.main(["preview", "<b>mine</b>"]) == 0
    assert "not certified" in capsys.readouterr().out
    assert not (here / "results").exists()
    text = check_report(here / "preview/preview.html")
    assert "Uncertified preview of <b>mine</b>" in text
    assert "100% of its prior is finite and obeys positivity" in text
    assert all(name in text for name in PUBLISHED)

    monkeypatch.setattr(previewing, "build_theory", lambda *_: pytest.fail("built again"))
    plan = previewing.Plan(one_model_config(config, "herapdf", None))
    assert len(previewing._model(plan, here / "preview").problem.data) == 30
    pd.read_csv("data.csv").assign(stat=0.05).to_csv("data.csv", index=False)
    with pytest.raises(pytest.fail.Exception, match="built again"):
        previewing._model(previewing.Plan(plan.config), here / "preview")


def test_a_name_is_first_a_models_and_then_a_forms():
    (model,) = one_model_config(default_config(), "herapdf_free", None).models
    assert (model.form, model.freedom, model.charm) == ("herapdf", 0.6, True)
    (model,) = one_model_config(default_config(), "msht20_order2", 0.3).models
    assert (model.order, model.freedom, model.weight) == (2, 0.3, 1)
    (model,) = one_model_config(
        default_config(theory={"scale_variations": True}), "neural", 0
    ).models
    assert model.form == "neural"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["herapfd"], "Did you mean 'herapdf'?"),
        (["herapdf", "--freedom", "-1"], "freedom: Input should be greater"),
        (["herapdf", "--into", "data.csv"], "is not a folder"),
        (["herapdf", "--into", "mine"], "mine/preview.html is in the way"),
        (["broken.py:Power"], "breaks the momentum sum rule"),
    ],
)
def test_a_fault_is_told_before_anything_is_written(here, capsys, words, message):
    tiny_project(here)
    broken = (here / "forms.py").read_text().replace("sum_rules = ()", "sum_rules = 'momentum'")
    (here / "broken.py").write_text(broken)
    (here / "mine").mkdir()
    (here / "mine/preview.html").write_text("mine")
    assert cli.main(["preview", *words]) == 1
    assert message in capsys.readouterr().err
    assert not (here / "preview").exists()


@pytest.mark.long
def test_a_published_proton_does_not_depend_on_what_hoppet_did_before():
    x = np.array([0.01, 0.3])
    before = PUBLISHED["CT18"].at(x, 10)
    evolution.start(Settings(), 0.01, 10, exact=True)
    assert np.array_equal(PUBLISHED["CT18"].at(x, 10), before)
