"""Tabulate predicted against sampled evidences, and the ladder with the refitted models in it."""

import pandas as pd
import yaml

from job import Job
from partonladder.files import write_text
from partonladder.provenance.entries import read_entries, studied_entry
from partonladder.ranking.ladder import build_ladder
from partonladder.results.formats import as_csv
from partonladder.results.tables.ladder import ladder_table
from partonladder.studies.refit import Promotions, refit_row

with Job() as job:
    reductions = Promotions.read(job.input("promotions")).reductions
    promoted = job.store.promoted()
    models = [*job.plan.models, *promoted]
    verdicts = map(job.inputs, ("certificates", "healths"))
    entries = read_entries(job.plan, models, job.datasets, *verdicts)
    full = studied_entry(job.plan, entries)
    refitted = entries[len(job.plan.models) :]
    rows = [refit_row(full, *pair) for pair in zip(reductions, refitted, strict=True)]
    write_text(job.output("table"), as_csv(pd.DataFrame(rows)))
    write_text(job.output("ladder"), as_csv(ladder_table(build_ladder(entries))))
    settings = [model.config.model_dump(exclude_defaults=True) for model in promoted]
    text = "# Add these to `models` to keep them.\n" + yaml.safe_dump(settings, sort_keys=False)
    write_text(job.output("models"), text)
