"""Search the prior for the modes of the real data's posterior. Only a certified model may."""

from model_job import ModelJob
from partonladder.closure.certificate import Certificate
from partonladder.files import NotComputed
from partonladder.fit.real_fit import search

with ModelJob() as job:
    if not all(Certificate.read(path).passed for path in job.inputs("certificate")):
        raise NotComputed
    search(job.fitter()).write(job.output("modes"))
