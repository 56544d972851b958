"""Rank the models by evidence, and weigh them."""

from job import Job
from partonladder.provenance.entries import read_entries
from partonladder.ranking.ladder import build_ladder

with Job() as job:
    verdicts = map(job.inputs, ("certificates", "healths", "explanations"))
    entries = read_entries(job.plan, job.plan.models, job.datasets, *verdicts)
    build_ladder(entries).write(job.output("ladder"))
