"""Make the pseudo-experiments from the foreign truths."""

from job import Job
from partonladder.coverage.truths import foreign_truths
from partonladder.likelihood.model import Model

with Job() as job:
    families = {
        name: Model(form, prior, job.problem) for name, (form, prior) in job.plan.families.items()
    }
    foreign_truths(job.config, job.problem, families).write(job.output("truths"))
