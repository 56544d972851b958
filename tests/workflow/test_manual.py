"""The manual's examples, as printed. Commands that would fit are run dry."""

import re
import shlex

import pytest
import yaml

from chain import Chain
from documents import PAGES, QUESTIONS, anchors, blocks
from grids import make_grid, save, save_c_factor
from partonladder import cli
from partonladder.config.section import Section
from partonladder.forms.check import check_form
from toys import ROOT, command, default_config, partonladder, tiny_project


def examples(language):
    really_run = blocks(QUESTIONS[0], language, QUESTIONS[1])  # as the tutorial is
    return [
        pytest.param(text, id=f"{page}-{i}")
        for page in PAGES
        for i, text in enumerate(blocks(page, language))
        if page != "docs/tutorial.md" and text not in really_run
    ]


@pytest.fixture
def folder(here):
    (here / "my_form.py").write_text(blocks("docs/forms.md", "python")[0])
    (here / "mine.csv").write_text(blocks("docs/data.md", "csv")[0])
    (here / "planned.csv").write_text(blocks("docs/quantities.md", "csv")[0])
    ratio = {"header": {"name": "F2D/F2P"}, "values": [{"value": 0.9}]}
    table = {"independent_variables": [], "dependent_variables": [ratio]}
    (here / "Table_9.yaml").write_text(yaml.safe_dump(table))
    (here / "Table_10.csv").write_text("Q**2,F2D/F2P\n10,0.9\n")
    (here / "z.csv").write_text(blocks("docs/data.md", "csv", "Hadronic data")[0])
    for name in ("SLAC_NC_EM_D_F2.pineappl.lz4", "z.pineappl.lz4"):
        make_grid(2).write_lz4(str(here / name))
    (here / "z_nnlo.dat").write_text("1.02\n1.03\n")
    save(make_grid(17), "LHCB_DY_7TEV_940PB", folder=here / "tables")
    save_c_factor([1.02] * 17, "QCD", "LHCB_DY_7TEV_940PB", folder=here / "tables")
    return here


@pytest.mark.parametrize("text", examples("yaml"))
def test_each_config_example_plans(folder, text):
    changes = yaml.safe_load(text)
    chain = Chain(default_config(**changes))
    assert chain.plan.models
    if "mine.csv" in text:
        assert len(chain.datasets[-1]) == 3
    if "z.csv" in text:
        assert chain.datasets[-1].is_hadronic


def test_the_example_form_is_certified_and_fitted(folder):
    models = yaml.safe_load(blocks("docs/forms.md", "yaml")[0])["models"]
    chain = Chain(tiny_project(folder, models=models))
    (model,) = chain.plan.models
    check_form(model.config.form, model.form, model.prior)
    assert chain.entry().status == "ranked"


@pytest.mark.parametrize("text", examples("sh"))
def test_each_command_is_understood(here, text):
    partonladder(here, "init", ".")
    for line in text.splitlines():
        match shlex.split(line, comments=True):
            case ["make", *words]:
                assert ".venv/bin" in command(ROOT, "make", "--dry-run", *words)
            case ["cd", name]:
                here = here / name
            case ["snakemake", *words] | ["partonladder", "run", *words]:
                assert "This was a dry-run" in partonladder(here, "run", *words, "--dry-run")
            case ["partonladder", "verify", *words]:  # test_commands.py runs it
                assert cli._parser().parse_args(["verify", *words]).into
            case ["partonladder", "fetch", *words]:  # never run: its default is NNPDF's server
                assert cli._parser().parse_args(["fetch", *words]).theory
            case ["partonladder", "predict", *words]:  # test_predict.py runs it
                assert all(
                    (here / file).is_file()
                    for file in cli._parser().parse_args(["predict", *words]).configfile
                )
            case ["partonladder", "preview", *words]:  # test_preview.py runs it
                assert cli._parser().parse_args(["preview", *words]).form
            case ["partonladder", *words]:
                assert partonladder(here, *words)
            case _:
                pytest.fail(f"no test runs {line}")


@pytest.mark.filterwarnings("ignore::UserWarning")  # the toy proton is far from NMC's data
def test_a_referees_questions_are_answered_as_printed(finished, here, capsys):
    page, section = QUESTIONS
    exec("\n".join(blocks(page, "python", section)), {})
    assert "NMC_NC_NOTFIXED_P_EM-SIGMARED     204" in capsys.readouterr().out
    (commands,) = blocks(page, "sh", section)
    command(here, "bash", "-e", "-c", commands)
    assert "cuts.q2_min" in (here / "comparison/compare.html").read_text()
    assert all((here / name).stat().st_size > 1000 for name in ("gluon.pdf", "unseen.pdf"))


def test_every_config_key_is_documented_and_every_link_leads_somewhere():
    text = (ROOT / "config/README.md").read_text()
    sections = Section.__subclasses__()
    for section in sections:  # the list grows by each one's own subclasses
        sections += section.__subclasses__()
    assert len(sections) > 15
    assert [
        k for s in sections for k in s.model_fields if not re.search(rf"[`.{{ ]{k}[`.:,}}]", text)
    ] == []
    for page in (ROOT / name for name in (*PAGES, "CHANGELOG.md")):
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            assert not anchor or anchor in anchors(path), (page, target, anchor)
