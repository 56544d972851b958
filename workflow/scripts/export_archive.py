"""Pack what a paper should deposit."""

from job import Job
from partonladder.export.archive import write_archive
from partonladder.provenance.layout import PUBLISHED, STUDY_FILES, bundle
from partonladder.provenance.owned import RECORDS
from partonladder.provenance.receipt import listed_files

with Job() as job:
    # A study that was not made for this config has no receipt, and so lists nothing.
    receipts = [job.store.file(PUBLISHED, rule=rule) for rule in ("publish", *STUDY_FILES)]
    published = [job.results / name for receipt in receipts for name in listed_files(receipt)]
    # The records too, so that a run in the unpacked folder may replace what they list.
    published += [path for path in job.results.glob(f"{RECORDS}/*.json") if path.stem != "archive"]
    members = {job.in_results(path): path for path in published}
    write_archive(job.output("archive"), members, job.plan.inputs.files, bundle())
