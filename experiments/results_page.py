"""Write the tables of docs/results.md from finished runs.

A table lies between `<!-- NAME RUN ... -->` and `<!-- end -->`. The function of that name makes it
again if all its runs are given. The sentences around it are not changed, so read them afterwards.
"""

import argparse
import re
from pathlib import Path

import partonladder  # noqa: F401  (before NumPy, since it sets the threads)

# isort: split
import pandas as pd

from partonladder.api import Results
from partonladder.posterior.pdf_warnings import silenced

from . import global_set, tolerance

PAGE = Path(__file__).parent.parent / "docs/results.md"
BLOCK = re.compile(r"^(<!-- (?!end)(.+?) -->\n).*?^(<!-- end -->)", re.DOTALL | re.MULTILINE)
RUNS = {
    "default": "`config.yaml`",
    "global": "`global.yaml`",
    "global-lhc": "`global-lhc.yaml`",
    "alpha-s": "`alpha-s.yaml`",
}
FLAVOURS = {"g": "g", "uv": "u_v", "dv": "d_v", "ubar": "ū", "dbar": "d̄", "s": "s", "sbar": "s̄"}


def with_error(value, error):
    """To the error's first two digits."""
    decimals = max(0, 1 - int(f"{error:.1e}".partition("e")[2]))
    return f"{value:.{decimals}f} ± {error:.{decimals}f}"


def ladder(runs):
    for run, results in runs.items():
        for row in results.ranked.itertuples():
            yield ({"Data": RUNS[run]} if len(runs) > 1 else {}) | {
                "Model": row.model,
                "Parameters": row.n_params,
                "ln Z": f"{row.log_z:.2f} ± {row.log_z_err:.2f}",
                "Second opinion": f"{row.log_z_second_opinion:.2f}",
                "Weight": f"{row.weight:.2f}",
                "T": f"{row.tolerance:g}",
                "χ²/N": f"{row.chi2_min / row.n_data:.3f}",
                "With T": f"{row.chi2_judged / row.n_data:.3f}",
                "Adequate": "yes" if row.adequate else "no",
            }


def partons(runs):
    (pdf,) = (results.pdf() for results in runs.values())
    x = [0.001, 0.01, 0.1, 0.3]
    rows = []
    for flavour, label in FLAVOURS.items():
        low, median, high = pd.DataFrame(pdf.xf(flavour, x)).quantile([0.16, 0.5, 0.84]).to_numpy()
        theirs = global_set.nnpdf40(pdf).xf(flavour, x)[0]
        cells = zip(x, map(with_error, median, (high - low) / 2), theirs, strict=True)
        rows.append({"": label} | {f"x = {at}": f"{ours} ({own:.3g})" for at, ours, own in cells})
    return rows


def coverage(runs):
    for run, results in runs.items():
        planted = results.rows("foreign_truths", model="average").set_index("flavour")
        overall, each = planted.loc["all"], planted.drop("all")
        low68, low95 = each.coverage68.idxmin(), each.coverage95.idxmin()
        held = pd.DataFrame(global_set.beside_nnpdf(results))
        yield {
            "Data": RUNS[run],
            "Planted protons": f"{overall.coverage68:.2f}, {overall.coverage95:.2f}",
            "Their weakest flavour": f"{each.coverage68[low68]:.2f} ({FLAVOURS.get(low68, low68)}),"
            f" {each.coverage95[low95]:.2f} ({FLAVOURS.get(low95, low95)})",
            "The hardest of them": f"{overall.worst_coverage68:.2f} ({overall.worst_truth})",
            "NNPDF4.0, in the real fit": f"{held.held68.mean():.2f}, {held.held95.mean():.2f}",
        }


def luminosities(runs):
    (results,) = runs.values()
    for channel, rows in pd.DataFrame(global_set.luminosities(results)).groupby("channel"):
        yield {"": channel.replace("qbar", "q̄")} | {
            f"{row.mass:g} GeV": with_error(row.over_nnpdf, row.over_nnpdf * row.error)
            for row in rows.itertuples()
        }


def cross_sections(runs):
    found = {run: global_set.cross_sections(results) for run, results in runs.items()}
    for rows in zip(*found.values(), strict=True):
        first = rows[0]
        ours = {
            RUNS[run]: with_error(row["theory"], row["pdf_error"])
            for run, row in zip(found, rows, strict=True)
        }
        measured = with_error(first["data"], first["sigma"])
        yield {
            "": first["process"],
            "Measured": measured,
            **ours,
            "NNPDF4.0": f"{first['nnpdf']:.4g}",
        }


def future_tests(runs):
    for run, results in runs.items():
        for row in tolerance.future_tests(run, results):
            if row["experiment"] == "all":
                yield {
                    "Earlier data": row["part"],
                    "T": f"{row['tolerance']:g}",
                    "χ²/N of the later data": f"{row['chi2_per_point_with_pdf']:.2f}",
                    "Final median in the 68% band": f"{row['coverage68']:.2f}",
                    "In the 95% band": f"{row['coverage95']:.2f}",
                }


def sets(runs):
    (results,) = runs.values()
    for row in global_set.exported_sets(results):
        yield {
            "Set": f"`{row['set']}`",
            "`ErrorType`": f"`{row['error_type']}`",
            "Members": row["members"],
            "LHAPDF's error over the draws'": "{median:.3f} ({least:.2f} to {most:.2f})".format(
                **row
            ),
            "Replicas that are ever negative": f"{row['negative']:.0%}".replace("nan%", ""),
        }


def alpha_s(runs):
    (results,) = runs.values()
    rows = results.rows("theory_parameters", quantity="alpha_s").drop_duplicates("model")
    for row in rows.itertuples():
        weight = results.weights.get(row.model, 1)
        yield {
            "Model": row.model,
            "Weight": f"{weight:.2f}",
            "αs(M_Z)": with_error(row.mean, row.sd),
        }


TABLES = {
    table.__name__: table
    for table in (
        ladder,
        partons,
        coverage,
        luminosities,
        cross_sections,
        future_tests,
        sets,
        alpha_s,
    )
}


def as_markdown(rows):
    """The first column is text, and the others are numbers."""
    rows = list(rows)
    lines = [rows[0], ["---", *["--:"] * (len(rows[0]) - 1)], *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def rewritten(page, runs, names):
    def table(block):
        name, *needed = block[2].split()
        if name not in names or not set(needed) <= set(runs):
            return block[0]
        return block[1] + as_markdown(TABLES[name]({run: runs[run] for run in needed})) + block[3]

    return BLOCK.sub(table, page)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("make results-page FLAGS=...", description=__doc__)
    for run in RUNS:
        parser.add_argument(f"--{run}", dest=run, type=Results, metavar="RESULTS")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES)
    args = vars(parser.parse_args())
    given = {run: args[run] for run in RUNS if args[run]}
    for name in args["only"]:  # one by one, since some take minutes
        with silenced():  # the page says where the data end
            PAGE.write_text(rewritten(PAGE.read_text(), given, [name]))
