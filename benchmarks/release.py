"""The whole workflow against release 0.1.0's. It needs this project's git history."""

import os
import shutil
import subprocess
from pathlib import Path

from toys import ROOT, command, environment

from .problems import header, row

RELEASE = "1dc5321"


def start(folder, source, config):
    """One run on one core, with that source's library and nothing that today's sets."""
    (folder / "config").mkdir(parents=True)
    shutil.copy(config, folder / "config/config.yaml")
    variables = {key: value for key, value in environment().items() if "MALLOC_" not in key}
    with (folder / "printed.txt").open("w") as printed:
        return subprocess.Popen(
            ["snakemake", "--snakefile", source / "Snakefile", "--cores", "1"],
            cwd=folder,
            env=variables | {"PYTHONPATH": str(source / "workflow")},
            stdout=printed,
            stderr=printed,
        )


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6


def against_the_release(_):
    """The runs go side by side, so that a shared machine's changes of speed meet them alike."""
    old = Path("release").resolve()
    old.mkdir()
    command(ROOT, "git", "archive", "--output", old / "source.tar", RELEASE)
    shutil.unpack_archive(old / "source.tar", old)
    entrants = {
        "release, its default": (old, old / "config/config.yaml"),
        "today, the release's default": (ROOT, old / "config/config.yaml"),
        "today, today's default": (ROOT, ROOT / "config/config.yaml"),
    }
    folders = {name: Path(f"run-{i}") for i, name in enumerate(entrants)}
    runs = {name: start(folders[name], *entrants[name]) for name in entrants}
    header("code and config", "CPU s", "over the release's", "MB", "of which LHAPDF sets")
    seconds = []
    for name, process in runs.items():
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, (folders[name] / "printed.txt").read_text()[-3000:]
        seconds.append(usage.ru_utime + usage.ru_stime)
        results = folders[name] / "results"
        sizes = (f"{megabytes(folder):.0f}" for folder in (results, results / "lhapdf"))
        row(name, f"{seconds[-1]:.0f}", f"{seconds[-1] / seconds[0]:.2f}", *sizes)
