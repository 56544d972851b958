"""The workflow away from its checkout."""

import os
import shutil
import sys
import time

import pandas as pd
import pytest
import yaml

from projects import copy_of_finished, jobs_in
from toys import ROOT, command, table_bytes, tiny_project

NOW = time.time()
MODULE = f"""
configfile: "mine.yaml"
module pdfs:
    snakefile: "{ROOT}/Snakefile"
    config: config["pdfs"]
    prefix: "proton"
use rule * from pdfs as pdfs_*
"""
ONE = [{"name": "free", "form": "forms.py:Power"}]


def wheel(folder):
    command(
        ROOT, sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder
    )
    return next(folder.glob("*.whl"))


def init_and_run(folder, *program, project=lambda folder: tiny_project(folder, models=ONE)):
    command(folder.parent, *program, "init", folder)
    assert "# The default ladder" in (folder / "config/config.yaml").read_text()
    assert "exists already" in command(folder.parent, *program, "init", folder, succeeds=False)
    project(folder)
    command(folder, *program, "run", "--cores", 1)
    (log,) = folder.glob(".snakemake/log/*.partonladder.log")
    assert "partonladder/bundle/Snakefile" in log.read_text()
    assert set(pd.read_csv(folder / "results/ladder.csv").status) == {"ranked"}
    return jobs_in(log.read_text())


def test_the_wheel_carries_the_workflow_and_keeps_a_checkouts_results(tmp_path, tmp_path_factory):
    def all_but_the_last_steps(folder):
        copy_of_finished(tmp_path_factory, folder)
        for pattern in ("ladder.csv", "store/ladder/*", "store/models/pinned/*/health-*"):
            next(folder.glob(f"results/{pattern}")).unlink()

    shutil.unpack_archive(wheel(tmp_path), tmp_path / "site", "zip")
    command(tmp_path, sys.executable, "-m", "compileall", "-q", "site")  # as pip does
    program = ("env", f"PYTHONPATH={tmp_path / 'site'}", sys.executable, "-m", "partonladder")
    jobs = init_and_run(tmp_path / "run", *program, project=all_but_the_last_steps)
    assert jobs.keys() == {"", "pinned"}
    assert "tune" not in jobs["pinned"]


@pytest.mark.long
@pytest.mark.parametrize(("version", "source"), [("3.11", "git"), ("3.13", "wheel")])
def test_it_installs_into_a_new_environment(tmp_path, version, source):
    if not (python := shutil.which(f"python{version}")):
        pytest.skip(f"python{version} is not installed")
    command(tmp_path, python, "-m", "venv", "env")
    clean = ("env", "-u", "PYTHONPATH")
    command(
        tmp_path,
        *clean,
        "env/bin/pip",
        "install",
        wheel(tmp_path) if source == "wheel" else f"git+{ROOT.as_uri()}",
    )
    init_and_run(tmp_path / "run", *clean, tmp_path / "env/bin/partonladder")


@pytest.mark.long
def test_it_runs_in_its_conda_environment(here):
    if not shutil.which("conda"):
        pytest.skip("conda is not installed")
    tiny_project(here, models=ONE)
    flags = (
        "--sdm",
        "conda",
        "--conda-prefix",
        os.environ.get("PARTONLADDER_CONDA_PREFIX", here / "conda"),
    )
    # An installed package, in a Python that believes that it has another dynesty than the jobs.
    shutil.unpack_archive(wheel(here), site := here / "site-packages", "zip")
    (site / "dynesty-0.1.dist-info").mkdir()
    (site / "dynesty-0.1.dist-info/METADATA").write_text("Name: dynesty\nVersion: 0.1\n")
    program = (
        f"import runpy, sys; sys.path.insert(0, {str(site)!r}); runpy.run_module('partonladder')"
    )
    command(here, "env", "-u", "PYTHONPATH", sys.executable, "-c", program, "run", *flags)
    (log,) = here.glob(".snakemake/log/*.partonladder.log")
    assert "Activating conda environment" in log.read_text()
    assert list(pd.read_csv("results/ladder.csv").status) == ["ranked"]


def test_it_works_as_a_module_with_a_prefix(finished, here):
    before = table_bytes(here)
    (here / "mine.yaml").write_text(yaml.safe_dump({"pdfs": finished}))
    shutil.rmtree(here / "config")
    (here / "Snakefile").write_text(MODULE)
    assert "pdfs_publish" in command(here, "snakemake", "--cores", 1, "--dry-run", "pdfs_all")
    # To save time it starts from the results of a plain run, with times in their order.
    (here / "proton").mkdir()
    (here / "results").rename(here / "proton/results")
    for path in (here / "proton").rglob("*"):
        os.utime(path, (NOW, NOW))
    (here / "proton/results/ladder.csv").unlink()
    command(here, "snakemake", "--cores", 2, "pdfs_all")
    assert table_bytes(here / "proton") == before
    (fit,) = here.glob("proton/results/store/models/pinned/*/real-0-*.h5")
    content = fit.read_bytes()
    fit.write_bytes(content[:-99])
    assert "sampling real-0" in command(here, "snakemake", "--cores", 2, fit.relative_to(here))
    assert fit.read_bytes() == content
    assert not (here / "results").exists()
