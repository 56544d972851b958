"""Tabulate the structure functions that the prior keeps positive."""

from job import Job
from partonladder.theory.build import positivity_theory

with Job() as job:
    positivity_theory(job.config).write(job.output("tables"))
