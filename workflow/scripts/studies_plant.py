"""Make the pseudo-experiments that every model is fitted to in the out-of-family study."""

from job import Job
from partonladder.coverage.truths import Truths, from_posterior, from_sets
from partonladder.inference.fit import Fit
from partonladder.likelihood.model import Model
from partonladder.provenance.entries import studied_entry
from partonladder.ranking.ladder import Ladder

with Job() as job:
    config = job.config
    count = config.studies.realisations
    if folder := config.studies.truth_lhapdf:
        problem = job.problem
        protons = from_sets([folder], problem, config)
    else:
        studied_entry(job.plan, Ladder.read(job.input("ladder")).entries)
        studied = job.plan.studied
        problem = job.problem_of(studied)
        model = Model(studied.form, studied.prior, problem)
        run = Fit.read(job.input("posterior")).run
        protons = from_posterior("posterior", model, run, count, config.seed)
    Truths.plant(protons, count, problem, config.seed).write(job.output("truths"))
