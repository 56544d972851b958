"""The record of a published run: what went in, what came out, and what it cost."""

import shutil
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from .. import __version__
from ..files import file_digest, write_json
from ..results.messages.message import MESSAGES
from ..results.reader import MANIFEST
from ..results.tables import TABLES
from .inspection import read_receipts
from .layout import bundle
from .store import Store


def _commit() -> str | None:
    if not (bundle() / ".git").exists() or not shutil.which("git"):
        return None
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    done = subprocess.run(describe, cwd=bundle(), capture_output=True, text=True, check=False)
    return done.stdout.strip() or None


def _digests(folder: Path, paths: Iterable[Path]) -> dict[str, str]:
    return {str(path.relative_to(folder)): file_digest(path) for path in sorted(paths)}


def links_to(inputs: Iterable[str]) -> dict[str, str]:
    """Where each symbolic link on these paths leads. Outer ones come first."""
    paths = {path for name in inputs for path in (Path(name), *Path(name).parents)}
    targets = {path: path.resolve() for path in sorted(paths) if path.is_symlink()}
    return {
        str(path): str(to.relative_to(Path.cwd()) if to.is_relative_to(Path.cwd()) else to)
        for path, to in targets.items()
    }


def write_manifest(folder: Path, store: Store, n_data: int) -> None:
    """Of the results in this folder.

    `Results` holds its files against it, `verify` reruns from it, `status` explains changes by it,
    and `clean` keeps its keys.
    """
    plan = store.plan
    tables = {path for path in folder.glob("*.csv") if path.stem in TABLES}
    readable = {path for pattern in ("*.csv", "*/*.h5", MESSAGES) for path in folder.glob(pattern)}
    manifest = {
        "config": plan.config.model_dump(mode="json"),
        "inputs": plan.inputs.files,
        "links": links_to(plan.inputs.files),
        "versions": {"partonladder": __version__, **plan.versions},
        "commit": _commit(),
        "tables": _digests(folder, tables),
        "files": _digests(folder, readable - tables),
        "key": plan.keys["tables"],
        "n_data": n_data,
        "models": {
            m.name: {"key": m.key, "seed": m.seed, "certificate": m.certificate, "recipe": m.recipe}
            for m in plan.models
        },
        "keys": sorted(store.keys()),
    }
    write_json(folder / MANIFEST, manifest)


def timings(store: Store, outputs: Iterable[str]) -> pd.DataFrame:
    """The CPU time of every job behind these outputs, each after those that it needed.

    The last row is the publishing job that asks, so far: it evolves and writes the LHAPDF sets.
    """
    receipts = read_receipts(store, store.keys())[0].values()
    made_by = {output: receipt for receipt in receipts for output in receipt.outputs}
    names = store.plan.names
    rows = []

    def visit(output: str) -> None:
        if receipt := made_by.get(output):
            for made in receipt.outputs:
                made_by.pop(made, None)
            for needed in receipt.inputs:
                visit(needed)
            rows.append((receipt.rule, names.get(receipt.key), round(receipt.cpu_seconds, 2)))

    for output in outputs:
        visit(output)
    rows.append(("publish", None, round(time.process_time(), 2)))
    return pd.DataFrame(rows, columns=["stage", "model", "cpu_seconds"])
