"""Draw the manual's pictures from a results folder. By default, those of the default run.

theories needs config/theory.yaml; proton and global_bands, config/global-lhc.yaml with NNPDF4.0
in `bands.compare`; methods, that study; and tutorial, the tutorial's run.
"""

import argparse
import shutil
from pathlib import Path

import matplotlib

from partonladder import figures
from partonladder.api import Results

DPI = 200
SHOWN = ["uv", "dv", "ubar", "dbar", "s", "g"]
# Each gives one of the picture's axes.
DRAWINGS = {
    "bands": lambda run: figures.pdfs(run, flavours=SHOWN)["g"],
    "ladder": lambda run: figures.ladder(run)[0],
    "certificate": lambda run: figures.certificate(run, max(run.weights, key=run.weights.get))[0],
    "foreign_truths": lambda run: figures.foreign_coverage(run)[0],
    "theories": figures.theories,
    "proton": figures.proton,
    "global_bands": lambda run: figures.pdfs(run, models="average", flavours=SHOWN)["g"],
    "tutorial": lambda run: figures.flavour_ratio(
        run, "d/u", xscale="linear", models=["average", "falling", "level"]
    ),
}
PICTURES = [*DRAWINGS, "methods"]


def write_picture(results, name, folder):
    path = folder / f"{name}.png"
    if name == "methods":  # the study draws it
        shutil.copyfile(results.folder / path.name, path)
    else:
        with matplotlib.rc_context(figures.STYLE):
            DRAWINGS[name](results).figure.savefig(path, dpi=DPI)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("make pictures FLAGS=...", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PICTURES, default=PICTURES[:4])
    parser.add_argument("--results", type=Results, default="results")
    parser.add_argument("--into", type=Path, default=Path("docs/figures"))
    args = parser.parse_args()
    for name in args.only:
        write_picture(args.results, name, args.into)
