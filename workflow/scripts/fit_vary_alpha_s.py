"""Fit a certified model again at a lower and a higher αs, for the exported sets."""

from model_job import ModelJob
from partonladder.closure.certificate import Tuning
from partonladder.files import NotComputed
from partonladder.fit.other_alpha_s import RefitMeans
from partonladder.fit.real_fit import Search
from partonladder.theory.fk import Theory

with ModelJob(ladder_shows_crash=False) as job:
    search = Search.read(job.input("modes"))
    if not search.outcome.passed:
        raise NotComputed
    steps = Tuning.read(job.input("tuning")).steps
    theories = job.plan.refit_theories(job.model)
    tables = dict(zip(theories, map(Theory.read, job.inputs("other_tables")), strict=True))
    RefitMeans.of(job.tuned_fitter(), steps, search.modes, tables).write(job.output("means"))
