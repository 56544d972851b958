"""The studies, the archive, and the commands that look after a results folder."""

import fcntl
import json
import re
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from partonladder.api import Results
from partonladder.commands.rerun_folder import prepare
from partonladder.commands.verify import CONSISTENT, DIFFERENT, compare
from partonladder.files import file_digest, read_json, write_json
from projects import jobs_in
from toys import (
    ROOT,
    command,
    environment,
    partonladder,
    second_dataset,
    snakemake,
    tiny_project,
    write_config,
    write_fk,
)

ONE = [{"name": "free", "form": "forms.py:Power"}]
# `draw` lingers once its output is in place, as a job does until Slurm is next asked about it.
# `promote` waits for that moment, and `draw` until Snakemake has planned anew.
LINGERING = """
import glob, os, sys, time
from pathlib import Path

def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)

def has_planned_anew():
    return "Updating checkpoint" in Path(max(glob.glob(".snakemake/log/*.log"))).read_text()

def linger(status, leave=os._exit):
    wait_for(has_planned_anew)
    time.sleep(2)
    leave(status)

if sys.orig_argv[-1].endswith(".report_draw.py"):
    os._exit = linger
if sys.orig_argv[-1].endswith(".studies_promote.py"):
    wait_for(lambda: glob.glob("results/store/report/*"))
"""


# The whole run is killed as the second file with this in its path is about to take its name.
KILLING = """
import os, signal, sys

def watch(event, details, seen=[]):
    if event == "os.rename" and os.environ["KILL_AT"] in str(details[1]):
        seen.append(details)
        if len(seen) == 2:
            os.killpg(0, signal.SIGKILL)

sys.addaudithook(watch)
"""
KILLS = ("/l1-1.checkpoint", "/real-0.checkpoint", "results/figures/")


