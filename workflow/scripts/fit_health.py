"""Merge the runs, and check them against a second opinion."""

from job import log
from model_job import ModelJob
from partonladder.files import write_placeholder
from partonladder.fit.checkup import check_up
from partonladder.fit.health import Health
from partonladder.fit.real_fit import Search
from partonladder.inference.fit import Fit

with ModelJob() as job:
    search = Search.read(job.input("modes"))
    if search.outcome.passed:
        runs = [Fit.read(path) for path in job.inputs("runs")]
        health, merged = check_up(job.tuned_fitter("further_runs"), job.config.health, search, runs)
        merged.write(job.output("fit"))
    else:
        health = Health(search.outcome)
        write_placeholder(job.output("fit"))
    for failure in health.outcome.failures():
        log.warning("FAILED: %s", failure)
    health.write(job.output("health"))
