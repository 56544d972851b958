"""Fit the studied model by the Hessian and the replica method, to real and to pseudo-data."""

from itertools import chain

from model_job import ModelJob, computed
from partonladder.closure.experiments import l1_name
from partonladder.coverage.fits import read_fits
from partonladder.coverage.truths import Truths
from partonladder.inference.fit import Fit
from partonladder.posterior.draws import Draws
from partonladder.results.table_set import TableSet
from partonladder.studies import methods

with ModelJob(ladder_shows_crash=False) as job:
    draws = Draws.read(job.input("draws"))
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
        "bands": methods.band_table(fitter, job.config.studies, draws),
    }
    TableSet(tables).write(job.output("tables"))
