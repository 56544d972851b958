"""Fit one batch of realisations with noise."""

import shutil

from model_job import ModelJob
from partonladder.closure.certificate import Tuning
from partonladder.closure.experiments import Experiments
from partonladder.closure.two_stage import Outcome
from partonladder.files import NotComputed
from partonladder.provenance.store import DRAWN

with ModelJob() as job:
    tuning = Tuning.read(job.input("tuning"))
    if not tuning.passed or not Outcome.read(job.input("l0")).passed:
        raise NotComputed
    for shorter in job.inputs("shorter_batch"):
        for fit in shorter.glob("*.h5"):
            shutil.copy2(fit, job.output("fits"))
    batch = job.rule.wildcards
    planted = {} if batch.truth == DRAWN else job.model.config.truth
    experiments = Experiments(job.tuned_fitter("fits"), tuning.steps, job.config.closure.absurd)
    for index in range(int(batch.first), int(batch.last)):
        experiments.l1(index, planted)
