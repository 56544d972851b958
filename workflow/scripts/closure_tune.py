"""Choose the kernel's work, and test ln Z."""

from job import log
from model_job import ModelJob
from partonladder.closure.tuning import tune
from partonladder.provenance.changes import reasons

with ModelJob() as job:
    n_data = sum(map(len, job.datasets))
    log.info("Certifying, because %s", reasons(job.model, job.results / "manifest.json", n_data))
    tune(job.fitter("pilots"), job.config.closure.absurd).write(job.output("tuning"))
