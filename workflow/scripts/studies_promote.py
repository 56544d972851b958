"""Choose the studied model's best reductions, to be certified and fitted like any other model."""

from job import Job
from partonladder.provenance.entries import studied_entry
from partonladder.ranking.explanation import Explanation
from partonladder.ranking.ladder import Ladder
from partonladder.studies.refit import Promotions

with Job() as job:
    studied = studied_entry(job.plan, Ladder.read(job.input("ladder")).entries)
    explanation = Explanation.read(job.input("explanation"))
    promotions = Promotions.of(studied.model, explanation, job.config.studies.refits)
    promotions.write(job.output("promotions"))
