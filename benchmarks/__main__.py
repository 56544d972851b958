"""Benchmarks, on one core and side by side. Each writes its table as NAME.md."""

import argparse
import contextlib
import os
import tempfile
from pathlib import Path

import partonladder  # noqa: F401  (first, since it sets the threads)

from . import device, previews, problems, release, samplers, scaling

PARTS = {
    "samplers": samplers.compare,
    "baseline": samplers.against_baseline,
    "calls": scaling.calls,
    "global": scaling.global_calls,
    "alpha_s": scaling.alpha_s_calls,
    "limit": scaling.limit,
    "device": lambda _: device.against_one_core(problems.model("msht20")),
    "reduction": scaling.reduction,
    "planning": scaling.planning,
    "preview": previews.against_a_run,
    "release": release.against_the_release,
}
parser = argparse.ArgumentParser("make bench FLAGS=...", description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=[p for p in PARTS if p != "device"])
parser.add_argument("--problems", nargs="+", default=["msht20", "global"], help="forms, or global")
parser.add_argument(
    "--particles", type=int, default=1000, help="of the SMC that gives the right ln Z"
)
parser.add_argument("--configs", nargs="+", default=["config", "global"], help="for the release")
parser.add_argument("--samplers", nargs="+", help="partonladder, or those of peers.PEERS")
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument(
    "--cap", type=float, default=900, help="CPU seconds for each peer on each problem"
)
parser.add_argument("--into", type=Path, default=Path("build/benchmarks"))
args = parser.parse_args()
into = args.into.absolute()
into.mkdir(parents=True, exist_ok=True)
if folder := os.environ.get("PARTONLADDER_REFERENCE"):
    os.environ["PARTONLADDER_REFERENCE"] = os.path.abspath(folder)
with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    for part in args.only:
        table = into / f"{part}.md"
        with table.open("w") as file, contextlib.redirect_stdout(file):
            PARTS[part](args)
        print(table, table.read_text(), sep="\n", flush=True)
