"""The real chain on the real data, and what is done with its results."""

import contextlib
import io
import itertools
import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from browser import check_report
from documents import blocks
from legibility import faults
from partonladder import figures
from partonladder.api import Results
from partonladder.posterior.pdf_warnings import PdfWarning, silenced
from partonladder.theory.lhapdf import central_member, read_member
from toys import ROOT, partonladder, snakemake, with_lhapdf

QUICK = ("--configfile", ROOT / "config/quick.yaml")
BCDMS = "BCDMS_NC_NOTFIXED_P_EM-F2"
READ_WITH_LHAPDF = """
import json, math, sys, lhapdf
lhapdf.setVerbosity(0)
members = lhapdf.mkPDFs("partonladder_average")
t = [-20.7 + 0.01 * i for i in range(3000)]
x = [1 / (1 + math.exp(-v)) for v in t]
def integral(f): return 0.01 * sum(f(v) * (1 - v) for v in x)
pdf, out = members[0], {"sums": []}
for q in (1.65, 100):
    out["sums"].append([integral(lambda v: v * sum(pdf.xfxQ(v, q).values()))])
    out["sums"][-1] += [integral(lambda v: pdf.xfxQ(i, v, q) - pdf.xfxQ(-i, v, q)) for i in (2, 1)]
out["alpha_s"] = pdf.alphasQ(91.2)
out["values"] = [[m.xfxQ(pid, v, q) for pid, v, q in json.load(open(sys.argv[1]))] for m in members]
print(json.dumps(out))
"""
QUANTITIES_WITH_LHAPDF = """
import math
def simpson(f, low, high, n=200):
    t = [math.log(low) + i * math.log(high / low) / n for i in range(n + 1)]
    weights = [1, *[4, 2] * (n // 2 - 1), 4, 1]
    return (t[1] - t[0]) / 3 * sum(w * f(min(math.exp(v), 1)) for w, v in zip(weights, t))
def quantities(member):
    f = member.xfxQ
    def plus(x): return f(2, x, 2) + f(-2, x, 2) - f(1, x, 2) - f(-1, x, 2)
    tau = (125 / 13600) ** 2
    return [
        f(1, 0.7, 1.65) / f(2, 0.7, 1.65),
        simpson(lambda x: x * plus(x), 1e-6, 1),
        simpson(plus, 0.004, 0.8) / 3,
        simpson(lambda x: f(21, x, 125) * f(21, min(tau / x, 1), 125), tau, 1) / 125**2,
        *(f(pid, x, q) for pid, x, q in given),
    ]
hessian = lhapdf.getPDFSet("partonladder_average_hessian")
values = list(zip(*map(quantities, hessian.mkPDFs())))
errors = [hessian.uncertainty(list(v)) for v in values]
found = [[e.central for e in errors], [e.errsymm for e in errors]]
print(json.dumps([hessian.errorType, *found, hessian.correlation(values[3], values[4])]))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quick")
    printed = snakemake(folder, *QUICK)
    assert "evidence against" in printed
    assert "results/report.html" in printed
    # Its models are rigid, and the terminal must say what that means.
    assert "the average covers too little" in printed
    return folder


def test_the_known_loser_loses_and_presses_on_its_bounds(folder):
    results = Results(folder / "results")
    best, loser = results.table("ladder").itertuples()
    assert (best.model, best.adequate, loser.certified, loser.adequate) == (
        "herapdf",
        True,
        True,
        False,
    )
    assert (best.chi2_min / 648, loser.chi2_min / 648) == pytest.approx((1.044, 5.50), rel=0.02)
    assert loser.delta_log_z < -1000
    audit = results.table("audit").set_index("model")
    assert audit.parameters_on_wall["les_houches"] == 3
    assert audit.wall_gain_chi2["les_houches"] > 100
    assert (audit.log_z - audit.log_z_laplace).abs().max() < 2.5  # 0.2 ± 0.5 over seeds
    assert results.table("pairs").label[0] != "prior-proof"
    momentum = results.table("derived").query(
        "model == 'average' and quantity.str.startswith('momentum')"
    )
    assert momentum["mean"].sum() == pytest.approx(1, abs=1e-4)


def test_a_rigid_form_misses_the_foreign_truths(folder):
    results = Results(folder / "results")
    table = results.table("foreign_truths").set_index(["model", "flavour"])
    # Over seeds these are 0.32 and 0.54, each ± 0.05. The flag's limit for the second is 0.82.
    assert table.coverage68["average", "all"] < 0.55
    assert table.coverage95["average", "all"] < 0.75
    assert table.too_narrow["average", "all"]
    assert results.table("foreign_truths_each").truth.nunique() == 6


def test_the_data_narrow_the_band_of_u_far_more_than_that_of_strangeness(folder):
    bands = Results(folder / "results").table("bands").query("model == 'average' and x == 0.3")
    share = bands.set_index(["q", "flavour"]).prior_share
    assert share[1.65, "u"] < 0.1 < share[1.65, "s"] < 1.4  # 0.8 ± 0.12 over seeds
    assert share[100].isna().all()


def test_running_again_does_nothing(folder):
    assert "Nothing to be done" in snakemake(folder, *QUICK)
    assert "herapdf: certified; fitted" in partonladder(folder, "status", *QUICK)
    assert "sampler live_points 150 → 400" in partonladder(folder, "status")


def test_the_report_in_a_browser(folder):
    text = check_report(folder / "results/report.html")
    assert "herapdf has the highest evidence" in text
    assert "les_houches is inadequate" in text
    assert text.index("No: it is too narrow") < text.index("highest evidence")
    assert text.index("648 points in 4 datasets") < text.index("the average covers too little")
    saved = folder / "results/figures"
    assert {p.stem for p in saved.glob("*.pdf")} == {p.stem for p in saved.glob("*.png")}


def test_the_manuals_figures_show_the_tables_numbers(folder):
    names = {}
    with contextlib.chdir(folder):
        exec("\n".join(blocks("docs/outputs.md", "python", "Figures")), names)
    assert (folder / "bcdms.pdf").exists()
    assert faults(names["ax"].figure) == faults(names["values"].figure) == []
    results = Results(folder)
    derived = results.table("derived").query("model == 'average' and q == 1.65")
    x, drawn = names["ax"].lines[0].get_xydata().T
    d_over_u = derived.query("quantity == 'd/u'").set_index("x")["median"]
    assert drawn == pytest.approx(d_over_u[x], rel=0.01)
    shares = figures.momentum(results, models="average").lines[0].get_xdata()
    assert shares[0] == pytest.approx(
        100 * derived.set_index("quantity")["median"]["momentum g"], abs=0.1
    )
    assert shares.sum() == pytest.approx(100, abs=1)


@pytest.mark.long
def test_the_luminosities_are_those_of_the_draws(folder):
    results = Results(folder)
    axes = figures.luminosities(results, 8000, ratio=False, models="average")
    assert faults(axes["gg"].figure) == []
    mass, drawn = axes["qqbar"].lines[0].get_xydata()[7]
    with silenced():
        draws = results.pdf().luminosity("qqbar", mass, 8000)
    assert drawn == pytest.approx(np.median(draws), rel=0.01)


def test_snakemakes_own_report_has_captions(folder):
    snakemake(folder, "--report", "workflow.html", *QUICK)
    assert "The models ranked by evidence" in (folder / "workflow.html").read_text()


def test_the_manuals_python_examples_run(folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    for section in ("LHAPDF sets", "In a notebook"):
        exec("\n".join(blocks("docs/outputs.md", "python", section)), names)
    assert names["samples"].weight.sum() == pytest.approx(1)
    assert 0.4 < names["band"].loc["average", "median"] < 1.1


@pytest.fixture(scope="module")
def examples(folder):
    """What the examples of docs/quantities.md leave behind."""
    names = {}
    with contextlib.chdir(folder), pytest.warns(PdfWarning, match="outside the data's reach"):
        exec("\n".join(blocks("docs/quantities.md", "python", "Posterior draws")), names)
    return names


def test_the_draws_are_those_of_the_tables(folder, examples):
    results = Results(folder)
    pdf = examples["pdf"]
    row = results.table("derived").query("model == 'average' and x == 0.7 and q == 1.65").iloc[0]
    found = [examples[name] for name in ("low", "median", "high")]
    assert found == pytest.approx([row.lo68, row["median"], row.hi68], rel=0.01)
    rows = results.table("bands").query("model == 'average' and in_data_range and x <= 0.5")
    for flavour, own in rows.groupby("flavour"):
        with silenced():
            assert pdf.xf(flavour, own.x, own.q).mean(axis=0) == pytest.approx(
                own["mean"], rel=1e-3
            )
    fitted = results.table("predictions").query("model == 'average' and dataset == @BCDMS")
    assert pdf.predict(BCDMS).mean(axis=0) == pytest.approx(fitted.theory)
    # The new point lies between measured ones.
    nearby = fitted.query("0.27 < x < 0.36 and 30 < q2 < 80")
    slopes = np.linalg.lstsq(np.c_[nearby.x**0, nearby.x, np.log(nearby.q2)], np.log(nearby.theory))
    assert examples["f2"].mean() == pytest.approx(
        np.exp(slopes[0] @ [1, 0.3, np.log(50)]), rel=0.02
    )


@pytest.mark.long
def test_fitted_points_are_predicted_again_as_new_ones(folder):
    pdf = Results(folder).pdf("herapdf")
    fitted = Results(folder).table("predictions").query("model == 'herapdf' and dataset == @BCDMS")
    again = pdf.predict("f2_proton", x=fitted.x, q2=fitted.q2)
    assert again == pytest.approx(pdf.predict(BCDMS), rel=1e-4)
    assert pdf.predict({"nnpdf": BCDMS, "variant": "legacy_dw"}) == pytest.approx(again, rel=1e-4)


def test_the_lhapdf_library_finds_the_draws_spread_in_the_hessian_set(folder, examples):
    places = list(itertools.product([0.08, 0.23, 0.47, 0.72], [1.65, 7.0, 60.0]))
    pids = [21, 2, 1, -2, -1, 3]
    asked = [(21, 0.01, 125), *((pid, x, q) for pid in pids for x, q in places)]
    kind, central, sd, correlation = with_lhapdf(
        QUANTITIES_WITH_LHAPDF, folder / "results/lhapdf", asked
    )
    draws = [examples[name] for name in ("d_over_u", "momentum", "gottfried", "gg")]
    draws += [examples["pdf"].xf(pid, *np.transpose(places)) for pid in pids]
    draws = np.hstack(draws)
    spread = draws.std(axis=0, ddof=1)
    assert kind == "symmhessian"
    assert np.abs((np.delete(central, 4) - draws.mean(axis=0)) / spread).max() < 0.1
    assert np.delete(sd, 4) == pytest.approx(spread, rel=0.05)
    assert correlation == pytest.approx(examples["correlation"], abs=0.03)
    assert Results(folder).table("hessian_loss").query("in_data_range").loss.max() < 0.02


def test_our_reader_reads_our_own_set(folder):
    rows = (
        Results(folder / "results")
        .table("bands")
        .query("model == 'average' and flavour == 'u' and in_data_range and q == 1.65")
    )
    member = central_member(folder / "results/lhapdf/partonladder_average")
    assert read_member(member, rows.x.to_numpy(), 1.65)[6] == pytest.approx(rows["mean"], rel=0.02)


def test_the_lhapdf_library_loads_the_average(folder, tmp_path):
    if not (python := shutil.which(os.environ.get("PARTONLADDER_LHAPDF_PYTHON", ""))):
        pytest.skip("PARTONLADDER_LHAPDF_PYTHON does not name a Python that has lhapdf")
    pids = {"g": 21, "u": 2, "d": 1, "ubar": -2, "s": 3}
    rows = (
        Results(folder / "results")
        .table("bands")
        .query("model == 'average' and flavour in @pids and x < 0.5")
    )
    assert set(rows.q) == {1.65, 100}
    (tmp_path / "at.json").write_text(
        json.dumps([(pids[r.flavour], r.x, r.q) for r in rows.itertuples()])
    )
    printed = subprocess.check_output(
        [python, "-c", READ_WITH_LHAPDF, tmp_path / "at.json"],
        env={"LHAPDF_DATA_PATH": str(folder / "results/lhapdf")},
        text=True,
    )
    found = json.load(io.StringIO(printed.splitlines()[0]))
    assert np.array(found["sums"]) == pytest.approx(np.array([[1, 2, 1]] * 2), abs=1e-3)
    assert found["alpha_s"] == pytest.approx(0.118, abs=1e-4)
    central, *replicas = np.array(found["values"])
    assert central == pytest.approx(np.mean(replicas, axis=0), rel=1e-4, abs=1e-7)
    sd = np.sqrt(rows.var_within + rows.var_between).to_numpy()
    assert np.abs((central - rows["mean"]) / sd).max() < 5 / np.sqrt(len(replicas))  # of many
    inside = (rows.lo68.to_numpy() < replicas) & (replicas < rows.hi68.to_numpy())
    assert inside.mean() == pytest.approx(0.68, abs=3 * np.sqrt(0.68 * 0.32 / len(replicas)))
