import base64
import io
from html import unescape

import jinja2
import matplotlib
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

import made_up
from browser import check_report
from legibility import faults
from partonladder import figures
from partonladder.config import parse_config
from partonladder.coverage.published import PUBLISHED
from partonladder.data import nnpdf
from partonladder.ranking.entry import Entry
from partonladder.ranking.ladder import build_ladder
from partonladder.report.exhibits import Exhibits, figure_of
from partonladder.report.page import TEMPLATES, write_report
from partonladder.report.style import RC
from partonladder.results.messages.citations import TRUTHS, citations, paper_of
from partonladder.results.messages.fitted import what_was_fitted
from partonladder.results.messages.verdict import failures, verdict
from partonladder.results.tables.ladder import ladder_tables
from toys import ROOT, default_config

NAME = '<b title="x">{{ 7 * 7 }}</b> & {% raw %}'

SLAC = {"nnpdf": "SLAC_NC_NOTFIXED_P_EM-F2", "variant": "legacy"}


def test_a_run_without_a_ranked_model_gets_a_page_on_which_names_stay_text(tmp_path):
    ladder = build_ladder([Entry(NAME, 3, 30, "", 1.0, 1.0, None, None, crash=NAME)])
    tables = ladder_tables(ladder, made_up.NO_TOLERANCE) | {
        "bands": pd.DataFrame(columns=["model"])
    }
    messages = verdict(ladder, {}, tables, [f"A note on {NAME}."]) + failures(ladder)
    write_report(
        tmp_path, made_up.results_in(tmp_path, tables, [made_up.fixed_target(NAME)], messages)
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<b " not in page
    text = unescape(page)
    assert f"<p>{NAME} is crashed, and has no weight: it crashed with {NAME}</p>" in text
    assert f"<p>A note on {NAME}.</p>" in text
    assert f"<summary>{NAME}: crashed</summary>" in text
    assert text.count(f"<td>{NAME}</td>") == 1
    assert "No model is ranked." in text
    assert "<h2>PDFs</h2>" not in text


def test_a_prior_whose_band_has_no_width_gets_a_page_without_its_share(tmp_path):
    datasets = [made_up.fixed_target()]
    bands = made_up.tables_of(["a"], datasets)["bands"].assign(prior_share=np.nan)
    write_report(tmp_path, made_up.made_up(tmp_path, ["a"], datasets, bands=bands))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "proton by proton" in page
    assert "How much of the band is still the prior" not in page


def test_a_template_fails_on_a_value_that_it_is_not_given():
    with pytest.raises(jinja2.UndefinedError):
        TEMPLATES.get_template("verdict.html").render()


def cited(tables, **changes):
    found = citations(parse_config(default_config(**changes)), tables)
    return " ".join(f"{work.topic}: {work.text}" for work in found)


def test_a_run_cites_only_what_it_used():
    tables = made_up.tables_of(["a", "b"], [made_up.total()])
    text = cited(tables, models=[{"form": "herapdf"}, {"form": "mine.py:Mine"}])
    for used in ("HERAPDF2.0", "CT18, as a planted", "0709.1775", "0912.2276", "literature/285497"):
        assert used in text
    for unused in ("MSHT", "Colibri", "MSTW", "PineAPPL", "Drell-Yan", "reduction"):
        assert unused not in text
    everything = cited(tables, **yaml.safe_load((ROOT / "config/global.yaml").read_text()))
    for used in (
        "ABMP16",
        "1001.2312",
        "1910.01536",
        "9603304",
        "0312266",
        "CDF Z: arXiv:0908.3914",
    ):
        assert used in everything
    assert "Colibri" in cited(tables)
    assert "FONLL" not in cited(tables, theory={"heavy_quarks": "massless"})
    assert "0912.2276" not in cited(tables, t0={"form": "none"})


def test_a_table_from_hepdata_is_cited_by_its_record(here):
    (here / "t.csv").write_text("#: table_doi: 10.17182/hepdata.32750.v1/t10\n")
    tables = made_up.tables_of(["a"], [made_up.total()])
    text = cited(tables, datasets=[{"hepdata": "t.csv", "observable": "f2_proton"}])
    assert "HEPData, doi:10.17182/hepdata.32750 " in text
    assert "curation" not in text


def test_every_dataset_and_built_in_truth_has_a_work_to_cite():
    assert set(TRUTHS) == set(PUBLISHED)
    papers = {paper_of(name) for name in (*nnpdf.DATASETS, "LHCB_DY_7TEV_MUON_Y")}
    assert [paper for paper in papers if not paper.startswith(("arXiv:", "inspirehep"))] == []


def test_the_top_says_what_was_fitted():
    entries = [
        {**SLAC, "cuts": {"q2_min": 5}, "name": "F2"},
        {"nnpdf": "CDF_Z0_1P96TEV_ZRAP", "variant": "legacy"},
    ]
    theory = {"alpha_s": 0.114, "target_mass": 0}
    config = parse_config(default_config(datasets=entries, theory=theory))
    facts = what_was_fitted(
        config, [made_up.fixed_target(), made_up.w_and_z()], made_up.NO_TOLERANCE
    )
    said = {fact.topic: fact.text for fact in facts}
    assert "42 points in 2 datasets" in said["Data"]
    assert "30 from deep-inelastic scattering, and 12 from hadron" in said["Data"]
    assert "apply to F2" in said["Kinematics"]
    assert "30 points from NNLO structure functions; 12 points from NLO" in said["Order in QCD"]
    assert said["αs"] == "0.114 at 91.2 GeV."
    assert said["Heavy quarks"].startswith("FONLL")
    assert said["Target mass"] == "Neglected."


def test_the_top_says_where_the_models_theories_differ():
    own = {"order": "nlo", "alpha_s": [0.11, 0.12], "heavy_quarks": "massless"}
    models = [{"name": name, "form": "herapdf"} for name in "abc"]
    models[1]["theory"] = own
    entries = [SLAC]
    config = parse_config(default_config(datasets=entries, models=models))
    said = {
        fact.topic: fact.text
        for fact in what_was_fitted(config, [made_up.fixed_target()], made_up.NO_TOLERANCE)
    }
    assert said["αs"] == "0.118 at 91.2 GeV.\nBut for b: Fitted between 0.11 and 0.12, at 91.2 GeV."
    assert "But for b: NLO evolution from Q = 1.65 GeV; 30 points from NLO" in said["Order in QCD"]
    assert "But for b: Massless" in said["Heavy quarks"]
    assert "But" not in said["Target mass"]
    assert "2 variants" in said["Models"]


def test_a_saved_figure_has_the_same_bytes_each_time_and_no_type_3_font(tmp_path):
    results = made_up.made_up(tmp_path, ["Ωmega"], [made_up.fixed_target()])
    saved = []
    for _ in range(2):
        with matplotlib.rc_context(RC):
            Exhibits(tmp_path, set()).figure("a", figures.pdf(results, "dbar", models="Ωmega"))
        saved.append([(tmp_path / f"figures/a.{kind}").read_bytes() for kind in ("pdf", "png")])
    assert saved[0] == saved[1]
    assert b"/Type3" not in saved[0][0]


def test_every_colour_of_a_figure_is_kept_in_its_file_and_on_the_page(tmp_path):
    results = made_up.made_up(tmp_path, ["a"], [made_up.fixed_target()])
    with matplotlib.rc_context(RC):
        figure = figure_of(figures.proton(results))
        embedded = Exhibits(tmp_path, set()).figure("a", figure).base64
    drawn = np.array(figure.canvas.buffer_rgba(), int)[..., :3]
    assert np.array_equal(Image.open(tmp_path / "figures/a.png"), drawn)
    on_page = np.array(Image.open(io.BytesIO(base64.b64decode(embedded))).convert("RGB"))
    assert np.abs(on_page - drawn).max() < 20
    assert on_page[0, 0].tolist() == [255] * 3


@pytest.mark.long
def test_twenty_models_and_45_datasets_make_a_light_page_of_legible_figures(tmp_path, monkeypatch):
    kinds = (made_up.fixed_target, made_up.collider, made_up.w_and_z, made_up.total)
    datasets = [kinds[i % 4](f"EXPERIMENT_{i}_WITH_A_LONG-NAME") for i in range(45)]
    names = [f"msht20_order{i}_free_higher_twist" for i in range(20)]
    found = {}
    save = Exhibits.figure

    def checked(exhibits, name, drawn):
        png = save(exhibits, name, drawn)
        found[name] = faults(figure_of(drawn))
        return png

    monkeypatch.setattr(Exhibits, "figure", checked)
    write_report(tmp_path, made_up.made_up(tmp_path, names, datasets))
    assert {name: own for name, own in found.items() if own} == {}
    assert (tmp_path / "report.html").stat().st_size < 4e6
    text = check_report(tmp_path / "report.html")
    assert all(each.name in text for each in datasets)
    assert "volume argument" not in text
