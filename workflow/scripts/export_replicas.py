"""Draw a healthy fit's LHAPDF replicas."""

from model_job import ModelJob
from partonladder.export.replicas import draw_replicas
from partonladder.files import NotComputed
from partonladder.fit.health import Health
from partonladder.inference.fit import Fit
from partonladder.theory.settings import Settings

with ModelJob(ladder_shows_crash=False) as job:
    if not Health.read(job.input("health")).ranked_fit:
        raise NotComputed
    run = Fit.read(job.input("fit")).run
    settings = Settings.of(job.model.theory.config.theory)
    replicas = draw_replicas(job.fitter(), run, job.config.lhapdf.replicas, settings)
    replicas.write(job.output("replicas"))
