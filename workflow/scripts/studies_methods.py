"""Tabulate and draw each method's band and coverage, beside the average's."""

from job import Job
from partonladder.files import write_text
from partonladder.provenance.entries import studied_entry
from partonladder.report.methods_figure import write_methods_figure
from partonladder.results.findings import Findings
from partonladder.results.table_set import TableSet
from partonladder.results.text import as_csv
from partonladder.studies.methods import beside_the_average

with Job() as job:
    findings = Findings.read(
        job.input("ladder"), job.input("average"), job.input("audit"), job.inputs("foreign")
    )
    studied = studied_entry(job.plan, findings.ladder.entries)
    own = TableSet.read(job.input("standard_fits")).tables
    coverage, bands = beside_the_average(studied.model, own, findings.tables)
    write_text(job.output("table"), as_csv(coverage))
    write_text(job.output("bands"), as_csv(bands))
    write_methods_figure([job.output("pdf"), job.output("png")], coverage, bands)
