"""Gather the closure tests into a certificate."""

from job import log
from model_job import ModelJob
from partonladder.closure.certificate import Certificate, Coverage, Tuning
from partonladder.closure.two_stage import Outcome

with ModelJob() as job:
    tuning = Tuning.read(job.input("tuning"))
    l0 = Outcome.read(job.input("l0")) if tuning.passed else None
    coverage = Coverage.read(job.input("coverage")) if l0 and l0.passed else None
    certificate = Certificate.of(tuning, l0, coverage)
    for failure in certificate.failures:
        log.warning("FAILED: %s", failure)
    certificate.write(job.output("certificate"))
