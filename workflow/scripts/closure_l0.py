"""Fit data without noise."""

from model_job import ModelJob
from partonladder.closure.certificate import Tuning
from partonladder.closure.experiments import Experiments
from partonladder.closure.l0 import judge_l0
from partonladder.files import NotComputed

with ModelJob() as job:
    tuning = Tuning.read(job.input("tuning"))
    if not tuning.passed:
        raise NotComputed
    experiments = Experiments(job.tuned_fitter("fits"), tuning.steps, job.config.closure.absurd)
    judge_l0(experiments).write(job.output("outcome"))
