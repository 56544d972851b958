"""The report, its figures and the LaTeX tables."""

from job import Job
from partonladder.report.page import write_report
from partonladder.results.reader import Results

with Job() as job:
    write_report(job.output("report"), Results(job.input("tables")))
