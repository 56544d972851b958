"""Tabulate the tension of each dataset with the rest."""

import pandas as pd

from job import Job
from partonladder.files import write_text
from partonladder.inference.fit import Fit
from partonladder.likelihood.error_scale import likelihood_of
from partonladder.likelihood.fast import CompiledModel
from partonladder.likelihood.model import Model
from partonladder.likelihood.target import Compiler
from partonladder.provenance.entries import read_entries, studied_entry
from partonladder.ranking.explain import mode_of
from partonladder.ranking.held_out import held_out
from partonladder.results.formats import as_csv
from partonladder.results.tables.held_out import held_out_columns
from partonladder.studies.tension import is_independent, tension_row

with Job() as job:
    studied = job.plan.in_tension
    verdicts = map(job.inputs, ("certificates", "healths"))
    entries = read_entries(job.plan, [studied, *job.plan.left_out], job.datasets, *verdicts)
    whole, parts = studied_entry(job.plan, entries[:1]), entries[1:]
    problem = job.problem_of(studied)
    model = Model(studied.form, studied.prior, problem)
    compiled = CompiledModel(model, Compiler(xla=job.config.sampler.compiler == "xla"))
    mode = mode_of(likelihood_of(compiled, problem.data), Fit.read(job.input("fit")).run)
    one_by_one = [[index] for index in range(len(problem.datasets))]
    rows = []
    for index, linear in enumerate(held_out(model, mode, one_by_one)):
        rest, alone = parts[2 * index : 2 * index + 2]
        name = problem.datasets[index].name
        refitted = tension_row(name, whole, rest, alone, is_independent(problem, index))
        rows.append(refitted | held_out_columns(linear))
    write_text(job.output("table"), as_csv(pd.DataFrame(rows)))
