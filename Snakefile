# partonladder: certify, fit, rank and average parametrizations of the proton's PDFs.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.0")

ROOT = Path(str(workflow.current_basedir)).resolve()
sys.path.insert(0, str(ROOT / "workflow"))

from partonladder.commands.slurm_relay import Relay
from partonladder.commands.startup import (
    checked_config_file,
    lift_default_rate_limit,
    reread_config,
)


configfile: checked_config_file(workflow.configfiles)


reread_config(workflow)


include: "workflow/rules/common.smk"
include: "workflow/rules/inputs.smk"
include: "workflow/rules/problem.smk"
include: "workflow/rules/closure.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/foreign.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/studies.smk"


rule all:
    default_target: True
    input:
        shared(layout.PUBLISHED, rule="verdict"),
        rules.publish.output,


SLURM = Relay()


onstart:
    lift_default_rate_limit(workflow)
    if workflow.executor_plugin.name == "slurm":
        SLURM.install()


onsuccess:
    say(closing_words(STORE))


onerror:
    say(closing_words(STORE))
    say(SLURM.errors())
