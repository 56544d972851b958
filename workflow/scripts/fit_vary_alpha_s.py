"""Fit a certified model again at another αs, for the exported sets."""

from model_job import ModelJob
from partonladder.closure.certificate import Certificate
from partonladder.files import NotComputed
from partonladder.fit.refit_mean import RefitMean

with ModelJob(ladder_shows_crash=False) as job:
    certificate = Certificate.read(job.input("certificate"))
    if not certificate.passed:
        raise NotComputed
    fitter = job.fitter().with_kernel(certificate.kernel)
    RefitMean.of(fitter, certificate.steps, job.config.seed).write(job.output("mean"))
