"""Tabulate the tension of each dataset with the rest."""

import pandas as pd

from job import Job
from partonladder.files import write_text
from partonladder.provenance.entries import read_entries, studied_entry
from partonladder.ranking.ladder import Ladder
from partonladder.results.formats import as_csv
from partonladder.studies.tension import shares_systematics, tension_row
from partonladder.theory.uncertainty import with_theory_uncertainties

with Job() as job:
    whole = studied_entry(job.plan, Ladder.read(job.input("ladder")).entries)
    verdicts = map(job.inputs, ("certificates", "healths"))
    parts = read_entries(job.plan, job.plan.left_out, job.datasets, *verdicts)
    datasets = with_theory_uncertainties(job.config, job.datasets)
    rows = []
    for index, dataset in enumerate(datasets):
        rest, alone = parts[2 * index : 2 * index + 2]
        theory = job.plan.studied.theory.config.theory
        shared = shares_systematics(datasets, index) or theory.covariance or theory.scale_variations
        rows.append(tension_row(dataset.name, whole, rest, alone, independent=not shared))
    write_text(job.output("table"), as_csv(pd.DataFrame(rows)))
