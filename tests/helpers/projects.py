"""A tiny project that has been run once, for the tests that change or damage a copy of it."""

import fcntl
import os
import re
import shutil

import yaml

from chain import Chain
from toys import snakemake, tiny_project

JOB = re.compile(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", re.MULTILINE)


def copy_of_finished(tmp_path_factory, folder):
    """The copy's files all have new times, and Snakemake's records are lost. Returns its config."""
    shared = tmp_path_factory.getbasetemp()
    if os.environ.get("PYTEST_XDIST_WORKER"):
        shared = shared.parent
    with (shared / "finished.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "finished/results/manifest.json").exists():
            tiny_project(shared / "finished")
            snakemake(shared / "finished")
    shutil.copytree(
        shared / "finished",
        folder,
        ignore=shutil.ignore_patterns(".snakemake"),
        copy_function=shutil.copy,
        dirs_exist_ok=True,
    )
    return yaml.safe_load((folder / "config/config.yaml").read_text())


def jobs_in(printed):
    """The rules that Snakemake ran or would run, by model. The others are under ""."""
    found = {}
    for rule, details in JOB.findall(printed):
        model = re.search(r"wildcards: model=([\w-]+)", details)
        found.setdefault(model[1] if model else "", set()).add(rule)
    return found


def clean_tables(config):
    """What a run in the current directory must publish, found without Snakemake or a store."""
    tables = {path.name: path.read_bytes() for path in Chain(config).results().folder.glob("*.csv")}
    shutil.rmtree("fits")
    return tables
