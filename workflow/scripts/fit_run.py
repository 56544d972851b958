"""One run of the sampler on the real data."""

from model_job import ModelJob
from partonladder.closure.certificate import Tuning
from partonladder.files import NotComputed
from partonladder.fit.real_fit import Search, real_run

with ModelJob() as job:
    search = Search.read(job.input("modes"))
    if not search.outcome.passed:
        raise NotComputed
    steps = Tuning.read(job.input("tuning")).steps
    real_run(job.tuned_fitter(), int(job.rule.wildcards.run), steps, search.modes).write(
        job.output("fit")
    )
