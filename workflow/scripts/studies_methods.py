"""Tabulate and draw each method's band and coverage, beside the average's."""

from job import Job
from partonladder.files import write_text
from partonladder.provenance.entries import studied_entry
from partonladder.ranking.ladder import Ladder
from partonladder.report.methods_figure import methods_figure
from partonladder.report.study_figures import write_figure
from partonladder.results.formats import as_csv, read_csv
from partonladder.results.reader import Results
from partonladder.studies.methods import beside_the_average

with Job() as job:
    studied = studied_entry(job.plan, Ladder.read(job.input("ladder")).entries)
    own = (read_csv(job.input("standard_fits") / f"{name}.csv") for name in ("coverage", "bands"))
    coverage, bands = beside_the_average(studied.model, Results(job.results), *own)
    write_text(job.output("table"), as_csv(coverage))
    write_text(job.output("bands"), as_csv(bands))
    write_figure([job.output("pdf"), job.output("png")], lambda: methods_figure(coverage, bands))
