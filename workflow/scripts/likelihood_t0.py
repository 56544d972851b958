"""Find the t0 prediction, and with it the covariance that every model meets."""

from job import Job
from partonladder.likelihood.assembly import find_t0
from partonladder.theory.fk import Theory

with Job() as job:
    theory = Theory.read(job.input("theory"))
    find_t0(job.config, job.datasets, theory, job.plan.t0_form).write(job.output("t0"))
