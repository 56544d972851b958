# Every result lives under a key: a hash of all that it depends on. layout.py has the paths.

import os
import re
from functools import cache

from snakemake.settings.types import DeploymentMethod, RerunTrigger

from partonladder.commands.closing import say
from partonladder.commands.startup import start, without_traceback
from partonladder.data.experiments import earlier_parts
from partonladder.errors import InputError
from partonladder.provenance import layout, resources
from partonladder.provenance.owned import OwnedFiles
from partonladder.provenance.published import closing_words
from partonladder.provenance.store import AGAIN, DRAWN, KEY, L1_FITS_PER_JOB, truth_label

IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
# As a module with a `prefix`, the rules' paths are moved.
RESULTS = Path(workflow.modifier.path_modifier.replace_prefix("results/", "output"))
STORE = start(config, workflow.configfiles, workflow.is_main_process, IN_CONDA, RESULTS)
PLAN = STORE.plan
CONFIG = PLAN.config
# A real run removes the results that it cannot trust. A dry run leaves them, and in the place of each
# asks for a file that never exists, but that the same job would make. Both then list the same jobs.
PRETENDING = bool(workflow.output_settings.dryrun and STORE.untrusted)


wildcard_constraints:
    **dict.fromkeys([*PLAN.keys, *PLAN.studied.keys, "coupling", "varied"], KEY),
    model="[A-Za-z0-9_-]+",
    run=r"\d+",
    truth=f"{DRAWN}|{KEY}",
    first=r"\d+",
    last=r"\d+",


def logs(rule, output):
    """A job's messages, and the receipt that the next run holds its outputs against."""
    name = ".".join([rule, *re.findall(r"{\w+}", output)])
    files = {"text": f"{layout.LOGS}/{name}.log", "receipt": f"{layout.RECEIPTS}/{name}.json"}
    return files | {"again": files["receipt"] + AGAIN} if PRETENDING else files


def fixed(name):
    """An output in the results folder. Snakemake leaves it be until its job replaces it.

    A folder is never declared, since the user may keep files in it: see `Job.publish`.
    """
    return update(str(layout.RESULTS / name))


def published(rule):
    """The receipt of a rule whose other outputs have fixed names. It carries their key."""
    receipt = STORE.path(layout.PUBLISHED, rule=rule)
    return STORE.stand_in(receipt) if PRETENDING else receipt


def published_log(rule):
    return f"{layout.LOGS}/{rule}.{PLAN.keys['publish']}.log"


def sized_for(wildcards):
    return STORE.find(wildcards) if wildcards.get("key") else PLAN.studied


def megabytes(wildcards, attempt):
    return resources.megabytes(PLAN, sized_for(wildcards), attempt)


def minutes(fits=0):
    """For a job that may sample as much as this many fits do."""
    return lambda wildcards, attempt: resources.minutes(PLAN, sized_for(wildcards), fits, attempt)
