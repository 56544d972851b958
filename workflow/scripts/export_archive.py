"""Pack what a paper should deposit."""

from job import Job
from partonladder.export.archive import write_archive
from partonladder.provenance.layout import bundle

with Job() as job:
    published = [
        path
        for path in sorted(job.results.iterdir())
        if path.name not in ("store", job.output("archive").name) and path.name[0] != "."
    ]
    write_archive(job.output("archive"), published, job.plan.inputs.files, bundle())
