"""Measure how far the experiments disagree, in the directions that the PDFs can follow."""

from job import Job
from partonladder.likelihood.assembly import T0, find_tolerance
from partonladder.theory.fk import Theory

with Job() as job:
    theory = Theory.read(job.input("theory"))
    t0 = T0.read(job.input("t0"))
    subset = job.store.find_subset(job.rule.wildcards)
    find_tolerance(job.config, job.datasets, theory, t0, subset).write(job.output("tolerance"))
