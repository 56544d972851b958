# Every job is named by its stage and its content key. The library knows what each one needs.

from partonladder.campaign.entry import closing_words, plan_jobs
from partonladder.campaign.layout import RESULTS, STORE, TABLES

JOBS = plan_jobs(config, check=workflow.is_main_process)
PUBLISHED = [
    str(RESULTS / name)
    for name in (
        *(f"{table}.csv" for table in TABLES[:4]),
        "timings.csv",
        "report.html",
        "manifest.json",
    )
]


wildcard_constraints:
    key="[0-9a-f]{16}",


def record(stage, key="{key}"):
    return str(STORE / stage / f"{key}.json")


def log_file(stage, key="{key}"):
    return str(STORE / "logs" / f"{key}.{stage}.log")


def needs(stage, key=None):
    # Keys decide what is stale, so modification times must not.
    return lambda wildcards: ancient(JOBS.inputs(stage, key or wildcards.key))


def megabytes(stage):
    return lambda wildcards, attempt: JOBS.megabytes(stage, wildcards.key, attempt)


def minutes(stage):
    return lambda wildcards, attempt: JOBS.minutes(stage, wildcards.key, attempt)
