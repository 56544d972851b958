"""`verify` lays out the inputs again, however they were named."""

import shutil
import tarfile
from contextlib import chdir
from pathlib import Path

import pytest

from partonladder.commands.rerun_folder import prepare
from partonladder.commands.startup import read_config
from partonladder.commands.verify import CONSISTENT, IDENTICAL, compare
from partonladder.config.files import read_file
from partonladder.errors import InputError
from partonladder.export.archive import write_archive
from partonladder.files import file_digest, write_json
from partonladder.provenance.manifest import links_to
from partonladder.provenance.plan import Plan
from toys import ROOT, tiny_project, write_config

# It finds its data beside the file that the link leads to.
READS_BESIDE_ITSELF = """
from pathlib import Path
SCALE = float((Path(__file__).resolve().parent / "scale.txt").read_text())
"""


def write_manifest(inputs, config):
    manifest = {"config": config, "inputs": inputs, "versions": {}, "tables": {}}
    write_json(path := Path("results/manifest.json"), manifest | {"links": links_to(inputs)})
    return path.absolute()


def test_a_form_behind_a_link_and_absolute_paths_that_have_moved_give_the_same_model(here):
    config = tiny_project(away := here / "away")
    (away / "forms.py").write_text((away / "forms.py").read_text() + READS_BESIDE_ITSELF)
    (away / "scale.txt").write_text("2")
    config["datasets"][0] |= {"table": str(away / "data.csv"), "fk": "tables/fk.h5"}
    config["models"][1]["form"] = f"{away}/forms.py:Power"
    (project := here / "project").mkdir()
    (project / "forms.py").symlink_to(away / "forms.py")
    (project / "tables").symlink_to("../away")
    write_config(project, config)
    with chdir(project):
        plan = Plan(read_config())
        manifest = write_manifest(plan.inputs.files, plan.config.model_dump(mode="json"))
        write_archive(Path("results/archive.tar.gz"), {}, plan.inputs.files, ROOT)
    shutil.rmtree(away)
    with chdir(prepare(manifest, here / "rerun")):
        assert [m.key for m in Plan(read_config()).models] == [m.key for m in plan.models]


def test_each_name_leads_to_its_own_content_even_through_a_link_and_back(here, monkeypatch):
    names = ["a.csv", "../a.csv", "link/a.csv", "link/../a.csv", "link/inner/a.csv", "sub/../b.csv"]
    for folder in ("project/sub", "far/away/set", "far/other", "scratch"):
        (here / folder).mkdir(parents=True)
    monkeypatch.chdir(here / "project")
    Path("link").symlink_to(here / "far/away/set")
    Path("link/inner").symlink_to("../../other")
    Path("results").symlink_to(here / "scratch")
    for name in names:
        Path(name).write_text(name)
    manifest = write_manifest({name: file_digest(Path(name)) for name in names}, {})
    monkeypatch.chdir(here)
    work = prepare(manifest, Path("rerun"))
    assert [(work / name).read_text() for name in names] == names
    assert all((work / name).resolve().is_relative_to(here / "rerun") for name in names)
    assert (work / "link").resolve().name == "set"


def test_a_folder_under_the_home_of_whoever_made_the_run_is_found(here):
    Path("inputs").mkdir()
    (table := Path("inputs/table")).write_text("numbers")
    table.rename(Path("inputs") / (digest := file_digest(table)))
    inputs = {f"{here}/someone/theory/grids/a.lz4": digest}
    work = prepare(write_manifest(inputs, {"theory": {"tables": "~/theory"}}), Path("rerun"))
    with chdir(work):
        folder = read_file(Path("config/config.yaml"))["theory"]["tables"]
        assert Path(folder, "grids/a.lz4").read_text() == "numbers"


def test_an_input_that_has_changed_is_refused(here):
    (table := Path("a.csv")).write_text("then")
    manifest = write_manifest({"a.csv": file_digest(table)}, {})
    table.write_text("now")
    with pytest.raises(InputError, match="a.csv is missing, or has changed"):
        prepare(manifest, Path("rerun"))


@pytest.mark.parametrize("commit", ["1dc5321", "aabb267"])
def test_an_earlier_releases_run_is_planned_again_and_compared_by_the_gates_in_common(here, commit):
    with tarfile.open(ROOT / f"tests/fixtures/{commit}.tar.xz") as archive:
        archive.extractall(here, filter="data")
    work = prepare(manifest := here / "results/manifest.json", here / "rerun")
    with chdir(work):
        assert len(Plan(read_config()).models) == 2
    rerun = shutil.copytree(here / "results", work / "results")
    gates = (rerun / "certificates.csv").read_text().splitlines(keepends=True)
    (rerun / "certificates.csv").write_text("".join(g for g in gates if "complexity" not in g))
    verdicts = compare(manifest, rerun)
    assert verdicts.pop("certificates.csv") == CONSISTENT
    assert set(verdicts.values()) == {IDENTICAL}
