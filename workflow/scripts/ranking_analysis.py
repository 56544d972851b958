"""Draw from a healthy fit's posterior, and explain its evidence."""

from model_job import ModelJob
from partonladder.files import NotComputed
from partonladder.fit.health import Health
from partonladder.inference.fit import Fit
from partonladder.posterior.draws import draw
from partonladder.ranking.explain import explain
from partonladder.theory.fk import Theory

with ModelJob() as job:
    if not Health.read(job.input("health")).ranked_fit:
        raise NotComputed
    fit = Fit.read(job.input("fit"))
    fitter = job.fitter()
    check = Theory.read(job.input("check")) if job.inputs("check") else None
    draw(fitter, fit.run, job.model.theory.config, check).write(job.output("posterior"))
    explain(fitter.likelihood(), fit, fitter.rng("explain")).write(job.output("explanation"))
