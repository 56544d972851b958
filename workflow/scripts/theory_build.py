"""Compute or read the tables that turn PDFs at q0 into predictions."""

from job import Job, log
from partonladder.theory.build import build_theory
from partonladder.theory.review import review

with Job() as job:
    is_shared = job.rule.wildcards.theory == job.plan.keys["theory"]
    config = job.config if is_shared else job.store.find_theory(job.rule.wildcards).config
    for warning in review(config, job.datasets):
        log.warning("Warning: %s", warning)
    build_theory(config, job.datasets).write(job.output("theory"))