def run_until_killed(folder, moment):
    (folder / "killing").mkdir(exist_ok=True)
    (folder / "killing/sitecustomize.py").write_text(KILLING)
    (folder / "killing/often.yaml").write_text("sampler: {checkpoint_seconds: 0.002}")
    often = ["--configfile", "killing/often.yaml"] if "checkpoint" in moment else []
    path = f"{folder / 'killing'}:{ROOT / 'workflow'}"
    killed = subprocess.run(
        [sys.executable, "-m", "partonladder", "run", *often],
        cwd=folder,
        env=environment() | {"PYTHONPATH": path, "KILL_AT": moment},
        start_new_session=True,
        capture_output=True,
    )
    assert killed.returncode == -signal.SIGKILL, killed
    with (folder / ".snakemake/partonladder.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # its jobs have gone too


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A run that was killed three times. Its form is a link, and a dataset lies elsewhere."""
    folder = tmp_path_factory.mktemp("commands")
    config = tiny_project(
        folder,
        models=ONE,
        studies={"refits": 1, "future": {"at first": ["toy"]}},
        sampler={"kernel": "reflective", "live_points": 200, "steps": 4},  # it has checkpoints
    )
    (elsewhere := folder.with_name(folder.name + "-elsewhere")).mkdir()
    (folder / "forms.py").rename(folder / "linked.py")
    (folder / "forms.py").symlink_to("linked.py")
    second = second_dataset(elsewhere)
    config["datasets"].append({key: str(elsewhere / name) for key, name in second.items()})
    write_config(folder, config)
    for moment in KILLS:
        run_until_killed(folder, moment)
    partonladder(folder, "run", "all", "refit", "tension", "archive")
    return folder, config


def key_in_the_ladder(folder):
    """The tension study fits the same model at the stated errors, under another key."""
    (log,) = folder.glob("results/store/logs/analysis.free.*")
    return log.name.split(".")[2]


def test_the_reduction_predicts_the_refit_and_pays_for_its_search(project):
    results = project[0] / "results"
    (refit,) = pd.read_csv(results / "refits.csv").itertuples()
    assert (refit.fixed, refit.status) == ("c", "ranked")
    assert abs(refit.difference) < 4 * refit.difference_err  # so chance fails it once in 10⁴
    ladder = pd.read_csv(results / "refits_ladder.csv").set_index("model")
    assert ladder.searched["free_reduced1"] == 2
    assert ladder.prior_weight["free_reduced1"] == pytest.approx(1 / 3)
    assert list(pd.read_csv(results / "ladder.csv").model) == ["free"]


def test_two_datasets_that_agree_have_the_same_tension_with_each_other(project):
    table = pd.read_csv(project[0] / "results/tension.csv")
    assert list(table.p_value > 0.003) == [True, True]
    assert table.log_r[0] == pytest.approx(table.log_r[1])


def test_the_linearised_predictions_agree_with_the_refits(project):
    table = pd.read_csv(project[0] / "results/tension.csv")
    assert list(table.log_predictive_linear) == pytest.approx(list(table.log_predictive), abs=0.5)
    held_out = pd.read_csv(project[0] / "results/held_out.csv")
    assert list(table.chi2_per_point_with_pdf) == pytest.approx(held_out.chi2_per_point_with_pdf)


def test_a_future_test_predicts_the_later_data_as_the_linearised_model_does(project, here):
    shutil.copytree(project[0], here, dirs_exist_ok=True)
    partonladder(here, "run", "future")
    table = Results(here).table("future").set_index(["errors", "experiment"])
    later = Results(here).table("held_out").iloc[1]
    for errors in ("stated", "tolerance"):  # one experiment has no tolerance
        row = table.loc[errors, "all"]
        assert (row.part, row.tolerance, row.n_data, row.complete) == ("at first", 1, 20, True)
        assert row.chi2_per_point_with_pdf == pytest.approx(later.chi2_per_point_with_pdf, abs=0.06)
        assert row.chi2_per_point > row.chi2_per_point_with_pdf
        assert row.coverage95 > 0.9
    assert (here / "results/future.pdf").stat().st_size > 1000
    write_config(here, project[1] | {"studies": {"future": {"at first": ["tyo"]}}})
    assert "studies.future.at first: 'tyo'" in partonladder(here, "run", "future", succeeds=False)


def test_studies_and_the_archive_go_with_the_config_that_made_them(project, here):
    shutil.copytree(project[0], here, dirs_exist_ok=True)
    with (here / "forms.py").open("a") as form:
        form.write(
            "# A comment changes no fit, but the archive's inputs must match its manifest.\n"
        )
    assert jobs_in(snakemake(here, "refit")) == {"": {"publish", "refit"}}
    assert not {"tension.csv", "archive.tar.gz"} & {p.name for p in (here / "results").iterdir()}
    assert jobs_in(snakemake(here, "archive")) == {"": {"archive"}}
    with tarfile.open("results/archive.tar.gz") as packed:
        packed.extractall(filter="data")
    assert (here / "archive/results/refits.csv").exists()
    rerun = prepare(here / "archive/results/manifest.json", here / "rerun")
    assert "A comment" in (rerun / "forms.py").read_text()


def test_no_job_is_lost_if_one_is_ending_as_the_refits_are_planned(project, here):
    shutil.copytree(project[0], here, dirs_exist_ok=True)
    for folder in ("report", "promotions"):
        shutil.rmtree(here / "results/store" / folder)
    for table in ("ladder.csv", "refits.csv"):
        (here / "results" / table).unlink()
    (here / "fault").mkdir()
    (here / "fault/sitecustomize.py").write_text(LINGERING)
    slowed = ("env", f"PYTHONPATH={here / 'fault'}:{ROOT / 'workflow'}")
    command(here, *slowed, "snakemake", "refit", "-s", ROOT / "Snakefile", "--cores", 2)
    for table in ("ladder.csv", "refits.csv"):
        assert file_digest(here / "results" / table) == file_digest(project[0] / "results" / table)


@pytest.fixture
def archive(project, tmp_path):
    with tarfile.open(project[0] / "results/archive.tar.gz") as packed:
        packed.extractall(tmp_path, filter="data")
    return tmp_path / "archive"


def test_an_archive_holds_the_source_and_the_studies(archive):
    for name in ("source/workflow/partonladder/cli.py", "results/tension.csv"):
        assert (archive / name).exists()


def test_an_archive_gives_the_pdfs_of_a_users_form_without_its_code(project, archive):
    shutil.rmtree(archive / "inputs")
    bands = pd.read_csv(project[0] / "results/bands.csv")
    rows = bands.query("model == 'free' and flavour == 'uv' and in_data_range")
    assert Results(archive).pdf().xf("uv", rows.x).mean(axis=0) == pytest.approx(rows["mean"])


@pytest.mark.long
def test_the_methods_and_a_forecast_are_studies_and_its_outcome_can_be_fitted(project, here):
    shutil.copytree(project[0], here, dirs_exist_ok=True)
    write_fk(here / "planned.h5", [0.3, 0.75, 0.95])
    (here / "planned.csv").write_text(
        "x;Q2;stat (%);mult_a (%)\n0,3;50;1;1\n0,75;99;2;1\n0,95;9;2;1"
    )
    planned = {"table": "planned.csv", "fk": "planned.h5"}
    config = project[1] | {"foreign_truths": {"realisations": 2, "built_in": True}}
    config["studies"] = config["studies"] | {"forecast": planned}
    write_config(here, config)
    partonladder(here, "run", "methods", "forecast", "archive")
    results = Results(here)
    methods = results.table("methods").set_index(["truths", "method", "flavour"]).sort_index()
    ours = (
        results.table("foreign_truths").query("model == 'free'").set_index("flavour").sort_index()
    )
    for column in ("coverage68", "coverage95_err", "half_width"):
        assert methods.loc["foreign", "bayesian"][column].values == pytest.approx(ours[column])
    widths = methods.real_width["closure", :, "all"]
    expected = {"bayesian": 1, "hessian T=1": 1, "hessian T=3": 3, "replicas": 1}
    assert widths.to_dict() == pytest.approx(expected, rel=0.25)
    forecast = results.table("forecast").query("flavour == 'g' and x == 0.7").iloc[0]
    assert forecast.status == "reweighted"
    assert forecast.width_ratio < 0.95
    with tarfile.open("results/archive.tar.gz") as packed:
        assert "archive/results/methods.pdf" in packed.getnames()

    shutil.copytree(here / "results/forecast_data", here / "forecast_data")
    (here / "no_truths.yaml").write_text("foreign_truths: {realisations: 0}")
    partonladder(here, "run", "--configfile", "forecast_data/config.yaml", "no_truths.yaml")
    assert Results(here).table("ladder").n_data[0] == 52
    assert not [path for path in results.folder.iterdir() if "forecast" in path.name]


def test_the_killed_run_resumed_its_fits_and_its_archive_alone_gives_the_same_tables(
    project, archive, tmp_path
):
    key = key_in_the_ladder(project[0])
    for rule in ("l1", "fit"):
        (log,) = project[0].glob(f"results/store/logs/{rule}.free.{key}.*.log")
        assert "resuming from the checkpoint" in log.read_text()
    elsewhere = Path(project[1]["datasets"][1]["table"]).parent
    moved = elsewhere.rename(tmp_path / "moved")
    try:
        printed = partonladder(archive, "verify", "--into", tmp_path / "rerun")
    finally:
        moved.rename(elsewhere)
    assert re.search("will now run any code .*forms.py", printed.partition("Jobs to run")[0])
    tables = read_json(project[0] / "results/manifest.json")["tables"]
    assert {"ladder.csv", "datasets.csv"} <= set(tables)
    assert [name for name in tables if f"{name}: identical" not in printed] == []


@pytest.mark.parametrize(("sigmas", "verdict"), [(0.1, CONSISTENT), (7, DIFFERENT)])
def test_verify_tells_noise_from_a_difference(project, tmp_path, sigmas, verdict):
    for name, column in (("ladder.csv", "log_z"), ("bands.csv", "median")):
        table = pd.read_csv(project[0] / "results" / name)
        table[column] += sigmas * (
            table.log_z_err if column == "log_z" else (table.hi68 - table.lo68) / 2
        )
        table.to_csv(tmp_path / name, index=False)
        assert compare(project[0] / "results/manifest.json", tmp_path)[name] == verdict


def test_clean_lists_first_and_removes_only_its_own_superseded_files(project, tmp_path):
    folder = shutil.copytree(project[0], tmp_path / "copy")
    # As if the refit had come after the publishing, whichever job was first.
    (reduced,) = folder.glob("results/store/models/free_reduced1/*")
    keys = set(read_json(folder / "results/manifest.json")["keys"]) - {reduced.name}
    manifest = read_json(folder / "results/manifest.json") | {"keys": sorted(keys)}
    write_json(folder / "results/manifest.json", manifest)
    needed = {p: file_digest(p) for p in folder.glob("results/store/**/*") if p.is_file()}
    own = folder / "results/store/models/free" / key_in_the_ladder(folder)
    old = shutil.copytree(own, own.with_name("0" * 16))
    for receipt in folder.glob(f"results/store/receipts/*.{own.name}*"):
        copy = receipt.with_name(receipt.name.replace(own.name, old.name))
        write_json(copy, json.loads(json.dumps(read_json(receipt)).replace(own.name, old.name)))
    for notes in (old / "notes.txt", old / "l0/notes.txt", old.parent / "notes.txt"):
        notes.write_text("mine")
        needed[notes] = file_digest(notes)
    write_config(folder, project[1] | {"seed": 2})
    assert "free: needs a certificate: seed 1 → 2" in partonladder(folder, "status")
    assert str(old.relative_to(folder)) in partonladder(folder, "clean")
    assert (old / "tuning.json").exists()
    partonladder(folder, "clean", "--yes")
    assert {p: file_digest(p) for p in folder.glob("results/store/**/*") if p.is_file()} == needed
