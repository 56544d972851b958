"""Fit a certified model again at a lower and a higher αs, for the exported sets."""

from model_job import ModelJob
from partonladder.closure.certificate import Tuning
from partonladder.fit.other_alpha_s import RefitMeans
from partonladder.fit.real_fit import Search
from partonladder.theory.fk import Theory

with ModelJob(ladder_shows_crash=False) as job:
    modes = Search.read(job.input("modes")).modes
    steps = Tuning.read(job.input("tuning")).steps
    theories = job.plan.refit_theories(job.model)
    tables = dict(zip(theories, map(Theory.read, job.inputs("other_tables")), strict=True))
    RefitMeans.of(job.tuned_fitter(), steps, modes, tables).write(job.output("means"))
