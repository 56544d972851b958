"""Tabulate and draw how the fits to earlier parts of the data predicted the later ones."""

from dataclasses import replace

import pandas as pd

from job import Job, log
from partonladder.data.experiments import earlier_parts, experiments
from partonladder.files import write_text
from partonladder.likelihood.tolerance import Tolerance
from partonladder.provenance.entries import read_entries
from partonladder.ranking.ladder import build_ladder
from partonladder.report.future_figure import future_figure
from partonladder.report.study_figures import write_figure
from partonladder.results.formats import as_csv
from partonladder.results.reader import Results
from partonladder.studies.future import ALL, Foreseen, future_rows

COLUMNS = ["part", "errors", "tolerance", "experiment", "n_data", "chi2_per_point"]
COLUMNS += ["chi2_per_point_with_pdf", "coverage68", "coverage95", "complete"]

with Job() as job:
    final = Results(job.results).pdf()
    parts = earlier_parts(job.config)
    measured = dict(zip(parts, map(Tolerance.read, job.inputs("tolerances")), strict=True))
    files = zip(*map(job.inputs, ("certificates", "healths", "foreseen")), strict=True)
    rows: list[dict[str, object]] = []
    for (part, as_stated), models in job.plan.earlier.items():
        *verdicts, foreseen = zip(*(next(files) for _ in models), strict=True)
        ladder = build_ladder(read_entries(job.plan, models, job.datasets, *verdicts))
        factor = 1.0 if as_stated else measured[part].chosen(job.config.theory.tolerance)
        errors = "stated" if as_stated else "tolerance"
        fit = {"part": part, "errors": errors, "tolerance": factor, "complete": not ladder.missing}
        for entry in ladder.entries:
            for failure in entry.failures:
                log.warning("Warning: %s is left out: %s", entry.model, failure)
        if not ladder.ranked:
            rows.append(fit | {"experiment": ALL})
            continue
        paths = {model.name: path for model, path in zip(models, foreseen, strict=True)}
        fits = [Foreseen.read(paths[name]) for name in ladder.weights]
        average = Foreseen.average(fits, list(ladder.weights.values()))
        problem = replace(job.problem, tolerance=factor, tolerance_sources=measured[part].sources)
        later = future_rows(average, problem, parts[part], experiments(job.config.datasets), final)
        rows += [fit | row for row in later]
    table = pd.DataFrame(rows, columns=COLUMNS)
    write_text(job.output("table"), as_csv(table))
    write_figure([job.output("pdf"), job.output("png")], lambda: future_figure(table))
