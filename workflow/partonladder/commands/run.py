"""Run the workflow."""

from collections.abc import Sequence

HELP = "run the workflow; takes Snakemake's flags and targets"

USAGE = """\
usage: partonladder run [TARGET ...] [FLAG ...]

Certify, fit, rank and average the models of config/config.yaml.

targets:
  all                 the ladder, tables, LHAPDF sets and report (the default)
  refit               study: certify and fit the best reductions of the models
  tension             study: test each dataset against the others
  methods             study: the Hessian and the replica method beside ours
  future              study: how fits to earlier data predicted the later ones
  forecast            study: what a planned measurement would teach
  archive             pack the results, inputs and source, for a paper

common flags:
  -c, --cores N       use N cores (default: all)
  --configfile FILE   settings that override those of config/config.yaml
  -d, --directory DIR work in DIR
  -n, --dry-run       list the jobs, and run none
  -R, --forcerun RULE do a step again, such as fit
  --profile DIR       run on a cluster, as with profiles/slurm
  --verbose           show Snakemake's output in place of the progress
  --unlock            remove the lock of a plain `snakemake` that was killed
  --help-snakemake    list Snakemake's other flags, which work too"""


def execute(words: Sequence[str]) -> int:
    if "-h" in words or "--help" in words:
        print(USAGE)
        return 0
    from .launch import launch  # Snakemake takes a second or two to import

    return launch(["--help"] if "--help-snakemake" in words else words)
