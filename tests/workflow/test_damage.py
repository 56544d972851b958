"""Nothing damaged is trusted, and nothing passing is remembered."""

import shutil
import subprocess
import sys

import pytest

from partonladder.api import Results
from projects import clean_tables, jobs_in
from toys import ROOT, command, partonladder, snakemake, table_bytes, write_config

# Only the model with three parameters meets it.
PASSING_FAULT = """
import sys
if sys.orig_argv[-1].endswith(".fit_health.py"):
    from partonladder.fit import checkup
    check_up = checkup.check_up
    checkup.check_up = lambda f, *rest: 1 / 0 if f.model.dimension == 3 else check_up(f, *rest)
"""
NO_MANIFEST = """
import sys
if sys.orig_argv[-1].endswith("_publish.py"):
    from partonladder.provenance import manifest
    manifest.write_manifest = lambda *given: 1 / 0
"""
ON_A_FULL_DISK = """
set -e
mv results saved && mkdir results && mount -t tmpfs -o size=64m tmpfs results
cp -a saved/. results
head -c 100M /dev/zero > results/filler 2> /dev/null || truncate -s -32K results/filler
snakemake -s "$0" --cores 1 && exit 1
rm results/filler
echo "THERE IS ROOM AGAIN"
snakemake -s "$0" --cores 2
rm -r saved && cp -a results saved
"""


def one(folder, pattern):
    (path,) = folder.glob(f"results/store/{pattern}")
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.glob("results/**/*") if path.is_file()}


def test_damaged_results_are_made_again_as_a_dry_run_says_which_changes_nothing(finished, here):
    before = table_bytes(here)
    fit = one(here, "models/free/*/real-0-*.h5")
    content = fit.read_bytes()
    fit.write_bytes(content[:-9000] + bytes(9000))
    for cut in (one(here, "models/free/*/health-*.json"), one(here, "ladder/*.json")):
        cut.write_text(cut.read_text()[:100])
    one(here, "receipts/tables.*.json").write_text("")
    (here / "results/pairs.csv").write_text("edited")
    status = partonladder(here, "status")
    assert "free: certified; not yet fitted (1 of 2 runs done)" in status
    assert "pinned: certified; fitted" in status
    damaged = contents(here)
    planned = jobs_in(snakemake(here, "--dry-run"))
    assert "good condition" in snakemake(here, "--lint")
    snakemake(here, "--summary")
    assert contents(here) == damaged
    printed = snakemake(here)
    assert jobs_in(printed) == planned
    assert f"{fit.relative_to(here)} is damaged" in printed
    assert jobs_in(printed).keys() == {"", "free"}
    assert not jobs_in(printed)["free"] & {"tune", "l1", "crosscheck"}
    assert (fit.read_bytes(), table_bytes(here)) == (content, before)


def test_a_cut_table_is_published_again_and_the_users_own_files_are_kept(finished, here):
    before = table_bytes(here)
    (here / "results/bands.csv").write_bytes(cut := before["bands.csv"][:999])
    folders = ("figures", "latex", "fits", "pdfs", "lhapdf/mine", "figures/talk", "forecast_data")
    own = [here / "results" / folder / "mine.txt" for folder in folders]
    own.append(here / "results/methods.pdf")
    for path in own:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    assert "bands.csv is not as it was published" in snakemake(here, "--dry-run")
    assert (here / "results/bands.csv").read_bytes() == cut
    assert "results/methods.pdf is in the way" in snakemake(here, "methods", succeeds=False)
    assert "publish" in jobs_in(snakemake(here))[""]
    assert table_bytes(here) == before
    assert [path.read_text() for path in own] == ["mine"] * len(own)
    assert (here / "results/store/edited/1/bands.csv").read_bytes() == cut


def test_a_published_file_is_refused_as_an_input_and_nothing_is_lost(finished, here):
    before = contents(here)
    (here / "link.csv").symlink_to("results/predictions.csv")
    write_config(here, finished | {"datasets": [finished["datasets"][0] | {"table": "link.csv"}]})
    assert "the input link.csv is one of the results" in snakemake(here, succeeds=False)
    assert contents(here) == before


def test_a_failure_while_publishing_leaves_the_earlier_results(finished, here):
    def published():
        return {path: found for path, found in contents(here).items() if "store" not in path.parts}

    before = published()
    write_config(here, finished | {"sampler": finished["sampler"] | {"checkpoint_seconds": 77}})
    (here / "fault").mkdir()
    (here / "fault/sitecustomize.py").write_text(NO_MANIFEST)
    faulty = ("env", f"PYTHONPATH={ROOT / 'workflow'}:{here / 'fault'}", sys.executable)
    printed = command(here, *faulty, "-m", "partonladder", "run", succeeds=False)
    assert "Failed: writing the results" in printed
    assert published() == before


def test_a_crash_leaves_the_others_ranked_and_is_tried_again(finished, here):
    before = table_bytes(here)
    write_config(here, finished | {"health": {"most_runs": 9}})
    (here / "fault").mkdir()
    (here / "fault/sitecustomize.py").write_text(PASSING_FAULT)
    faulty = ("env", f"PYTHONPATH={ROOT / 'workflow'}:{here / 'fault'}", sys.executable)
    printed = command(here, *faulty, "-m", "partonladder", "run", succeeds=False)
    assert "FAILED free: it crashed with ZeroDivisionError" in printed
    assert "Traceback" not in printed
    ladder = Results().table("ladder")
    assert ladder[["model", "status", "weight"]].values.tolist() == [
        ["pinned", "ranked", 1],
        ["free", "crashed", 0],
    ]
    assert not Results().table("bands").query("model == 'average'").complete.any()
    assert "free: crashed with ZeroDivisionError" in partonladder(here, "status")
    planned = jobs_in(snakemake(here, "--dry-run"))
    assert planned.keys() == {"", "free"}
    assert jobs_in(snakemake(here)) == planned
    assert table_bytes(here) == before


def test_a_full_disk_stops_the_run_and_spoils_nothing(finished, here):
    private = ("unshare", "--map-root-user", "--mount")
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("a small file system cannot be mounted here")
    config = finished | {"health": {"runs": 3}, "models": finished["models"][:1]}
    write_config(here, config)
    printed = command(here, *private, "sh", "-c", ON_A_FULL_DISK, ROOT / "Snakefile")
    assert "Error: [Errno 28] No space left" in printed.partition("THERE IS ROOM AGAIN")[0]
    (here / "saved").replace(here / "results")
    assert table_bytes(here) == clean_tables(config)
