"""Read the measurements and apply the cuts."""

from job import Job
from partonladder.data.dataset import write_datasets
from partonladder.data.load import load_datasets

with Job() as job:
    write_datasets(job.output("data"), load_datasets(job.config))
