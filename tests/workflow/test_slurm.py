import subprocess
from contextlib import chdir

import psutil
import pytest

from cluster import slurm, wait_for
from projects import clean_tables
from toys import ROOT, command, environment, snakemake, table_bytes, tiny_project

pytestmark = pytest.mark.slurm
FLAGS = (
    *("-s", ROOT / "Snakefile", "--profile", ROOT / "workflow/profiles/slurm"),
    *("--slurm-init-seconds-before-status-checks", 2, "--seconds-between-status-checks", 2),
    *("--default-resources", "slurm_partition=other", "slurm_account=physics"),
    *("--set-resources", "l1:runtime=123"),
)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with slurm(tmp_path_factory.mktemp("slurm")) as started:
        yield started


def freeze_a_fit(folder, script, name):
    """Stop the job that is part-way through this fit, so that it cannot finish. Returns its id."""
    wait_for(lambda: list(folder.glob(f"results/store/models/**/{name}.checkpoint")))
    for process in psutil.process_iter(["cmdline", "cwd"]):
        words = process.info["cmdline"] or [""]
        if (
            process.info["cwd"] == str(folder)
            and words[-1].endswith(f".{script}.py")
            and len(words) == 2
        ):
            process.suspend()
            return process.environ()["SLURM_JOB_ID"]
    raise AssertionError("the fit's process was not found")


def failed_calls(folder):
    marks = folder.glob(".snakemake/slurm-*/since/outage")
    return sum(len(mark.read_text().splitlines()) for mark in marks)


def test_a_run_outlives_a_cancellation_a_time_limit_and_its_controller(cluster, tmp_path):
    inside, outage = cluster
    settings = {
        "models": [{"name": "free", "form": "forms.py:Power"}],
        "sampler": {
            "kernel": "reflective",
            "live_points": 80,
            "steps": 24,
            "checkpoint_seconds": 0.1,
        },
    }
    for name in ("local", "cluster"):
        config = tiny_project(tmp_path / name, **settings)
    folder = tmp_path / "cluster"
    with (tmp_path / "log").open("w") as log:
        words = map(str, [*inside, "snakemake", *FLAGS])
        run = subprocess.Popen(list(words), cwd=folder, env=environment(), stdout=log, stderr=log)
        try:
            command(folder, *inside, "scancel", freeze_a_fit(folder, "closure_tune", "pilot-24"))
            command(
                folder,
                *inside,
                "scontrol",
                "update",
                f"JobId={freeze_a_fit(folder, 'closure_l1', 'l1-1')}",
                "EndTime=now+2",
            )
            wait_for(lambda: list(folder.glob("results/store/models/*/*/certificate-*.json")))
            with outage():
                wait_for(lambda: failed_calls(folder) > 5)
            assert run.wait(1800) == 0, (tmp_path / "log").read_text()
        finally:
            run.kill()
    jobs = command(
        folder, *inside, "squeue", "--noheader", "--states=all", "--format=%T %P %a"
    ).splitlines()
    assert set(jobs) == {
        f"{state} other physics" for state in ("CANCELLED", "TIMEOUT", "COMPLETED")
    }
    limits = command(folder, *inside, "squeue", "--noheader", "--states=all", "--format=%l")
    assert "2:03:00" in limits
    for stage in ("tune", "l1"):
        assert (
            "resuming from the checkpoint"
            in next(folder.glob(f"results/store/logs/{stage}.*.log")).read_text()
        )
    with chdir(tmp_path / "local"):  # test_identity.py holds a local run to the same tables
        assert table_bytes(folder) == clean_tables(config)


@pytest.mark.long
def test_the_quick_config_gives_the_same_bytes_on_slurm_and_on_one_and_two_cores(cluster, tmp_path):
    inside, _ = cluster
    quick = ("--configfile", ROOT / "config/quick.yaml")
    (folder := tmp_path / "cluster").mkdir()
    command(folder, *inside, "snakemake", *quick, *FLAGS)
    for cores in (1, 2):
        (local := tmp_path / str(cores)).mkdir()
        snakemake(local, *quick, cores=cores)
        assert table_bytes(local) == table_bytes(folder)
