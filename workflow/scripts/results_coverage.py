"""How often each ranked model's band, and the average's, holds the foreign truths."""

from job import Job
from partonladder.coverage.scores import coverage_tables, in_words, score_realisations
from partonladder.coverage.truths import Truths
from partonladder.ranking.ladder import Ladder
from partonladder.results.table_set import TableSet

with Job() as job:
    found = TableSet({})
    if ranked := Ladder.read(job.input("ladder")).ranked:
        folders = {entry.model: job.input_of("fits", entry.model) for entry in ranked}
        scores = score_realisations(Truths.read(job.input("truths")), ranked, folders)
        tables = coverage_tables(scores)
        found = TableSet(tables, in_words(tables))
    found.write(job.output("tables"))
