"""Mistakes, failed certificates and kills."""

import os
import random
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from browser import check_report
from cluster import mimic_slurm
from partonladder.api import Results, load_fit
from partonladder.files import NotComputed
from toys import (
    ROOT,
    command,
    environment,
    partonladder,
    snakemake,
    table_bytes,
    tiny_project,
    write_config,
)

HOSTILE = "=<b>$a_1$</b> & {x}/../%s"
BROKEN = """
class Broken(Power):
    def xf(self, x, p):  # the value at one x depends on the other x asked for
        return Power.xf(self, x, p | {"a": p["a"] * (1 + len(x) / 5000)})
"""


def test_a_mistake_gets_a_short_message_before_any_job(here):
    tiny_project(here, sampler={"live_pionts": 100})
    printed = snakemake(here, succeeds=False)
    assert "Error: sampler: unknown key 'live_pionts'. Did you mean 'live_points'?" in printed
    assert "Traceback" not in printed
    assert not (here / "results").exists()


def test_a_repeated_key_stops_the_workflow(here):
    tiny_project(here)
    (here / "more.yaml").write_text("seed: 2\nseed: 3\n")
    printed = snakemake(here, "--configfile", "more.yaml", succeeds=False)
    assert "more.yaml, line 2: the key 'seed' is given twice" in printed


def test_a_failed_certificate_leaves_the_rest_and_fails_the_run(here):
    """First no model is ranked. Then one is, though it is not adequate and has an odd name."""
    models = [
        {"name": HOSTILE, "form": "forms.py:Power", "prior": {"a": [1.3, 1.5], "b": 2, "c": 0}},
        {"name": "broken", "form": "forms.py:Broken"},
    ]
    config = tiny_project(
        here,
        models=models[1:],
        lhapdf={"replicas": 2},
        sampler={"live_points": 80, "steps": 12},
        datasets=[{"name": HOSTILE, "table": "data.csv", "fk": "fk.h5"}],
    )
    (here / "forms.py").write_text((here / "forms.py").read_text() + BROKEN)
    assert "Error in rule publish" not in snakemake(here, succeeds=False)
    assert list(Results().table("ladder").status) == ["uncertified"]
    assert "recheck" in " ".join(Results().table("certificates").query("not passed").gate)
    assert "broken is uncertified" in (here / "results/report.html").read_text()

    write_config(here, config | {"models": models})
    printed = snakemake(here, succeeds=False)
    assert "FAILED broken: recheck" in printed
    assert "Try: " in printed
    assert "Traceback" not in printed
    ladder = Results().table("ladder")
    assert ladder[["model", "status", "weight"]].values.tolist() == [
        [HOSTILE, "ranked", 1],
        ["broken", "uncertified", 0],
    ]
    assert pd.read_csv("results/ladder.csv").model[0] == "'" + HOSTILE
    assert len(Results().fit(HOSTILE).draws()) == 2000
    assert "INCOMPLETE" in next(here.glob("results/lhapdf/*average/*.info")).read_text()
    text = check_report(here / "results/report.html")
    for words in (
        f"Only {HOSTILE} is ranked",
        "broken is uncertified",
        "No model describes the data",
        "incomplete",
    ):
        assert words in text
    for path in here.glob("results/store/models/broken/*/real-*.h5"):
        with pytest.raises(NotComputed):
            load_fit(path)
    again = partonladder(here, "run", succeeds=False)
    assert "FAILED broken: recheck" in again
    assert "Error in rule" not in again


def test_a_run_ends_though_slurm_is_away_for_a_while_and_then_forgets_its_job(here, monkeypatch):
    tiny_project(here)
    queue = mimic_slurm(here, monkeypatch)
    (queue / "next").write_text("\n" * 6)  # more than the plugin tries
    soon = ("--slurm-init-seconds-before-status-checks", 1, "--seconds-between-status-checks", 1)
    profile = ("--profile", ROOT / "workflow/profiles/slurm", "-s", ROOT / "Snakefile")
    command(here, "timeout", 900, "snakemake", *profile, *soon, "--until", "theory")
    assert list(here.glob("results/store/theory/*.h5"))
    assert [(queue / name).read_text() for name in ("away", "submitted")] == ["", "1\n"]


@pytest.mark.long
def test_a_run_that_is_killed_at_random_ends_with_the_same_bytes(tmp_path):
    campaigns, kills = 3, 7
    settings = {
        "models": [{"name": "free", "form": "forms.py:Power"}],
        "sampler": {
            "kernel": "reflective",
            "live_points": 80,
            "steps": 12,
            "checkpoint_seconds": 0.05,
        },
    }
    tiny_project(tmp_path / "whole", **settings)
    start = time.monotonic()
    partonladder(tmp_path / "whole", "run", "--cores", 1)
    seconds, rng = time.monotonic() - start, random.Random(kills)
    for campaign in range(campaigns):
        tiny_project(folder := tmp_path / str(campaign), **settings)
        for _ in range(kills):
            words = [sys.executable, "-m", "partonladder", "run"]
            run = subprocess.Popen(
                words,
                cwd=folder,
                env=environment(),
                start_new_session=True,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            try:
                assert run.wait(seconds * rng.uniform(0.1, 0.3)) == 0
            except subprocess.TimeoutExpired:
                os.killpg(run.pid, signal.SIGKILL)
                run.wait()
        partonladder(folder, "run")
        assert table_bytes(folder) == table_bytes(tmp_path / "whole")
