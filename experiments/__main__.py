"""Repeat the measurements behind the manual's tables. Each is written as NAME.csv.

An experiment yields the rows of its table. tests/validation/ holds those rows to their limits.
"""

import argparse
import contextlib
import os
import tempfile
from pathlib import Path

import partonladder  # noqa: F401  (before NumPy, since it sets the threads)

# isort: split
import pandas as pd
import pytest

from . import coverage, evidence, forecast, gates, global_data, global_set, theory, tolerance

EXPERIMENTS = {
    experiment.__name__: experiment
    for module in (evidence, gates, coverage, theory, forecast, global_data, global_set, tolerance)
    for experiment in module.EXPERIMENTS
}

parser = argparse.ArgumentParser("make experiments FLAGS=...", description=__doc__)
parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
parser.add_argument("--into", type=Path, default=Path("build/experiments"))
args = parser.parse_args()
into = args.into.absolute()
into.mkdir(parents=True, exist_ok=True)
if folder := os.environ.get("PARTONLADDER_REFERENCE"):
    os.environ["PARTONLADDER_REFERENCE"] = os.path.abspath(folder)
for name in args.only:
    rows = []
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        try:
            for row in EXPERIMENTS[name]():  # some take hours, so each row is saved as it comes
                rows.append(row)
                pd.DataFrame(rows).to_csv(into / f"{name}.csv", index=False)
        except pytest.skip.Exception as lack:
            print(f"{name} is skipped: {lack}\n")
            continue
    print(into / f"{name}.csv", pd.DataFrame(rows).to_string(index=False), "", sep="\n", flush=True)
