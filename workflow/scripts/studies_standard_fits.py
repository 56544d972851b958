"""Fit the studied model by the Hessian and the replica method, to real and to pseudo-data."""

from itertools import chain

from model_job import ModelJob, computed
from partonladder.closure.experiments import l1_name
from partonladder.coverage.fits import read_fits
from partonladder.coverage.truths import Truths
from partonladder.files import write_text
from partonladder.inference.fit import Fit
from partonladder.posterior.record import Posterior
from partonladder.results.formats import as_csv
from partonladder.studies import methods

with ModelJob(ladder_shows_crash=False) as job:
    posterior = Posterior.read(job.input("posterior"))
    fitter = job.fitter()
    stored = {path.stem: path for batch in job.inputs("l1") for path in computed(batch).iterdir()}
    names = [l1_name(index, {}) for index in range(job.config.closure.realisations)]
    experiments = methods.closure_experiments(fitter, (Fit.read(stored[name]) for name in names))
    if job.inputs("truths"):
        truths = Truths.read(job.input("truths"))
        fits = read_fits(computed(job.input("foreign")), truths)
        experiments = chain(experiments, methods.foreign_experiments(truths, fits))
    tables = {
        "coverage": methods.coverage_table(fitter, job.config.studies, experiments),
        "bands": methods.band_table(fitter, job.config.studies, posterior),
    }
    for name, table in tables.items():
        write_text(job.output("tables") / f"{name}.csv", as_csv(table))
