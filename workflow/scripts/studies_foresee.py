"""Predict all the data from one model's fit to an earlier part of them."""

from model_job import ModelJob
from partonladder.files import NotComputed
from partonladder.fit.health import Health
from partonladder.inference.fit import Fit
from partonladder.inference.nested.sampling import generator
from partonladder.likelihood.model import Model
from partonladder.studies.future import Foreseen

with ModelJob(ladder_shows_crash=False) as job:
    if not Health.read(job.input("health")).ranked_fit:
        raise NotComputed
    planned = job.model
    assert planned.subset
    model = Model(planned.form, planned.prior, job.problem_of(planned))
    run = Fit.read(job.input("fit")).run
    rng = generator(planned.seed, "future")
    Foreseen.of(model, planned.subset, run, rng).write(job.output("foreseen"))
