"""The tolerance on real data: what it does to the bands, and the shortcuts against refits.

The fits here are single runs, with no certificate and no second opinion.
"""

import os
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from chain import Chain
from partonladder.api import Results
from partonladder.config import TheoryConfig
from partonladder.coverage.truths import from_tables, probe_x
from partonladder.data.experiments import experiments
from partonladder.inference.nested.sampling import generator
from partonladder.inference.quantiles import bands
from partonladder.likelihood.tolerance import Tolerance, flexible_fit
from partonladder.posterior.unseen import given_the_rest
from partonladder.ranking.explain import mode_of
from partonladder.ranking.held_out import held_out
from partonladder.studies.future import Foreseen, future_rows
from partonladder.theory.fk import FLAVOURS, named_curves
from partonladder.theory.lhapdf_set import LhapdfSet
from partonladder.theory.settings import Settings
from toys import reference, shipped

STEPS = 4
LEADING = "gaussian_process"


def fitted(fitter, problem):
    """A run on this problem, and equally weighted draws of the parameters."""
    fitter = replace(fitter, model=replace(fitter.model, problem=problem))
    run = fitter.sample("real", fitter.likelihood(), STEPS)
    return run, fitter.model.prior.theta(run.z[run.draws(1024, generator(0))])


def published_run():
    if not (folder := os.environ.get("PARTONLADDER_RESULTS")):
        pytest.skip("PARTONLADDER_RESULTS does not hold the full path of a results folder")
    return Results(folder)


def measured(problem):
    return Tolerance.of(problem, flexible_fit(problem), problem.corrections)


def planted_tolerances(config="global", tries=20):
    """On the real kinematics and errors, with published protons as the truth."""
    problem = Chain(shipped(config)).problem
    protons = from_tables(problem, 1.65)
    ends = np.cumsum([len(dataset) for dataset in problem.datasets])[:-1]
    for planted, count in ((1.0, tries), (2.5, tries // 4)):
        covariance = replace(problem, tolerance=planted).covariance
        for index in range(count):
            proton = protons[index % len(protons)]
            data = np.split(proton.prediction + covariance.noise(generator(planted, index)), ends)
            # The multiplicative errors are stored as shares of the values, which must keep them.
            datasets = [_with_values(*pair) for pair in zip(problem.datasets, data, strict=True)]
            found = measured(replace(problem.stated, datasets=datasets))
            yield {"planted": planted, "truth": proton.name, "found": found.chosen("auto")}


def _with_values(dataset, value):
    ratio = (value / dataset.value)[:, None]
    return replace(
        dataset,
        value=value,
        independent=dataset.independent * np.where([False, True], ratio, 1),
        shifts=dataset.shifts * np.where(dataset.multiplicative, ratio, 1),
    )


def band_widths(config="global-lhc"):
    """The 68% band over that at the stated errors, in the geometric mean over flavours and x."""
    chain = Chain(shipped(config))
    fitter = chain.fitter(chain.models[LEADING])
    problem = fitter.model.problem
    by_dataset = measured(replace(problem.stated, experiments=()))
    each = replace(
        problem, tolerance=by_dataset.chosen("auto"), tolerance_sources=by_dataset.sources
    )
    stated = None
    for errors, own in (
        ("stated", problem.stated),
        ("by experiment", problem),
        ("by dataset", each),
    ):
        xf = fitter.model.curves(probe_x(problem), fitted(fitter, own)[1])
        band = bands(np.stack(list(named_curves(xf).values()), axis=1))
        width = np.exp(np.log(band["hi68"] - band["lo68"]).mean())
        stated = stated or width
        yield {"errors": errors, "tolerance": own.tolerance, "width": width / stated}


def held_out_refits(config="global", names=("BCDMS", "NMC", "HERA", "CHORUS", "E866")):
    """The linearised figures of held_out.csv, beside those of a refit without that experiment."""
    chain = Chain(shipped(config))
    fitter = chain.fitter(chain.models[LEADING])
    model = fitter.model
    problem = model.problem
    whole, theta = fitted(fitter, problem)
    curves = np.hstack(list(named_curves(model.evaluate(theta)[0]).values()))
    groups = [experiments(chain.config.datasets)[name] for name in names]
    linear = held_out(model, mode_of(fitter.likelihood(), whole), groups)
    for name, group, found in zip(names, groups, linear, strict=True):
        rest = problem.only([i for i in range(len(problem.datasets)) if i not in group])
        run, theta = fitted(fitter, rest)
        xf, predictions = model.evaluate(theta)
        others = np.hstack(list(named_curves(xf).values()))
        is_new = problem.rows_of(group)
        unwidened = replace(problem, tolerance_sources=problem.tolerance_sources * ~is_new[:, None])
        refit = given_the_rest(unwidened.covariance, is_new, predictions - problem.data)
        yield {
            "experiment": name,
            "chi2_linear": found.chi2 / found.n_data,
            "chi2_refit": refit.chi2_per_point_with_pdf,
            "pull_linear": found.pull,
            "pull_refit": (
                np.abs(curves.mean(axis=0) - others.mean(axis=0)) / others.std(axis=0)
            ).max(),
            "log_predictive_linear": found.log_predictive,
            "log_predictive_refit": whole.log_z + problem.log_g - run.log_z - rest.log_g,
        }


def future_tests(config="global-lhc", results=None):
    """The future tests, against this run or else that in PARTONLADDER_RESULTS."""
    chain = Chain(shipped(config))
    final = (results or published_run()).pdf()
    names = experiments(chain.config.datasets)
    for (part, as_stated), models in chain.plan.earlier.items():
        fits, log_z = [], []
        for planned in models:
            fitter = chain.fitter(planned)
            run = fitter.sample("real", fitter.likelihood(), STEPS)
            whole = replace(fitter.model, problem=chain.whole_problem(planned))
            fits.append(Foreseen.of(whole, planned.subset, run, generator(0)))
            log_z.append(run.log_z)
        average = Foreseen.average(fits, softmax(log_z))
        fit = {"part": part, "errors": "stated" if as_stated else "tolerance"}
        for row in future_rows(average, whole.problem, planned.subset, names, final):
            yield fit | {"tolerance": whole.problem.tolerance} | row


def gluon_and_top():
    """The default run in PARTONLADDER_RESULTS, against a cross section and NNPDF4.0's gluon."""
    pdf = published_run().pdf()
    top = {"nnpdf": "CMS_TTBAR_7TEV_TOT_X-SEC", "variant": "legacy"}
    (point,) = pdf.confront(top, tables=reference("tables")).points.itertuples()
    x = np.geomspace(0.07, 0.7, 40)
    published = LhapdfSet.open(reference("public/NNPDF40_nnlo_as_01180"))
    gluon = published.at_q0(x, Settings.of(TheoryConfig()))[FLAVOURS.index("g")]
    band = bands(pdf.xf("g", x))
    held = ((band["lo95"] <= gluon) & (gluon <= band["hi95"])).mean()
    yield {key: getattr(point, key) for key in ("data", "sigma", "theory", "pdf_error", "pull")} | {
        "gluon_held95": held
    }


EXPERIMENTS = [future_tests, gluon_and_top, planted_tolerances, band_widths, held_out_refits]
