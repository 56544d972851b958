"""Fail the run, after everything is written, if a model is not ranked."""

from job import Job
from partonladder.errors import InputError
from partonladder.files import read_json

with Job() as job:
    # The plain record, since the typed one would import the whole library for one word.
    if any(row["status"] != "ranked" for row in read_json(job.input("ladder"))["rows"]):
        raise InputError("a model is not ranked; the other results are written")
