"""Fit one certified model to every planted pseudo-experiment."""

from model_job import ModelJob
from partonladder.closure.certificate import Certificate
from partonladder.coverage.fits import fit_truths
from partonladder.coverage.truths import Truths
from partonladder.files import NotComputed

with ModelJob(ladder_shows_crash=False) as job:
    certificate = Certificate.read(job.input("certificate"))
    if not certificate.passed:
        raise NotComputed
    truths = Truths.read(job.input("truths"))
    fit_truths(
        job.fitter().with_kernel(certificate.kernel), certificate.steps, truths, job.output("fits")
    )
