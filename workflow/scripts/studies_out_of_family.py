"""Tabulate each model's bias and coverage beside the average's."""

from job import Job
from partonladder.coverage.scores import mean_scores, score_realisations
from partonladder.coverage.truths import Truths
from partonladder.errors import InputError
from partonladder.files import write_text
from partonladder.ranking.ladder import Ladder
from partonladder.results.text import as_csv

with Job() as job:
    certified = [entry for entry in Ladder.read(job.input("ladder")).entries if entry.certified]
    if not certified:
        raise InputError("no model is certified, so there is nothing to fit")
    folders = {entry.model: job.input_of("fits", entry.model) for entry in certified}
    scores = score_realisations(Truths.read(job.input("truths")), certified, folders)
    write_text(job.output("table"), as_csv(mean_scores(scores)))
