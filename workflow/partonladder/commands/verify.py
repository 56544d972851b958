"""Rerun from a manifest in a clean folder, and compare the tables."""

import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from pathlib import Path

from .. import __version__
from ..files import digest, file_digest
from ..provenance.layout import MANIFEST, RESULTS
from .rerun_folder import ROOT, prepare, read_manifest

HELP = "rerun from a manifest, with the code of its forms, and compare the tables"
SECONDS_TO_STOP = 10

IDENTICAL = "identical"
CONSISTENT = "consistent within the stated errors"
UNJUDGED = "not identical; it states no errors, so see the tables that do"
DIFFERENT = "different"


def _cores(text: str) -> str:
    if text != "all" and not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError("give a positive whole number, or all")
    return text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, nargs="?", default=MANIFEST)
    parser.add_argument("--into", type=Path, help="an empty folder for the rerun")
    parser.add_argument("--cores", type=_cores, default="all")


def execute(args: Namespace) -> int:
    manifest = args.manifest / MANIFEST.name if args.manifest.is_dir() else args.manifest
    recorded = read_manifest(manifest)
    _name_other_versions(recorded["versions"])
    folder = args.into or Path(tempfile.mkdtemp(prefix="partonladder-verify-"))
    work = prepare(manifest, folder)
    _warn_of_code(recorded["inputs"])
    # With -P, no module is taken from the current folder, which may be the archive.
    run = [sys.executable, "-P", "-m", "partonladder", "run"]
    # A refused model fails the run, yet its tables can still be compared.
    subprocess.call([*run, "--directory", str(work), "--cores", args.cores])
    verdicts = compare(manifest, work / RESULTS)
    for name, verdict in verdicts.items():
        print(f"{name}: {verdict}")
    print(f"The rerun is in {work}.")
    return int(any(verdict.startswith(DIFFERENT) for verdict in verdicts.values()))


def _warn_of_code(inputs: Iterable[str]) -> None:
    """A user's form is a program. At a terminal, there is time to stop."""
    code = [name for name in inputs if name.endswith(".py")]
    print(
        "verify will now run any code that the archive or the manifest names, with your rights:"
        f" {', '.join(map(ascii, code)) or 'it lists no Python file'}. Go on only if you trust it.",
        flush=True,
    )
    if code and sys.stdout.isatty():
        print(f"Ctrl-C in the next {SECONDS_TO_STOP} s stops before any of it runs.", flush=True)
        time.sleep(SECONDS_TO_STOP)


def _name_other_versions(recorded: dict[str, str]) -> None:
    from ..provenance.code import installed_versions

    installed = {"partonladder": __version__} | installed_versions()
    for name, version in installed.items():
        if recorded.get(name) != version:
            print(f"{name} is {version} here, and was {recorded.get(name)}.", flush=True)


def _verdict(name: str, recorded: str, old: Path, new: Path) -> str:
    from .table_agreement import KEYS, agree  # pandas would slow the start of every command

    if not new.is_file():
        return f"{DIFFERENT}: the rerun did not write it"
    if old.is_file() and file_digest(old) != recorded:
        return f"{DIFFERENT}: {old} has changed since the manifest was written"
    # A dataset without a name is called by its path, which the rerun may have had to move.
    if recorded in (file_digest(new), digest(new.read_bytes().replace(f"{ROOT}/".encode(), b"/"))):
        return IDENTICAL
    if not old.is_file():
        return f"{DIFFERENT}, and {old} is not there to compare with"
    if name not in KEYS:
        return UNJUDGED
    return CONSISTENT if agree(name, old, new) else DIFFERENT


def compare(manifest_path: Path, rerun: Path) -> dict[str, str]:
    """A verdict on each table that the manifest lists."""
    tables = read_manifest(manifest_path)["tables"]
    return {
        name: _verdict(name, recorded, manifest_path.parent / name, rerun / name)
        for name, recorded in tables.items()
    }
