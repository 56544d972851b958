"""The whole workflow against that of the last release. It needs this project's git history."""

import os
import shutil
import subprocess
from pathlib import Path

from toys import ROOT, command, environment

from .problems import header, row

RELEASE = "aabb267"


def start(folder, source, config):
    """One run on one core, with that source's library and its config of this name."""
    folder.mkdir()
    if reference := os.environ.get("PARTONLADDER_REFERENCE"):
        (folder / "tables").symlink_to(Path(reference, "tables"))
    words = ["--snakefile", source / "Snakefile", "--configfile", source / f"config/{config}.yaml"]
    with (folder / "printed.txt").open("w") as printed:
        return subprocess.Popen(
            ["snakemake", *words, "--cores", "1"],
            cwd=folder,
            env=environment() | {"PYTHONPATH": str(source / "workflow")},
            stdout=printed,
            stderr=printed,
        )


def megabytes(folder):
    """A file with two names counts once."""
    return sum({s.st_ino: s.st_size for s in map(Path.stat, folder.rglob("*"))}.values()) / 1e6


def against_the_release(args):
    """The two runs go side by side, so that a shared machine's changes of speed meet them alike."""
    old = Path("release").resolve()
    old.mkdir()
    command(ROOT, "git", "archive", "--output", old / "source.tar", RELEASE)
    shutil.unpack_archive(old / "source.tar", old)
    header("config", "code", "CPU s", "over the release's", "results, MB", "largest job, MB")
    for config in args.configs:
        sources = {RELEASE: old, "today": ROOT}
        folders = {name: Path(f"{config}-{name}") for name in sources}
        runs = {name: start(folders[name], source, config) for name, source in sources.items()}
        seconds = {}
        for name, process in runs.items():
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0, (folders[name] / "printed.txt").read_text()[-3000:]
            seconds[name] = usage.ru_utime + usage.ru_stime
            cost = f"{seconds[name]:.0f}", f"{seconds[name] / seconds[RELEASE]:.2f}"
            sizes = megabytes(folders[name] / "results"), usage.ru_maxrss / 1e3
            row(config, name, *cost, *(f"{size:.0f}" for size in sizes))
