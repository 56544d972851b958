"""The average of a finished run, as a PDF set: beside NNPDF4.0, and through the LHAPDF library.

By default the run is that in PARTONLADDER_RESULTS. results_page.py prints these rows in the manual.
"""

from dataclasses import replace

import numpy as np

from chain import Chain
from partonladder.coverage.truths import PROBES, probe_x
from partonladder.inference.quantiles import bands
from partonladder.posterior.evolved import X_MIN
from partonladder.posterior.pdf import Pdf
from partonladder.theory.fk import named_curves
from partonladder.theory.lhapdf_set import LhapdfSet
from partonladder.theory.settings import Settings
from toys import reference, shipped, with_lhapdf

from .tolerance import fitted, published_run

FLAVOURS = ("g", "u", "ubar", "d", "dbar", "s", "sbar", "uv", "dv")
# By the dataset in nnpdf-data: the name of each of its points, and the unit's size in pb.
TOTALS = {
    "ATLAS_DY_13TEV_TOT": (["W⁻ at 13 TeV", "W⁺ at 13 TeV", "Z at 13 TeV"], 1e-3),
    "CMS_TTBAR_7TEV_TOT_X-SEC": (["top pairs at 7 TeV"], 1),
    "CMS_TTBAR_8TEV_TOT_X-SEC": (["top pairs at 8 TeV"], 1),
    "CMS_TTBAR_13TEV_TOT_X-SEC": (["top pairs at 13 TeV"], 1),
}
PARTONS = [-5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 21]
IN_LHAPDF = """
name, points = given
pdfs = lhapdf.getPDFSet(name)
members = pdfs.mkPDFs()
values = [[member.xfxQ(*point) for member in members] for point in points]
errors = [pdfs.uncertainty(row) for row in values]
print(json.dumps([pdfs.errorType, values, [error.errsymm for error in errors]]))
"""


def nnpdf40(pdf):
    """Its centre at q0, as a single draw with the theory of this run."""
    ours = pdf.posteriors[0].first(1)
    published = LhapdfSet.open(reference("public/NNPDF40_nnlo_as_01180"))
    xf = published.at_q0(ours.x.clip(X_MIN), Settings.of(ours.theory_config))
    return replace(Pdf.stacked({"NNPDF4.0": replace(ours, xf=xf[None])}), datasets=pdf.datasets)


def beside_nnpdf(results=None):
    """The share of the data's range, evenly in ln x, where each band holds its centre at q0."""
    pdf = (results or published_run()).pdf()
    theirs = nnpdf40(pdf)
    x = np.geomspace(*pdf.x_range, PROBES)
    rows = []
    for flavour in FLAVOURS:
        band, centre = bands(pdf.xf(flavour, x)), theirs.xf(flavour, x)[0]
        held = {n: (band[f"lo{n}"] <= centre) & (centre <= band[f"hi{n}"]) for n in (68, 95)}
        rows.append({"flavour": flavour, "held68": held[68].mean(), "held95": held[95].mean()})
    return rows


def luminosities(results=None, masses=(80.4, 125.0, 1000.0, 3000.0)):
    """At 13.6 TeV: the 68% half-width over the median, and that median over NNPDF4.0's."""
    pdf = (results or published_run()).pdf()
    rows = []
    for channel in ("gg", "qg", "qqbar"):
        band = bands(pdf.luminosity(channel, masses))
        errors = (band["hi68"] - band["lo68"]) / 2 / band["median"]
        ratios = band["median"] / nnpdf40(pdf).luminosity(channel, masses)[0]
        rows += [
            {"channel": channel, "mass": mass, "error": error, "over_nnpdf": ratio}
            for mass, error, ratio in zip(masses, errors, ratios, strict=True)
        ]
    return rows


def cross_sections(results=None):
    """In pb. Those of W and Z are ATLAS's, times the branching to leptons within its cuts."""
    pdf = (results or published_run()).pdf()
    entries = [entry for entry in shipped("global-lhc")["datasets"] if entry["nnpdf"] in TOTALS]
    tables = reference("tables")
    points = pdf.confront(entries, tables).points
    configs, datasets = pdf._read(entries, tables)
    points["nnpdf"] = nnpdf40(pdf).predict_datasets(configs, datasets, tables)[0]
    labels = [(name, TOTALS[e["nnpdf"]][1]) for e in entries for name in TOTALS[e["nnpdf"]][0]]
    sizes = points[["data", "sigma", "theory", "pdf_error", "nnpdf"]]
    return [
        {"process": name, **(unit * row)}
        for (name, unit), (_, row) in zip(labels, sizes.iterrows(), strict=True)
    ]


def exported_sets(results=None):
    """What the LHAPDF library makes of each set, at 10 and 100 GeV and x from 1e-4 to 0.5."""
    results = results or published_run()
    pdf = results.pdf()
    x, q = (grid.ravel() for grid in np.meshgrid(np.geomspace(1e-4, 0.5, 30), [10.0, 100.0]))
    points = [(pid, *at) for pid in PARTONS for at in zip(x.tolist(), q.tolist(), strict=True)]
    draws = np.hstack([pdf.xf(pid, x, q) for pid in PARTONS])
    inside = np.array([pdf.x_range[0] <= point[1] for point in points])
    rows = []
    for folder in sorted((results.folder / "lhapdf").iterdir()):
        kind, values, errors = with_lhapdf(IN_LHAPDF, folder.parent, [folder.name, points])
        ratios = (errors / draws.std(axis=0, ddof=1))[inside]
        values = np.array(values)
        replicas = values[:, 1 : 1 + results.config.lhapdf.replicas]
        rows.append(
            {
                "set": folder.name,
                "error_type": kind,
                "members": values.shape[1],
                "negative": (replicas < 0).any(axis=0).mean() if "replicas" in kind else np.nan,
                **dict(
                    zip(("least", "median", "most"), np.quantile(ratios, [0, 0.5, 1]), strict=True)
                ),
            }
        )
    return rows


def process_sizes(config="global", sizes=(10, 20)):
    """The Gaussian process with ever more knots. `width` is the 68% band's geometric mean."""
    models = [
        {"name": f"size{n}", "form": "gaussian_process", "options": {"size": n}, "charm": True}
        for n in sizes
    ]
    chain = Chain(shipped(config) | {"models": models, "sampler": {"live_points": 300}})
    for size, planned in zip(sizes, chain.plan.models, strict=True):
        fitter = chain.fitter(planned)
        model = fitter.model
        run, theta = fitted(fitter, model.problem)
        xf = model.curves(probe_x(model.problem), theta)
        band = bands(np.stack(list(named_curves(xf).values()), axis=1))
        width = np.exp(np.log(band["hi68"] - band["lo68"]).mean())
        yield {"size": size, "parameters": model.dimension, "log_z": run.log_z, "width": width}


EXPERIMENTS = [beside_nnpdf, luminosities, cross_sections, exported_sets, process_sizes]
